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

// Admission is the rule of an admission policy, in Go. It refuses a deletion by returning an error. It must not call the Server.
type Admission func(Deletion) error

// Deletion is what an admission policy is shown.
type Deletion struct {
	Kind   schema.GroupKind
	Object *metav1.PartialObjectMetadata
	DryRun bool
	// NamespaceTerminating is true if the object's Namespace is being deleted.
	NamespaceTerminating bool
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
		if err := s.admit(o, dryRun); err != nil || dryRun {
			return nil, err
		}
		s.remove(o, options.PropagationPolicy)
		return o, nil
	})
	return err
}

func (s *Server) admit(o *object, dryRun bool) error {
	if o.kind.resource.Group == bindings.resource.Group {
		return nil // Kubernetes exempts admission policies, so that none can lock itself in
	}
	namespace := s.objects[key{kind: namespaces, name: o.namespace}]
	deletion := Deletion{
		Kind: schema.GroupKind{Group: o.kind.resource.Group, Kind: o.kind.name}, Object: o.partial(),
		DryRun: dryRun, NamespaceTerminating: namespace != nil && namespace.deleting(),
	}
	for _, name := range slices.Sorted(maps.Keys(s.admissions)) {
		if s.objects[key{kind: bindings, name: name}] == nil {
			continue
		}
		if err := s.admissions[name](deletion); err != nil {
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
