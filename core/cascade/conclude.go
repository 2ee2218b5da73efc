package cascade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// result builds the tree, and draws the conclusions that need every fate to be settled. The target may be nil in a walk that lacks facts.
func (w *Walk) result(target *Node) *Result {
	if target == nil {
		return nil
	}
	r := &Result{Target: target, DataLoss: []Loss{}, IgnoredMarks: []IgnoredMark{}}
	w.doubtOperators()
	if w.supposed == nil {
		r.Unmounted, r.Unkept = distinct(w.unmounted()), distinct(w.unkept())
	}
	w.dropIdleNodes(target)
	nodes := w.grow(target)
	for _, n := range nodes {
		n.Race = n.Fate == Deleted && (n.by.Race != "" || n.Above != nil && n.Above.Race)
		r.Summary.Count(n)
		if m, ok := w.ignoredMark(n); ok {
			r.IgnoredMarks = append(r.IgnoredMarks, m)
		}
		if kind := n.GroupKind(); n.Fate == Deleted && (kind == driverKind || kind == classKind) {
			w.noteDriver(n)
		}
		if !holdsData(n.GroupKind()) || n.Fate == Unknown {
			continue
		}
		if size := w.size(n.Ref); !size.IsZero() {
			n.Size = size.String()
		}
		if n.Fate != Deleted {
			continue
		}
		if l, ok := w.loss(n); ok {
			l.Race = n.Race
			r.DataLoss = append(r.DataLoss, l)
		}
	}
	r.StorageRemovals = w.storageRemovals(nodes, r.DataLoss)
	trashed, _ := r.Split()
	r.Summary.Measure(r.DataLoss)
	for _, l := range trashed {
		for _, ref := range []object.Ref{l.Ref, object.NewRef(object.VolumeKind, "", l.Volume)} {
			if n := w.nodes[ref]; n != nil {
				n.Trashed = true
			}
		}
	}
	if len(trashed) > 0 {
		w.adviseOnRestores(target.Ref)
	}
	for _, conclude := range w.conclusions {
		conclude()
	}
	w.noteRecordRaces(nodes)
	w.noteFinalizers(nodes)
	r.Unpredictable, r.Notes, r.Remotes = distinct(w.unpredictable), distinct(w.notes), w.remotes
	r.Failures, r.Unbuilt, r.Unread = distinct(w.failures), distinct(w.unbuilt), w.Gaps()
	return r
}

// grow gives each node its children, and returns all the nodes from the top down.
func (w *Walk) grow(target *Node) (nodes []*Node) {
	for _, n := range slices.SortedFunc(maps.Values(w.nodes), func(a, b *Node) int {
		return cmp.Or(cmp.Compare(trueLast(a.Record), trueLast(b.Record)), object.CompareRefs(a.Ref, b.Ref))
	}) {
		if n.Above != nil {
			n.Above.Children = append(n.Above.Children, n)
		}
	}
	target.Each(func(n *Node) { nodes = append(nodes, n) })
	return nodes
}

// noteRecordRaces tells of an app whose records may go with their Namespace before its tool has read them.
func (w *Walk) noteRecordRaces(nodes []*Node) {
	for _, n := range nodes {
		if !n.IsApp() || n.Fate != Deleted || n.Above == nil {
			continue
		}
		if namespace := w.nodes[namespaceOf(n.Ref)]; namespace != nil && namespace.Fate == Deleted && namespace.Above != n {
			w.MayAlso(n.Ref, "Its records go with their Namespace. If they go first, nothing is uninstalled, and its objects outside that Namespace stay.")
		}
	}
}

// kubernetesFinalizers are those whose work the walk follows, or that delete nothing else.
var kubernetesFinalizers = []string{
	"foregroundDeletion", "orphan", "batch.kubernetes.io/job-tracking", "customresourcecleanup.apiextensions.k8s.io",
	"kubernetes.io/pvc-protection", "kubernetes.io/pv-protection", "kubernetes.io/pv-controller",
	"external-provisioner.volume.kubernetes.io/finalizer",
}

// noteFinalizers tells of each finalizer that neither Kubernetes nor an adapter accounts for, once, on the first object that has it.
func (w *Walk) noteFinalizers(nodes []*Node) {
	understood := slices.Clone(kubernetesFinalizers)
	for _, controller := range w.controllers {
		understood = append(understood, controller.Finalizers()...)
	}
	having := map[string][]*Node{}
	for _, n := range nodes {
		if n.Object == nil {
			continue
		}
		for _, finalizer := range n.Object.Finalizers {
			if !slices.Contains(understood, finalizer) && !strings.HasPrefix(finalizer, "external-attacher/") {
				having[finalizer] = append(having[finalizer], n)
			}
		}
	}
	for _, finalizer := range slices.Sorted(maps.Keys(having)) {
		subject := "It has"
		if others := len(having[finalizer]) - 1; others > 0 {
			subject = "It and " + phrase.Count(others, "other object") + " have"
		}
		w.MayAlso(having[finalizer][0].Ref, "%s the finalizer %s, whose controller may delete more, or hold the deletion up.", subject, finalizer)
	}
}

// Measure sets the sizes.
func (s *Summary) Measure(losses []Loss) {
	trashed, _ := (&Result{DataLoss: losses}).Split()
	s.DataSize, s.TrashSize = TotalSize(losses), TotalSize(trashed)
}

// Count adds a node to the number of its fate.
func (s *Summary) Count(n *Node) {
	if n.Record || n.IsApp() {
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
