package cascade

import (
	"cmp"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/object"
)

// Threat is one everyday removal that would delete a certain object.
type Threat struct {
	Object *object.Object
	// App is the app whose removal that is, or nil. It is then a prune of Pruned. Pruner is the tool, if that prunes.
	App    *object.AppKey
	Pruned object.Ref
	Pruner object.Pruner
	// Direct is true if the tool deletes the object itself, and not something that takes it along.
	Direct bool
	// By is how the deletion reaches the object.
	By Attempt
}

// Threats has the threats to each object: first the direct ones, and among those first the apps'.
type Threats map[object.Ref][]Threat

// Threats removes each of the apps as its tool would, and has each of the objects pruned by the tools that would do so.
func (g *Graph) Threats(apps []object.AppKey, objects []*object.Object) Threats {
	all := Threats{}
	for _, key := range apps {
		w := g.walk(g.Guard)
		w.removeApp(nil, key, false)
		pruner := *cmp.Or(g.Tools.Of(key).Names().Pruner, &object.Pruner{})
		for _, d := range w.deletions {
			all[d.node.Ref] = append(all[d.node.Ref], Threat{Object: d.node.Object, App: &key, Pruner: pruner, By: d.by, Direct: d.above == w.nodes[AppRef(key)]})
		}
	}
	for _, o := range objects {
		for _, pruning := range g.read().Pruners(o) {
			// If the removal of its app takes the object too, that says enough.
			if slices.ContainsFunc(all[o.Ref], func(t Threat) bool { return t.App != nil && t.Direct && t.Pruner.Dialect == pruning.Dialect }) {
				continue
			}
			w := g.walk(g.Guard)
			w.Remove(nil, o, PrunedBy(pruning.Pruner, o, "pruned"))
			for _, d := range w.deletions {
				all[d.node.Ref] = append(all[d.node.Ref], Threat{Object: d.node.Object, Pruned: o.Ref, Pruner: pruning.Pruner, By: d.by, Direct: d.above == nil})
			}
		}
	}
	for _, threats := range all {
		slices.SortStableFunc(threats, func(a, b Threat) int { return cmp.Compare(trueLast(!a.Direct), trueLast(!b.Direct)) })
	}
	return all
}

// Direct lists the direct threats to an object.
func (t Threats) Direct(ref object.Ref) []Threat {
	return slices.DeleteFunc(slices.Clone(t[ref]), func(threat Threat) bool { return !threat.Direct })
}

// When completes "it is deleted".
func (t Threat) When() string {
	switch {
	case t.App != nil && t.By.Option != "":
		return "with the source of " + t.App.Title() + ", by " + t.By.Option
	case t.App != nil:
		return "with " + t.App.Title()
	case t.Direct:
		return "when " + t.Pruner.Name + " prunes it"
	}
	return fmt.Sprintf("with %s, when %s prunes that", t.Pruned, t.Pruner.Name)
}
