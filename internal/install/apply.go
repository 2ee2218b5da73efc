package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

const fieldManager = "keeper-install"

// Apply creates or updates each object, and tells of it.
func Apply(ctx context.Context, client cluster.Cluster, parts []Part, applied func(object.Ref), warn func(string)) error {
	for _, part := range parts {
		for _, obj := range part.Objects {
			ref := RefOf(obj)
			kind, err := client.Kinds().Lookup(ref.GroupKind())
			if kind == nil {
				return errors.Join(fmt.Errorf("the cluster does not serve %s", ref.GroupKind()), err)
			}
			at := cluster.Address{Resource: obj.GroupVersionKind().GroupVersion().WithResource(kind.Resource.Resource), Namespace: ref.Namespace, Name: ref.Name}
			if err := replaceActions(ctx, client.API(), at, obj); err != nil {
				return fmt.Errorf("set the mode of %s: %w", ref, err)
			}
			err = apply(ctx, client.API(), at, obj)
			if narrower := withFewerReaders(obj, err); narrower != nil {
				if err = apply(ctx, client.API(), at, narrower); err == nil {
					warn(narrowedReaders)
				}
			}
			if err != nil {
				return fmt.Errorf("apply %s: %w", ref, err)
			}
			applied(ref)
		}
	}
	return nil
}

func apply(ctx context.Context, api cluster.API, at cluster.Address, obj *unstructured.Unstructured) error {
	data, err := obj.MarshalJSON()
	if err == nil {
		_, err = api.Patch(ctx, at, types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)})
	}
	return err
}

// RemoveDeployment deletes Keeper's Deployment, and reports whether there was one.
func RemoveDeployment(ctx context.Context, client cluster.Cluster) (bool, error) {
	found, err := client.Get(ctx, object.Controller)
	if err == nil && !Foreign(object.Controller, found.Labels) {
		return true, client.DeleteByName(ctx, object.Controller, metav1.DeleteOptions{})
	}
	return false, ctrlclient.IgnoreNotFound(err)
}

// replaceActions overwrites the validationActions of an existing binding, and leaves other objects alone.
// An apply merges that list as a set, so it would add Warn to another manager's Deny, which is invalid.
func replaceActions(ctx context.Context, api cluster.API, at cluster.Address, obj *unstructured.Unstructured) error {
	actions, found, err := unstructured.NestedStringSlice(obj.Object, "spec", "validationActions")
	if !found {
		return err
	}
	list, err := json.Marshal(actions)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"validationActions":%s}}`, list)
	_, err = api.Patch(ctx, at, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
