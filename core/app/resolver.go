package app

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Resolver is an Adapter whose tool has objects that stand for an app on the command line, as a HelmRelease does.
// Without one, an app's record stands for the app if it is also the app's parent.
type Resolver interface {
	StandsForApp(*object.Object) bool
	// AppOf names the app of such an object.
	AppOf(ctx context.Context, from Asker, parent *object.Object) (object.AppKey, error)
}

// Generator is an Adapter whose tool has objects that make parents, as a GitRepo makes Bundles. One stands for the apps of them all.
type Generator interface {
	Generates(*object.Object) bool
	Generated(ctx context.Context, from Asker, generator *object.Object) ([]*object.Object, error)
}

// Asker reads the cluster for an adapter in a command.
type Asker interface {
	Fetcher
	// Select lists the objects of all namespaces that have the labels.
	Select(ctx context.Context, kind schema.GroupKind, having labels.Set) ([]*object.Object, error)
	Observe(ctx context.Context, key object.AppKey) (*Snapshot, error)
}

// FetchAs reads a whole object, which has to exist, into a T.
func FetchAs[T any](ctx context.Context, from Fetcher, ref object.Ref) (*T, error) {
	whole, err := from.Fetch(ctx, ref)
	if whole == nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be read", ref), err)
	}
	value := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, value); err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return value, nil
}
