package world

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// Noted is objects with the UIDs that they had.
type Noted struct {
	story *Story
	uids  map[object.Ref]types.UID
}

// Note waits for the objects, and remembers which ones they are.
func (s *Story) Note(refs ...object.Ref) Noted {
	s.Helper()
	n := Noted{s, map[object.Ref]types.UID{}}
	for _, ref := range refs {
		n.uids[ref] = s.Get(ref).GetUID()
	}
	return n
}

// Remain asserts that the very same objects are there, and are not being deleted.
func (n Noted) Remain() {
	n.story.Helper()
	n.story.Check(n.Check(n.story.Context()))
}

// Lost waits until each object is gone or has been replaced.
func (n Noted) Lost() {
	n.story.Helper()
	for ref, uid := range n.uids {
		n.story.Eventually(func() error {
			if u := n.story.Find(ref); u != nil && u.GetUID() == uid {
				return fmt.Errorf("%s is still there", ref)
			}
			return nil
		})
	}
}

// Survive asserts that the objects remain with Keeper, and are lost in the control.
func (n Noted) Survive() {
	n.story.Helper()
	n.RemainUnless(n.story.Bare)
}

// RemainUnless is Survive for a story whose control is something other than a cluster without Keeper.
func (n Noted) RemainUnless(control bool) {
	n.story.Helper()
	if control {
		n.Lost()
	} else {
		n.Remain()
	}
}
