package trashcan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

var errNamespacesUnread = errors.New("list Namespaces")

// ReadNamespace is Read for a user who may list claims in one namespace only. It is for showing, and never for a write:
// the volume of a claim elsewhere counts as in use unless Kubernetes has released it.
func ReadNamespace(ctx context.Context, client cluster.Cluster, settings object.Settings, namespace string) (*trash.Cluster, error) {
	from := client.Listing(namespace)
	c := &trash.Cluster{
		Settings: settings, Vocabulary: from.Tools().Vocabulary, Claims: map[object.Ref]*trash.Claim{},
		Metadata: func(ref object.Ref) *object.Object { return cluster.LookAt(ctx, from, ref).Object },
	}
	if err := each(ctx, from, trash.Volumes(c.Vocabulary), func(_ object.Ref, v *trash.Volume) { c.Volumes = append(c.Volumes, v) }); err != nil {
		return nil, err
	}
	claims, err := List[corev1.PersistentVolumeClaim](ctx, client, object.NewRef(object.ClaimKind, namespace, ""))
	if err != nil {
		return nil, err
	}
	for _, claim := range claims {
		c.Claims[object.NewRef(object.ClaimKind, claim.Namespace, claim.Name)] = trash.ReadClaim(claim)
	}
	for _, v := range c.Volumes {
		if v.Claim.Namespace != namespace && v.ClaimUID != "" && v.Phase != corev1.VolumeReleased && v.Phase != corev1.VolumeFailed {
			c.Claims[v.Claim] = &trash.Claim{UID: v.ClaimUID}
		}
		// This user cannot tell the cluster's own UID. A record of another cluster makes a volume stay longer than it shows, and never less.
		if v.Record != nil && v.Claim.Namespace == namespace {
			c.ID = v.Record.Cluster
		}
	}
	c.Now = time.Now()
	return c, nil
}

// List reads afresh the whole objects of a place: a kind and a namespace.
func List[T any](ctx context.Context, client cluster.Cluster, place object.Ref) (objects []*T, err error) {
	failed := client.Listing(place.Namespace).Whole(ctx, place.GroupKind(), place.Namespace, func(whole *unstructured.Unstructured) {
		typed := new(T)
		objects, err = append(objects, typed), errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, typed))
	})
	if err = errors.Join(failed, err); err != nil {
		return nil, fmt.Errorf("list the objects of kind %s in namespace %s: %w", place.Kind, place.Namespace, err)
	}
	return objects, nil
}

// LeaseHasLapsed is true if Keeper's controller has led in this cluster, and none does now.
func LeaseHasLapsed(ctx context.Context, client cluster.Cluster) (bool, error) {
	kind := coordinationv1.SchemeGroupVersion.WithKind("Lease").GroupKind()
	leases, err := List[coordinationv1.Lease](ctx, client, object.NewRef(kind, object.Namespace, ""))
	return len(leases) > 0 && !slices.ContainsFunc(leases, func(l *coordinationv1.Lease) bool {
		const longestGap = time.Minute // far more than a renewal takes, since clocks differ
		return l.Spec.HolderIdentity != nil && *l.Spec.HolderIdentity != "" && l.Spec.RenewTime != nil && time.Since(l.Spec.RenewTime.Time) < longestGap
	}), err
}

// IsForbidden is true for an error of Read that the user's rights have caused.
func IsForbidden(err error) bool {
	return apierrors.IsForbidden(err) || errors.Is(err, errNamespacesUnread)
}
