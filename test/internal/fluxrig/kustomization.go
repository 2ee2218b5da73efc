package fluxrig

import (
	"encoding/json"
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
const nameLabel, namespaceLabel = "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"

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
	labels := map[string]string{nameLabel: kustomization, namespaceLabel: f.s.NS}
	maps.Copy(labels, want.GetLabels())
	want.SetLabels(labels)

	f.s.Check(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		return f.takeOver(refOf(want))
	}))
	f.s.Check(f.s.Client.Apply(f.s.Context(), client.ApplyConfigurationFromUnstructured(want), client.FieldOwner(kustomizeManager), client.ForceOwnership))
}

func (f *Flux) takeOver(ref object.Ref) error {
	live := f.s.Find(ref)
	if live == nil {
		return nil
	}
	fields := map[string]any{}
	others := slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Manager != kustomizeManager && !strings.HasPrefix(entry.Manager, "kubectl") {
			return false
		}
		var owned map[string]any
		f.s.Check(json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned))
		unite(fields, owned)
		return true
	})
	if len(fields) == 0 {
		return nil
	}
	raw, err := json.Marshal(fields)
	f.s.Check(err)
	own := metav1.ManagedFieldsEntry{
		Manager: kustomizeManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: live.GetAPIVersion(),
		FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{},
	}
	f.s.Check(own.FieldsV1.UnmarshalJSON(raw))
	before := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
	live.SetManagedFields(append(others, own))
	return f.s.Client.Patch(f.s.Context(), live, before)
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

// Prune deletes the objects that have left Git as kustomize-controller does, which skips
// those that opt out. A refusal, which would make the Kustomization unready, fails the test.
func (f *Flux) Prune(refs ...object.Ref) {
	f.s.Helper()
	for _, ref := range refs {
		live := f.s.Get(ref)
		if !strings.EqualFold(live.GetAnnotations()[PruneKey], kustomizev1.DisabledValue) && !strings.EqualFold(live.GetLabels()[PruneKey], kustomizev1.DisabledValue) {
			f.s.Check(f.s.Client.Delete(f.s.Context(), live, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		}
	}
}
