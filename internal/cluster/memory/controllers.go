package memory

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PauseControllers stops the garbage collector and the teardown of Namespaces and CRDs, until resume is called.
// Otherwise they do all that they can before a write returns.
func (s *Server) PauseControllers() (resume func()) {
	pause := func(paused bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.paused = paused
		s.runControllers()
	}
	pause(true)
	return func() { pause(false) }
}

// runControllers goes on until nothing changes. So it tries a refused deletion again after every write.
func (s *Server) runControllers() {
	for before := -1; before != s.version && !s.paused; {
		before = s.version
		for _, o := range s.where(func(o *object) bool { return o.deleting() || len(o.meta.OwnerReferences) > 0 }) {
			switch {
			case s.objects[o.key] != o: // it has changed in this round
			case !o.deleting():
				s.collect(o)
			case o.kind == namespaces || o.kind == definitions:
				s.tearDown(o)
			default:
				s.finalize(o)
			}
		}
	}
}

// collect deletes an object that has no living owner. If it has one, it only loses the references to the others.
func (s *Server) collect(o *object) {
	living := slices.DeleteFunc(slices.Clone(o.meta.OwnerReferences), func(reference metav1.OwnerReference) bool { return s.ownerIsGone(o, reference) })
	switch {
	case len(living) == 0 && s.admit(o, Review{}) == nil:
		s.remove(o, nil)
	case len(living) > 0 && len(living) < len(o.meta.OwnerReferences):
		s.setOwners(o, living)
	}
}

// ownerIsGone is also true for an owner that waits for its dependents to go. It is false for a kind that is not served.
func (s *Server) ownerIsGone(o *object, reference metav1.OwnerReference) bool {
	group := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).Group
	for _, k := range s.kinds {
		if k.name != reference.Kind || k.resource.Group != group {
			continue
		}
		at := key{kind: k, name: reference.Name}
		if k.namespaced {
			at.namespace = o.namespace
		}
		owner := s.objects[at]
		return owner == nil || owner.meta.UID != reference.UID || owner.deleting() && slices.Contains(owner.meta.Finalizers, metav1.FinalizerDeleteDependents)
	}
	return false
}

func (s *Server) setOwners(o *object, owners []metav1.OwnerReference) {
	next := o.withMeta(func(meta *metav1.ObjectMeta) { meta.OwnerReferences = append([]metav1.OwnerReference(nil), owners...) })
	next.noteUpdate(o, "kube-controller-manager")
	s.replace(o, next)
}

// finalize does the garbage collector's part of an orphaning or a foreground deletion.
func (s *Server) finalize(owner *object) {
	toOwner := func(reference metav1.OwnerReference) bool { return reference.UID == owner.meta.UID }
	blocks := func(reference metav1.OwnerReference) bool {
		return toOwner(reference) && reference.BlockOwnerDeletion != nil && *reference.BlockOwnerDeletion
	}
	with := func(test func(metav1.OwnerReference) bool) []*object {
		return s.where(func(o *object) bool { return slices.ContainsFunc(o.meta.OwnerReferences, test) })
	}
	if slices.Contains(owner.meta.Finalizers, metav1.FinalizerOrphanDependents) {
		for _, dependent := range with(toOwner) {
			s.setOwners(dependent, slices.DeleteFunc(slices.Clone(dependent.meta.OwnerReferences), toOwner))
		}
	}
	left := slices.DeleteFunc(slices.Clone(owner.meta.Finalizers), func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents && len(with(blocks)) == 0
	})
	if len(left) < len(owner.meta.Finalizers) {
		s.replace(owner, owner.withMeta(func(meta *metav1.ObjectMeta) { meta.Finalizers = left }))
	}
}

// tearDown empties a Namespace or a CRD, and then removes it. The objects of a CRD go past admission.
func (s *Server) tearDown(container *object) {
	inside := s.where(func(o *object) bool {
		return container.kind == namespaces && o.namespace == container.name ||
			container.kind == definitions && o.kind.resource.GroupResource().String() == container.name
	})
	for _, o := range inside {
		if container.kind == definitions || s.admit(o, Review{}) == nil {
			s.remove(o, nil)
		}
	}
	if len(inside)+len(container.meta.Finalizers) == 0 {
		s.commit(container, nil)
	}
}
