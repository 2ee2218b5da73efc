package world

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

// Ref names an object in the story's namespace, by a kind such as "Secret" or "Deployment.apps".
func (s *Story) Ref(kind, name string) object.Ref {
	return object.NewRef(schema.ParseGroupKind(kind), s.NS, name)
}

// ClusterRef names a cluster-scoped object.
func ClusterRef(kind, name string) object.Ref {
	return object.NewRef(schema.ParseGroupKind(kind), "", name)
}

// Claim names a claim in the story's namespace.
func (s *Story) Claim(name string) object.Ref { return s.Ref(object.ClaimKind.Kind, name) }

// Arg names an object for kubectl and for Keeper's commands.
func Arg(ref object.Ref) string { return strings.ToLower(ref.GroupKind().String()) + "/" + ref.Name }

// On runs a kubectl verb on an object in any namespace.
func (s *Story) On(ref object.Ref, verb string, args ...string) Ran {
	s.Helper()
	args = append([]string{verb, Arg(ref)}, args...)
	if ref.Namespace != "" {
		args = append(args, "-n", ref.Namespace)
	}
	return s.Kubectl(args...)
}

// Mark puts Helm's keep on the objects with kubectl.
func (s *Story) Mark(refs ...object.Ref) {
	s.Helper()
	for _, ref := range refs {
		s.On(ref, "annotate", "helm.sh/resource-policy=keep").OK()
	}
}

// Find returns the object, or nil if it does not exist.
func (s *Story) Find(ref object.Ref) *unstructured.Unstructured {
	s.Helper()
	mapping, err := s.Client.RESTMapper().RESTMapping(ref.GroupKind())
	if meta.IsNoMatchError(err) {
		return nil
	}
	s.Check(err)
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(mapping.GroupVersionKind)
	err = s.Client.Get(s.Context(), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, u)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	s.Check(err)
	return u
}

// Get waits for the object to exist.
func (s *Story) Get(ref object.Ref) (u *unstructured.Unstructured) {
	s.Helper()
	s.Eventually(func() error {
		if u = s.Find(ref); u == nil {
			return fmt.Errorf("%s does not exist", ref)
		}
		return nil
	})
	return u
}

// Gone waits until the objects no longer exist.
func (s *Story) Gone(refs ...object.Ref) {
	s.Helper()
	for _, ref := range refs {
		s.Eventually(func() error {
			if s.Find(ref) != nil {
				return fmt.Errorf("%s still exists", ref)
			}
			return nil
		})
	}
}

// Untouched waits until nothing that Keeper writes for a keep is left on the objects.
func (s *Story) Untouched(refs ...object.Ref) {
	s.Helper()
	for _, ref := range refs {
		s.Eventually(func() error {
			u := s.Get(ref)
			for _, entry := range u.GetManagedFields() {
				if strings.HasPrefix(entry.Manager, object.TagManager) && entry.Manager != trash.Manager {
					return fmt.Errorf("%s still has fields of %s: %s", ref, entry.Manager, entry.FieldsV1)
				}
			}
			if u.GetAnnotations()[object.TagAnnotation]+u.GetLabels()[object.TagLabel] != "" {
				return fmt.Errorf("%s is still tagged", ref)
			}
			return nil
		})
	}
}
