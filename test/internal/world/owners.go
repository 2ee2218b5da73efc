package world

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
)

// Propagations lists the ways in which a deletion can treat what the object owns.
func Propagations() []metav1.DeletionPropagation {
	return []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan}
}

// BeginDeletion asks for an object's deletion, and does not wait for it.
func (s *Story) BeginDeletion(ref object.Ref, propagation metav1.DeletionPropagation) {
	s.Helper()
	s.Check(s.Client.Delete(s.Context(), s.Get(ref), client.PropagationPolicy(propagation)))
}

// Own makes one object another's owner, as an operator would. The first owner is the controller.
func (s *Story) Own(owner, dependent object.Ref) {
	s.Helper()
	parent, child := s.Get(owner), s.Get(dependent)
	before := child.DeepCopy()
	reference := metav1.NewControllerRef(parent, parent.GroupVersionKind())
	reference.Controller = new(len(child.GetOwnerReferences()) == 0)
	child.SetOwnerReferences(append(child.GetOwnerReferences(), *reference))
	s.Check(s.Client.Patch(s.Context(), child, client.MergeFrom(before), client.FieldOwner("operator")))
}

// OwnedBy waits until the object has exactly these owners, which may be none.
func (s *Story) OwnedBy(dependent object.Ref, owners ...object.Ref) {
	s.Helper()
	var want []string
	for _, owner := range owners {
		want = append(want, owner.Kind+"/"+owner.Name+" "+string(s.Get(owner).GetUID()))
	}
	s.Eventually(func() error {
		var got []string
		for _, owner := range s.Get(dependent).GetOwnerReferences() {
			got = append(got, owner.Kind+"/"+owner.Name+" "+string(owner.UID))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the owners of %s are %v, want %v", dependent, got, want)
		}
		return nil
	})
}

// SurviveDetached is Survive for objects whose owners have been deleted. With no
// owner reference left, the garbage collector cannot take them later either.
func (n Noted) SurviveDetached() {
	n.story.Helper()
	n.Survive()
	if n.story.Bare {
		return
	}
	for ref := range n.uids {
		n.story.OwnedBy(ref)
	}
	n.Remain()
}

// AwaitTags waits until Keeper has tagged the objects. In a control it returns at once.
func (s *Story) AwaitTags(refs ...object.Ref) {
	s.Helper()
	for _, ref := range refs {
		s.Eventually(func() error {
			if !s.Bare && !adapters.All().Digest(ref.GroupKind(), s.Get(ref)).Tagged() {
				return fmt.Errorf("%s is not tagged", ref)
			}
			return nil
		})
	}
}
