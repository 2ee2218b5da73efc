package sandbox

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/internal/cluster"
)

// Metadata returns nil if there is no such object.
func (s *Sandbox) Metadata(object string) *metav1.PartialObjectMetadata {
	found, err := s.API.GetMetadata(s.Context(), s.Address(object))
	if !apierrors.IsNotFound(err) {
		s.Check(err)
	}
	return found
}

// Get fills in a typed object, and reports whether there is one.
func (s *Sandbox) Get(object string, into any) bool {
	found, err := s.API.Get(s.Context(), s.Address(object))
	if apierrors.IsNotFound(err) {
		return false
	}
	s.Check(err)
	s.Check(runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, into))
	return true
}

// Create is kubectl create, of YAML documents. It also writes the status of one that has a status.
func (s *Sandbox) Create(documents string) {
	for _, u := range s.objectsOf(documents) {
		at := s.addressOf(u)
		_, err := s.API.Create(s.Context(), at, u, "kubectl-create")
		if s.Check(err); u.Object["status"] != nil {
			at.Status = true
			s.Check(s.patch(at, "kubectl-patch", types.MergePatchType, map[string]any{"status": u.Object["status"]}))
		}
	}
}

// Apply is a server-side apply of YAML documents, which forces conflicts.
func (s *Sandbox) Apply(manager, documents string) {
	for _, u := range s.objectsOf(documents) {
		s.Check(s.patch(s.addressOf(u), manager, types.ApplyPatchType, u.Object))
	}
}

// Patch is a merge patch, of anything that has a form in JSON.
func (s *Sandbox) Patch(object, manager string, patch any) {
	s.Check(s.patch(s.Address(object), manager, types.MergePatchType, patch))
}

func (s *Sandbox) patch(at cluster.Address, manager string, how types.PatchType, patch any) error {
	data, err := json.Marshal(patch)
	s.Check(err)
	options := metav1.PatchOptions{FieldManager: manager}
	if how == types.ApplyPatchType {
		options.Force = new(true)
	}
	_, err = s.API.Patch(s.Context(), at, how, data, options)
	return err
}

// Annotate is kubectl annotate --overwrite. A change is KEY=VALUE, or KEY- for a removal.
func (s *Sandbox) Annotate(object string, changes ...string) {
	s.Patch(object, "kubectl-annotate", metadataPatch("annotations", changes))
}

// Label is kubectl label --overwrite.
func (s *Sandbox) Label(object string, changes ...string) {
	s.Patch(object, "kubectl-label", metadataPatch("labels", changes))
}

func metadataPatch(section string, changes []string) map[string]any {
	values := map[string]any{}
	for _, change := range changes {
		if key, value, sets := strings.Cut(change, "="); sets {
			values[key] = value
		} else {
			values[strings.TrimSuffix(change, "-")] = nil
		}
	}
	return map[string]any{"metadata": map[string]any{section: values}}
}

// Own makes one object the controlling owner of another, as an operator does.
func (s *Sandbox) Own(owner, dependent string) {
	word, _, _ := strings.Cut(owner, "/")
	kind := s.kind(word)
	reference := metav1.NewControllerRef(s.Metadata(owner), kind.WithVersion(kind.Resource.Version))
	s.Patch(dependent, "operator", map[string]any{"metadata": map[string]any{"ownerReferences": []any{reference}}})
}

// TakeOver does what kustomize-controller's first apply does: it makes another manager's fields its own, and applies without them.
func (s *Sandbox) TakeOver(object, from, tool string) {
	entries := s.Metadata(object).ManagedFields
	for i := range entries {
		if entries[i].Manager == from {
			entries[i].Manager, entries[i].Operation = tool, metav1.ManagedFieldsOperationApply
		}
	}
	s.Patch(object, tool, map[string]any{"metadata": map[string]any{"managedFields": entries}})
	at := s.Address(object)
	s.Apply(tool, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}}", at.Resource.GroupVersion(), s.Ref(object).Kind, at.Name))
}

// Delete is kubectl delete. An object that is gone already is no error.
func (s *Sandbox) Delete(object string) error {
	return unlessGone(s.API.Delete(s.Context(), s.Address(object), metav1.DeleteOptions{}))
}

// Guarded reports whether the API server would refuse to delete the object.
func (s *Sandbox) Guarded(object string) bool {
	err := s.API.Delete(s.Context(), s.Address(object), metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	if !apierrors.IsForbidden(err) {
		s.Check(unlessGone(err))
	}
	return apierrors.IsForbidden(err)
}

// Traces lists the keys of the object that are Keeper's, or Helm's keep.
func (s *Sandbox) Traces(object string) (keys []string) {
	live := s.Metadata(object)
	for _, section := range []map[string]string{live.Labels, live.Annotations} {
		for key := range section {
			if strings.HasPrefix(key, "keeper.dev/") || key == resourcePolicy {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return keys
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
