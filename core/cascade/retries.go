package cascade

import (
	"cmp"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Retry is a deletion that only the keep holds up. It would go through once the keep is gone.
type Retry struct {
	// Who names the deleter, as the subject of a sentence. It is empty if there is only a doubt.
	Who   string
	State RetryState
	// Remedy, with no full stop, says how to stop the deleter, if Keeper's controller will not.
	Remedy string
	// Recreates is true if the deleter would make the object anew, empty. Detail then says what shows that.
	Recreates bool
	// Detail is, for RetryUnknown, a sentence on what could not be read.
	Detail string
}

// RetryState is how sure it is that the deletion would go through at once.
type RetryState int

const (
	// RetryUnknown means that the deleter could not be read.
	RetryUnknown RetryState = iota
	// RetryPaused means that it waits for a person, or for some other event.
	RetryPaused
	// RetryUnderWay means that it keeps trying.
	RetryUnderWay
)

// Retries lists the deletions that are waiting for the object itself, those under way first.
// untagging is true if the markers that only Keeper's tag has written are about to go.
func (g *Graph) Retries(o *object.Object, untagging bool) []Retry {
	r := g.read()
	var all []Retry
	for _, retrier := range app.Each[Retrier](g.Tools) {
		all = append(all, retrier.Retries(r, o, untagging)...)
	}
	all = append(all, r.collection(o)...)
	slices.SortStableFunc(all, func(a, b Retry) int {
		return cmp.Or(cmp.Compare(b.State, a.State), cmp.Compare(trueLast(!a.Recreates), trueLast(!b.Recreates)))
	})
	return all
}

// collection finds the garbage collector waiting for an object that has owners, and none that is known to be alive.
// An owner whose kind is not served counts as gone: the collector may have seen it go, and acts when the kind is back.
func (r *Reading) collection(o *object.Object) []Retry {
	retry := Retry{Who: "the garbage collector", State: RetryUnderWay}
	for _, owner := range o.Owners {
		ref, _ := r.ownerOf(o, owner)
		switch seen := r.Find(ref); {
		case seen.Unreadable != "":
			retry.State = RetryUnknown
			retry.Detail = fmt.Sprintf("The owner of %s cannot be read (%s), so it is not known whether %s is waiting to delete it.", o.Ref, seen.Unreadable, retry.Who)
		case seen.Object != nil && seen.Object.UID == owner.UID && !seen.Object.Deleting:
			return nil
		}
	}
	if len(o.Owners) == 0 {
		return nil
	}
	return []Retry{retry}
}

// RetriesAround also lists those that are waiting for the object's Namespace or CRD, which would take it along.
func (g *Graph) RetriesAround(o *object.Object, untagging bool) (all []Retry) {
	type retriesOn struct {
		container object.Ref
		untagging bool
	}
	for _, ref := range Containers(o.Ref, g.Kinds.Served) {
		all = append(all, Derive(g, retriesOn{ref, untagging}, func() []Retry {
			switch seen := g.read().Find(ref); {
			case seen.Unreadable != "":
				return []Retry{{Detail: fmt.Sprintf("%s cannot be read (%s), so it is not known whether a tool is waiting to delete it.", ref, seen.Unreadable)}}
			case seen.Object != nil:
				return g.Retries(seen.Object, untagging)
			}
			return nil
		})...)
	}
	return append(all, g.Retries(o, untagging)...)
}
