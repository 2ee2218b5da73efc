// Package trashcan reads and writes the trash of a cluster, for the controller and for the commands. core/trash decides.
package trashcan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// Read takes the volumes and their claims from a Cache or a Listing. It leaves out the classes and the policies.
//
// The volumes come first. A claim is older than its binding, so in a Listing one that is missing has gone.
func Read(ctx context.Context, from cluster.Cluster, settings object.Settings) (*trash.Cluster, error) {
	c := &trash.Cluster{
		Settings: settings, Vocabulary: from.Tools().Vocabulary, Claims: map[object.Ref]*trash.Claim{},
		Metadata: func(ref object.Ref) *object.Object { return cluster.LookAt(ctx, from, ref).Object },
	}
	if err := each(ctx, from, trash.Volumes(c.Vocabulary), func(_ object.Ref, v *trash.Volume) { c.Volumes = append(c.Volumes, v) }); err != nil {
		return nil, err
	}
	if err := each(ctx, from, trash.Claims, func(ref object.Ref, claim *trash.Claim) { c.Claims[ref] = claim }); err != nil {
		return nil, err
	}
	system := cluster.LookAt(ctx, from, object.NewRef(object.NamespaceKind, "", metav1.NamespaceSystem))
	if system.Unreadable != "" {
		return nil, fmt.Errorf("%w: %s", errNamespacesUnread, system.Unreadable)
	}
	if system.Object != nil {
		c.ID = system.Object.UID
	}
	slices.SortFunc(c.Volumes, func(a, b *trash.Volume) int { return cmp.Compare(a.Name, b.Name) })
	c.Now = time.Now()
	return c, nil
}

// ReadPools adds the classes with no provisioner. It leaves the pools as they are if it fails.
func ReadPools(ctx context.Context, from cluster.Cluster, c *trash.Cluster) error {
	var pools []string
	err := each(ctx, from, trash.Classes, func(ref object.Ref, isPool bool) {
		if isPool {
			pools = append(pools, ref.Name)
		}
	})
	if err == nil {
		c.Pools = slices.Sorted(slices.Values(pools))
	}
	return err
}

// ReadPolicies adds the TrashPolicies, in place of any that are there.
func ReadPolicies(ctx context.Context, from cluster.Cluster, c *trash.Cluster) error {
	c.Policies = nil
	err := each(ctx, from, trash.Policies, func(_ object.Ref, p *v1alpha1.TrashPolicy) { c.Policies = append(c.Policies, p) })
	slices.SortFunc(c.Policies, func(a, b *v1alpha1.TrashPolicy) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

func each[T any](ctx context.Context, from cluster.Cluster, source app.Source, take func(object.Ref, T)) error {
	if err := from.Each(ctx, source, func(ref object.Ref, value any) { take(ref, value.(T)) }); err != nil {
		return fmt.Errorf("list the objects of kind %s: %w", source.Kind.Kind, err)
	}
	return nil
}

// Address is where the volume of that name is.
func Address(name string) cluster.Address {
	return cluster.Address{Resource: corev1.SchemeGroupVersion.WithResource("persistentvolumes"), Name: name}
}

// Apply writes a change. It returns app.ErrStale if the volume is no longer as it was seen.
func Apply(ctx context.Context, to cluster.Cluster, change trash.Change) error {
	type metadata struct {
		UID             types.UID          `json:"uid"`
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	}
	type spec struct {
		Policy corev1.PersistentVolumeReclaimPolicy `json:"persistentVolumeReclaimPolicy,omitempty"`
	}
	v := change.Volume
	data, err := json.Marshal(struct {
		Metadata metadata `json:"metadata"`
		Spec     spec     `json:"spec,omitzero"`
	}{metadata{v.UID, v.ResourceVersion, change.Annotations}, spec{change.Policy}})
	if err != nil {
		return err
	}
	patched, err := to.API().Patch(ctx, Address(v.Name), types.MergePatchType, data, metav1.PatchOptions{FieldManager: trash.Manager})
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return app.ErrStale
	case err == nil && patched.ResourceVersion == v.ResourceVersion:
		return cluster.ErrNoEffect
	}
	return err
}
