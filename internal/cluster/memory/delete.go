package memory

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/internal/cluster"
)

// Admission is the rule of an admission policy, in Go. It refuses a request by returning an error. It must not call the Server.
type Admission func(Review) error

// Review is what an admission policy is shown: a deletion, or the dry run of a merge patch.
type Review struct {
	Kind schema.GroupKind
	// Object is the one to delete, or what the patch makes of it.
	Object        *metav1.PartialObjectMetadata
	Patch, DryRun bool
	// Namespace is the object's, and Policy the ValidatingAdmissionPolicy with the binding's name. Either may be nil.
	Namespace, Policy *metav1.PartialObjectMetadata
}

// Admit gives a rule to the ValidatingAdmissionPolicyBinding of that name. It is in force while the binding exists.
func (s *Server) Admit(binding string, rule Admission) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.admissions[binding] = rule
}

// Delete implements cluster.API.
func (s *Server) Delete(ctx context.Context, at cluster.Address, options metav1.DeleteOptions) error {
	_, err := serve(ctx, s, at, func(at key) (*object, error) {
		o, err := s.find(at)
		if err != nil {
			return nil, err
		}
		if p := options.Preconditions; p != nil && (p.UID != nil && *p.UID != o.meta.UID || p.ResourceVersion != nil && *p.ResourceVersion != o.meta.ResourceVersion) {
			return nil, at.conflict("a precondition fails")
		}
		dryRun := len(options.DryRun) > 0
		if err := s.admit(o, Review{DryRun: dryRun}); err != nil || dryRun {
			return nil, err
		}
		s.remove(o, options.PropagationPolicy)
		return o, nil
	})
	return err
}

func (s *Server) admit(o *object, review Review) error {
	if o.kind.resource.Group == bindings.resource.Group {
		return nil // Kubernetes exempts admission policies, so that none can lock itself in
	}
	metadata := func(at key) *metav1.PartialObjectMetadata {
		if found := s.objects[at]; found != nil {
			return found.partial()
		}
		return nil
	}
	review.Kind, review.Object = schema.GroupKind{Group: o.kind.resource.Group, Kind: o.kind.name}, o.partial()
	review.Namespace = metadata(key{kind: namespaces, name: o.namespace})
	for _, name := range slices.Sorted(maps.Keys(s.admissions)) {
		if s.objects[key{kind: bindings, name: name}] == nil {
			continue
		}
		review.Policy = metadata(key{kind: admissionPolicies, name: name})
		if err := s.admissions[name](review); err != nil {
			return apierrors.NewForbidden(o.kind.resource.GroupResource(), o.name, err)
		}
	}
	return nil
}

var finalizerOf = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
	metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
}

// remove deletes the object, or marks it as being deleted if something has to happen first.
func (s *Server) remove(o *object, propagation *metav1.DeletionPropagation) {
	if o.deleting() {
		return
	}
	next := o.withMeta(func(meta *metav1.ObjectMeta) {
		meta.DeletionTimestamp = new(now())
		if meta.Generation > 0 {
			meta.Generation++
		}
		if propagation != nil && finalizerOf[*propagation] != "" {
			meta.Finalizers = append(slices.Clip(meta.Finalizers), finalizerOf[*propagation])
		}
	})
	if next.canGo() {
		next = nil
	}
	s.commit(o, next)
}

// canGo is false for a Namespace or a CRD, which its teardown removes.
func (o *object) canGo() bool {
	return len(o.meta.Finalizers) == 0 && o.kind != namespaces && o.kind != definitions
}
