package preview

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/core/object"
)

// result builds the tree, and draws the conclusions that need every fate to be settled. The target may be nil in a walk that lacks facts.
func (w *walk) result(target *Node) *Result {
	if target == nil {
		return nil
	}
	r := &Result{Target: target, DataLoss: []Loss{}, IgnoredMarks: []IgnoredMark{}}
	nodes := w.grow(target)
	var lost resource.Quantity
	for _, n := range nodes {
		r.Summary.count(n)
		if m, ok := w.ignoredMark(n); ok {
			r.IgnoredMarks = append(r.IgnoredMarks, m)
		}
		if kind := n.GroupKind(); n.Fate == Deleted && (kind == driverKind || kind == classKind) {
			w.noteDriver(n)
		}
		if !holdsData(n.GroupKind()) || n.Fate == Unknown {
			continue
		}
		size := w.size(n.Ref)
		if !size.IsZero() {
			n.Size = size.String()
		}
		if n.Fate != Deleted {
			continue
		}
		if detail := w.loss(n); detail != "" {
			r.DataLoss = append(r.DataLoss, Loss{Ref: n.Ref, Size: n.Size, Detail: detail})
			lost.Add(size)
		}
	}
	if !lost.IsZero() {
		r.Summary.DataSize = lost.String()
	}
	w.noteRaces(nodes)
	w.noteFinalizers(nodes)
	r.Unpredictable, r.Notes = distinct(w.unpredictable), distinct(w.notes)
	r.Unread = append([]Gap{}, slices.SortedFunc(maps.Values(w.gaps), func(a, b Gap) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Why, b.Why), cmp.Compare(a.Kind, b.Kind))
	})...)
	return r
}

// grow gives each node its children, and returns all the nodes from the top down.
func (w *walk) grow(target *Node) (nodes []*Node) {
	for key, r := range w.releases {
		if n := w.nodes[releaseRef(key)]; n != nil && r.Release != nil {
			for _, record := range r.Records {
				if own := w.nodes[record.Object.Ref]; own != nil && own.above == n {
					own.Record = true
				}
			}
		}
	}
	for _, n := range slices.SortedFunc(maps.Values(w.nodes), func(a, b *Node) int {
		return cmp.Or(cmp.Compare(rank(a.Record), rank(b.Record)), object.CompareRefs(a.Ref, b.Ref))
	}) {
		if n.above != nil {
			n.above.Children = append(n.above.Children, n)
		}
	}
	target.Each(func(n *Node) { nodes = append(nodes, n) })
	return nodes
}

func (s *Summary) count(n *Node) {
	if n.Record || n.isRelease() {
		return
	}
	switch n.Fate {
	case Deleted:
		s.Deleted++
	case Stays:
		s.Stays++
	case Refused:
		s.Refused++
	case Unknown:
		s.Unknown++
	}
}

func distinct(remarks []Remark) []Remark {
	kept, seen := []Remark{}, map[Remark]bool{}
	for _, remark := range remarks {
		if !seen[remark] {
			kept, seen[remark] = append(kept, remark), true
		}
	}
	return kept
}
