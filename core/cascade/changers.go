package cascade

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// These are the interfaces through which an adapter says what its tool deletes when an app changes. If a parent
// has none of them and its spec changes, anything that its deletion would take is counted as at stake.

// Changer is the adapter of a tool that applies an app's next manifests.
type Changer interface {
	// Changes reports whether the parent, or the app as AppRef names it, is the tool's.
	Changes(parent object.Ref) bool
	// Outline is asked before the step has its manifests.
	Outline(r *Reading, s *Step) Outline
	// Change carries out the step, below the parent's node. It calls Walk.Update for what the tool applies.
	Change(w *Walk, parent *Node, s *Step)
}

// Outline is how a parent is going to apply its manifests.
type Outline struct {
	// Namespace is for the objects that name none, and OnlyNamespace, if set, for all.
	Namespace, OnlyNamespace string
	// Remote is true if they go to another cluster.
	Remote bool
	// RunsHooks is true if Helm's hooks are no part of the app.
	RunsHooks bool
	// Differs says, as a clause, how the parent's own next manifest asks for other manifests than it applies now.
	Differs string
}

// InputFinder is a Changer whose parents also go by other objects, such as a source or a ConfigMap of values.
type InputFinder interface {
	// ReadersOfChanged lists the parents that go by the object, if Reading.ChangesInput holds for the manifest.
	ReadersOfChanged(r *Reading, m *Manifest) []object.Ref
}

// Sorter is a Changer whose tool can print the manifests of several apps in one stream.
type Sorter interface {
	// Sort gives each object to its app.
	Sort(target object.Ref, objects []*unstructured.Unstructured) app.Change
}

// ForTarget is the proposal that the target apply these manifests next.
func (g *Graph) ForTarget(target object.Ref, manifests app.Manifests) Proposal {
	p := Proposal{Target: target, Change: app.Change{target: manifests}, OnlyTarget: true}
	if sorter, ok := g.changerOf(target).(Sorter); ok {
		p.Change = sorter.Sort(target, manifests.Objects)
	}
	return p
}
