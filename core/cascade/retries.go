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
	w := g.walk(object.Guard{})
	var all []Retry
	for _, retrier := range app.Each[Retrier](g.Tools) {
		all = append(all, retrier.Retries(w.Reading, o, untagging)...)
	}
	if len(o.Owners) > 0 {
		const collector = "the garbage collector"
		switch fate, _ := w.fateByOwners(o); fate {
		case Deleted:
			all = append(all, Retry{Who: collector, State: RetryUnderWay})
		case Unknown:
			all = append(all, Retry{Who: collector, Detail: fmt.Sprintf("The owner of %s cannot be read, so it is not known whether %s is waiting to delete it.", o.Ref, collector)})
		}
	}
	slices.SortStableFunc(all, func(a, b Retry) int {
		return cmp.Or(cmp.Compare(b.State, a.State), cmp.Compare(last(!a.Recreates), last(!b.Recreates)))
	})
	return all
}

// RetriesAround also lists those that are waiting for the object's Namespace or CRD, which would take it along.
func (g *Graph) RetriesAround(o *object.Object, untagging bool) (all []Retry) {
	for _, ref := range Containers(o.Ref, g.Kinds.Served) {
		if container := g.read().Find(ref).Object; container != nil {
			all = append(all, g.Retries(container, untagging)...)
		}
	}
	return append(all, g.Retries(o, untagging)...)
}
