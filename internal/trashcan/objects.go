package trashcan

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// Get reads a whole object afresh. The error is the API server's own.
func Get[T any](ctx context.Context, from cluster.Cluster, at cluster.Address) (*T, error) {
	whole, err := from.API().Get(ctx, at)
	if err != nil {
		return nil, err
	}
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, typed)
}

// GetVolume reads one volume afresh, both reduced and whole.
func GetVolume(ctx context.Context, from cluster.Cluster, name string) (*trash.Volume, *corev1.PersistentVolume, error) {
	pv, err := Get[corev1.PersistentVolume](ctx, from, Address(name))
	if err != nil {
		return nil, nil, err
	}
	return trash.ReadVolume(from.Tools().Vocabulary, pv), pv, nil
}

// Create makes an object, whose kind is set, as the trash's field manager. The error is the API server's own.
func Create(ctx context.Context, in cluster.Cluster, at cluster.Address, typed any) error {
	whole, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err == nil {
		at.Name = ""
		_, err = in.API().Create(ctx, at, &unstructured.Unstructured{Object: whole}, trash.Manager)
	}
	return err
}

// Pause waits before the next look, and reports whether there is time left for one.
func Pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
