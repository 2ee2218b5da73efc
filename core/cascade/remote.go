package cascade

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Remote is what a tool removes in another cluster when a parent goes. A Graph is of one cluster, so the
// walk only tells of it. Whoever has the graphs of others can look for it in each, and follow it there.
type Remote struct {
	// Remark is the entry of Result.Unpredictable that tells of it, and UID that of its parent.
	Remark Remark
	UID    types.UID
	// Cluster is what the parent calls that cluster, as in "cluster fleet-default/edge". That need not be any context's name.
	Cluster string
	// Find says whether a cluster is that one, going by what it holds.
	Find func(*Reading) Evidence
	// Address reads, in the parent's own cluster, where the tool finds the other. It is set where a cluster that the parent
	// has been turned away from, or a copy of one, would give Find the same evidence. It returns nothing that it cannot read.
	Address func(context.Context, app.Asker) Address
	// Remove carries out what the tool does there, below the node.
	Remove func(*Walk, *Node)
}

// Evidence is how well a cluster fits a Remote. The values sort by their strength.
type Evidence int

const (
	// NoEvidence is also the answer where nothing could be read.
	NoEvidence Evidence = iota
	// SomeEvidence means that the cluster has signs of the parent, but not all that it should. It may be one that the parent has left.
	SomeEvidence
	// FullEvidence means that the cluster is the one.
	FullEvidence
)

// Reaches is Elsewhere for a removal that can be followed. It fills in the Remote's remark.
func (w *Walk) Reaches(parent object.Ref, message, command string, remote Remote) {
	w.Elsewhere(parent, message, command)
	if remote.Remark = w.unpredictable[len(w.unpredictable)-1]; !slices.ContainsFunc(w.remotes, func(r Remote) bool { return r.Remark == remote.Remark }) {
		w.remotes = append(w.remotes, remote)
	}
}

// Weigh is Remote.Find for a tool that lists the objects which it has applied, and leaves a sign on them.
// Kept objects go on having that sign once the tool has left their cluster, so full evidence takes the whole list.
func (r *Reading) Weigh(applied []object.Ref, signed func(*object.Object) bool) Evidence {
	anySigned, allThere := false, true
	for _, ref := range applied {
		if o := r.Find(ref).Object; o != nil {
			anySigned = signed(o) || anySigned
		} else if kind := ref.GroupKind(); kind != object.JobKind && kind != object.PodKind { // these may go by themselves
			allThere = false
		}
	}
	switch {
	case !anySigned:
		return NoEvidence
	case !allThere:
		return SomeEvidence
	}
	return FullEvidence
}

// Search looks for each of the remotes in this cluster. It also returns what it could not read.
func (g *Graph) Search(remotes []Remote) ([]Evidence, []Gap) {
	r, evidence := g.read(), make([]Evidence, len(remotes))
	for i, remote := range remotes {
		evidence[i] = remote.Find(r)
	}
	return evidence, r.Gaps()
}

// Follow works out what the remotes take in this cluster, all at once. The root of the tree is the cluster, under that name.
func (g *Graph) Follow(name string, remotes []Remote) *Result {
	root := object.Ref{Kind: "cluster", Name: name}
	return g.preview(root, func(w *Walk) {
		n := w.Enter(nil, root, "the deletion reaches it")
		for _, remote := range remotes {
			remote.Remove(w, n)
		}
	})
}

// OpenRemote adds the app of a parent that is in another cluster to the tree, and returns its node.
func (w *Walk) OpenRemote(above *Node, key object.AppKey, cause string) *Node {
	w.Put(above, AppRef(key), Deleted, cause)
	return w.nodes[AppRef(key)]
}
