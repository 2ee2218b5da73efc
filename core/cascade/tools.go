package cascade

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// These are the interfaces through which an adapter says what its tool deletes. Where it has none of them,
// the tool is taken to delete each object that it has applied, unless the object has the tool's marker.

// Controller is the adapter of a tool that deletes other objects when one of its own goes.
type Controller interface {
	// ParentKinds lists those objects' kinds, as far as they are fixed.
	ParentKinds() []schema.GroupKind
	// Finalizers lists the finalizers that Follow accounts for.
	Finalizers() []string
	// Drives reports whether the object is one of those.
	Drives(*object.Object) bool
	// Follow carries out what the tool does when it goes.
	Follow(w *Walk, parent *Node)
}

// Remover is an app.Tool with a way of its own to remove an app.
type Remover interface {
	// Remove removes the app as a person would, with the tool's command, or else as whatever drives the app would.
	Remove(w *Walk, key object.AppKey, byHand bool)
}

// Sparer is the adapter of an object.Pruner that goes by more than whether an object has its marker.
type Sparer interface {
	app.Adapter
	// Spares reports whether the tool would leave the object, which it has applied, in place.
	Spares(r *Reading, o *object.Object, applied object.Pruning) bool
}

// Retrier is the adapter of a tool that may still be after an object whose deletion the guard has refused.
type Retrier interface {
	// Retries looks for such deletions. untagging is true if the markers that only Keeper's tag has written are about to go.
	Retries(r *Reading, o *object.Object, untagging bool) []Retry
}

// Applier is an adapter that can tell whether its tool still applies an object. The object's
// labels do not settle that, since a kept object outlasts its app and goes on naming it.
type Applier interface {
	// Applies names what applies the object, or returns nothing.
	Applies(r *Reading, o *object.Object) string
}

// Drives reports whether the object is a parent: one whose deletion a tool answers by removing apps or other objects.
func (g *Graph) Drives(o *object.Object) bool {
	return slices.ContainsFunc(g.controllers, func(c Controller) bool { return c.Drives(o) }) || g.isOnlyRecord(o)
}

// isOnlyRecord is true for the record of a tool that is no Remover, which is taken to be the app's parent too.
func (g *Graph) isOnlyRecord(o *object.Object) bool {
	key, _, isRecord := g.Tools.RecordOf(o)
	if !isRecord {
		return false
	}
	_, remover := g.Tools.Of(key).(Remover)
	return !remover
}

// AppliedBy names what applies the object today, or returns nothing. It asks the adapters from
// the last to the first, so that a tool which drives another is named in that one's place.
func (g *Graph) AppliedBy(o *object.Object) (string, []Gap) {
	r := g.read()
	for _, applier := range slices.Backward(app.Each[Applier](g.Tools)) {
		if name := applier.Applies(r, o); name != "" || len(r.gaps) > 0 {
			return name, r.Gaps()
		}
	}
	return "", nil
}

// Pruners lists the tools that would delete the object if it left their source.
func (r *Reading) Pruners(o *object.Object) []object.Pruning {
	return slices.DeleteFunc(o.Pruners(), func(applied object.Pruning) bool {
		for _, sparer := range r.sparers {
			if pruner := sparer.Names().Pruner; pruner != nil && pruner.Dialect == applied.Dialect {
				return sparer.Spares(r, o, applied)
			}
		}
		return applied.Told
	})
}

// PrunedBy is the attempt of such a tool on an object, which may be nil.
func PrunedBy(p object.Pruner, o *object.Object, cause string) Attempt {
	by := Attempt{
		Route: Listed, Cause: cause, yields: true, IgnoresMarks: phrase.Capitalized(p.Name) + " reads only its own marker.",
		Remedy: "In its source, add the annotation " + p.Marker.Key + ": " + p.Marker.Value,
	}
	if p.HalfKeep != nil && o != nil {
		by.IgnoresMarks = cmp.Or(p.HalfKeep(o), by.IgnoresMarks)
	}
	return by
}
