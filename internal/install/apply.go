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
	"k8s.io/client-go/dynamic"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

const fieldManager = "keeper-install"

// Apply creates or updates each object, and tells of it.
func Apply(ctx context.Context, client *cluster.Client, parts []Part, applied func(object.Ref)) error {
	for _, part := range parts {
		for _, obj := range part.Objects {
			ref := RefOf(obj)
			kind, err := client.Kinds.Table().Lookup(ref.GroupKind())
			if kind == nil {
				return errors.Join(fmt.Errorf("the cluster does not serve %s", ref.GroupKind()), err)
			}
			api := client.Dynamic.Resource(obj.GroupVersionKind().GroupVersion().WithResource(kind.Resource.Resource))
			if err := replaceActions(ctx, api, obj); err != nil {
				return fmt.Errorf("set the mode of %s: %w", ref, err)
			}
			if _, err := api.Namespace(ref.Namespace).Apply(ctx, ref.Name, obj, metav1.ApplyOptions{FieldManager: fieldManager, Force: true}); err != nil {
				return fmt.Errorf("apply %s: %w", ref, err)
			}
			applied(ref)
		}
	}
	return nil
}

// RemoveDeployment deletes Keeper's Deployment, and reports whether there was one.
func RemoveDeployment(ctx context.Context, client *cluster.Client) (bool, error) {
	api := client.Metadata.Resource(deployments).Namespace(object.Namespace)
	found, err := api.Get(ctx, name, metav1.GetOptions{})
	if err == nil && !Foreign(deploymentRef, found.Labels) {
		return true, api.Delete(ctx, name, metav1.DeleteOptions{})
	}
	return false, ctrlclient.IgnoreNotFound(err)
}

// replaceActions overwrites the validationActions of an existing binding, and leaves other objects alone.
// An apply merges that list as a set, so it would add Warn to another manager's Deny, which is invalid.
func replaceActions(ctx context.Context, api dynamic.ResourceInterface, obj *unstructured.Unstructured) error {
	actions, found, err := unstructured.NestedStringSlice(obj.Object, "spec", "validationActions")
	if !found {
		return err
	}
	list, err := json.Marshal(actions)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"validationActions":%s}}`, list)
	_, err = api.Patch(ctx, obj.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
