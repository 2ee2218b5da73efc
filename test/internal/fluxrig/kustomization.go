package fluxrig

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"keeper.dev/keeper/core/object"
)

// PruneKey is the label or annotation with which an object escapes a Kustomization's pruning.
const PruneKey = "kustomize.toolkit.fluxcd.io/prune"

const kustomizeManager = "kustomize-controller"

// The labels with which it names a Kustomization on what that applies.
const kustomizeNameLabel, kustomizeNamespaceLabel = "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"

// Sync applies an object from Git as kustomize-controller does: with its labels and its
// field manager, which first takes over the fields of kubectl so that the apply undoes them.
func (f *Flux) Sync(obj client.Object) {
	f.s.Helper()
	f.apply("apps", f.manifest(obj))
}

// manifest is the object as it would stand in Git.
func (f *Flux) manifest(obj client.Object) *unstructured.Unstructured {
	f.s.Helper()
	kind, err := apiutil.GVKForObject(obj, f.s.Client.Scheme())
	f.s.Check(err)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	f.s.Check(err)
	delete(content, "status")
	want := &unstructured.Unstructured{Object: content}
	want.SetGroupVersionKind(kind)
	return want
}

func (f *Flux) apply(kustomization string, want *unstructured.Unstructured) {
	f.s.Helper()
	f.s.Check(Apply(f.s.Context(), f.s.Client, client.ObjectKey{Namespace: f.s.NS, Name: kustomization}, want))
}

// Apply is Sync for a given Kustomization, and for any goroutine.
func Apply(ctx context.Context, c client.Client, kustomization client.ObjectKey, want *unstructured.Unstructured) error {
	labels := map[string]string{kustomizeNameLabel: kustomization.Name, kustomizeNamespaceLabel: kustomization.Namespace}
	maps.Copy(labels, want.GetLabels())
	want.SetLabels(labels)
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return takeOver(ctx, c, want.DeepCopy()) }); err != nil {
		return err
	}
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(want), client.FieldOwner(kustomizeManager), client.ForceOwnership)
}

func takeOver(ctx context.Context, c client.Client, live *unstructured.Unstructured) (err error) {
	if err := c.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return client.IgnoreNotFound(err)
	}
	fields := map[string]any{}
	others := slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Manager != kustomizeManager && !strings.HasPrefix(entry.Manager, "kubectl") {
			return false
		}
		var owned map[string]any
		err = errors.Join(err, json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned))
		unite(fields, owned)
		return true
	})
	if len(fields) == 0 || err != nil {
		return err
	}
	raw, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	own := metav1.ManagedFieldsEntry{
		Manager: kustomizeManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: live.GetAPIVersion(),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(raw)),
	}
	before := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
	live.SetManagedFields(append(others, own))
	return c.Patch(ctx, live, before)
}

// unite adds one set of managed fields to another.
func unite(into, from map[string]any) {
	for key, below := range from {
		if into[key] == nil {
			into[key] = map[string]any{}
		}
		unite(into[key].(map[string]any), below.(map[string]any))
	}
}

// Prunes reports whether a Kustomization would delete an object of its inventory.
func Prunes(kustomization client.ObjectKey, live *unstructured.Unstructured) bool {
	labels := live.GetLabels()
	return labels[kustomizeNameLabel] == kustomization.Name && labels[kustomizeNamespaceLabel] == kustomization.Namespace && !optsOut(live)
}

func optsOut(live *unstructured.Unstructured) bool {
	return strings.EqualFold(live.GetAnnotations()[PruneKey], kustomizev1.DisabledValue) || strings.EqualFold(live.GetLabels()[PruneKey], kustomizev1.DisabledValue)
}

// Prune deletes the objects that have left Git as kustomize-controller does, which skips
// those that opt out. A refusal, which would make the Kustomization unready, fails the test.
func (f *Flux) Prune(refs ...object.Ref) {
	f.s.Helper()
	for _, ref := range refs {
		if live := f.s.Get(ref); !optsOut(live) {
			f.s.Check(f.s.Client.Delete(f.s.Context(), live, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		}
	}
}
