package uninstall

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// Deleting a CRD or a Namespace deletes what is in it. This file says when one has to stay.

// inUse leaves Retentions to the next installation, unless what they describe has been undone.
func (r *Removal) inUse(ctx context.Context, crd object.Ref) (why string, err error) {
	kind, err := r.Client.Kinds().Defined(crd.Name)
	if kind == nil || r.Restore && kind.GroupKind == cluster.RetentionKind.GroupKind() {
		return "", err
	}
	objects, err := r.Client.Live().List(ctx, kind.GroupKind, "", metav1.ListOptions{})
	return holds(objects), err
}

// furniture is what Kubernetes puts into every namespace.
var furniture = []object.Ref{
	{Kind: "ServiceAccount", Namespace: object.Namespace, Name: "default"},
	{Kind: "ConfigMap", Namespace: object.Namespace, Name: "kube-root-ca.crt"},
}

func (r *Removal) inhabited(ctx context.Context, namespace object.Ref) (why string, err error) {
	if err := r.Client.Rediscover(); err != nil {
		return "", err
	}
	found := r.Client.Live().Scan(ctx, namespace.Name, metav1.ListOptions{}, func(o *object.Object) bool {
		// In a dry run Keeper's own objects are still there.
		going := r.DryRun && (o.Labels[object.OwnLabel] == object.OwnName || r.Restore && o.Ref.GroupKind() == cluster.RetentionKind.GroupKind())
		return !going && o.Ref.Kind != "Lease" && !slices.Contains(furniture, o.Ref)
	})
	if len(found.Unread) > 0 {
		return "it may hold " + found.Unread[0], nil
	}
	return holds(found.Objects), nil
}

func holds(objects []*object.Object) string {
	switch len(objects) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%s would go with it", objects[0].Ref)
	}
	return fmt.Sprintf("%s and %d more would go with it", objects[0].Ref, len(objects)-1)
}
