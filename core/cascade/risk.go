package cascade

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// What cannot be foreseen matters only as far as it could reach data. A walk of its own, which supposes the worst, finds that out.

// Risk is how far something reaches into data. The values sort by their gravity.
type Risk string

// The risks.
const (
	RiskNone Risk = ""
	// RiskData means a claim or a volume, whose disk would go to the trash or stay.
	RiskData Risk = "data"
	// RiskLoss means a disk, for good.
	RiskLoss Risk = "loss"
)

// Takes is how far the deletions that are shown reach.
func (r *Result) Takes() (risk Risk) {
	for _, l := range r.DataLoss {
		if risk = max(risk, RiskData); l.Disk == DiskWiped || l.Disk == DiskAbandoned {
			return RiskLoss
		}
	}
	if slices.ContainsFunc(r.StorageRemovals, func(s StorageRemoval) bool { return s.Effect == Destroys }) {
		return RiskLoss
	}
	return risk
}

// MayTake is how far all that could not be read, built or predicted may reach.
func (r *Result) MayTake() (risk Risk) {
	if slices.ContainsFunc(r.Unread, func(g Gap) bool { return g.MayHideData }) ||
		slices.ContainsFunc(r.DataLoss, func(l Loss) bool { return l.Disk == DiskUnknown }) {
		return RiskLoss
	}
	for _, remark := range slices.Concat(r.Unpredictable, r.Unbuilt) {
		if risk = max(risk, remark.Risk); remark.OtherCluster {
			return RiskLoss
		}
	}
	return risk
}

// riskOf returns how far some deletions would reach, and a sentence that names what is at stake.
func (w *Walk) riskOf(try func(sub *Walk, root *Node)) (Risk, string) {
	sub := w.walk(w.guard)
	sub.hold, sub.supposed, sub.inHook = w.hold, sets.New[object.Ref](), w.inHook
	root := sub.Enter(nil, object.Ref{}, "")
	try(sub, root)
	r := sub.result(root)
	var refs []object.Ref
	for _, l := range r.DataLoss {
		refs = append(refs, l.Ref)
	}
	risk := max(r.Takes(), r.MayTake())
	switch {
	case len(refs) > 0:
		return risk, atStake(refs)
	case risk != RiskNone:
		return risk, "Data may be at stake."
	}
	return risk, "No data is at stake."
}

func atStake(refs []object.Ref) string { return "At stake: " + phrase.Some(refs, mostNamed) + "." }

// notBuilt tells of a parent whose next manifests are not known. why is a clause.
func (w *Walk) notBuilt(parent object.Ref, own object.Mapping, why string) {
	remark := Remark{Ref: parent}
	risk, stake := w.riskOf(func(sub *Walk, root *Node) {
		sub.supposeAnyChange(root, parent, own)
		remark.HoldsData = slices.ContainsFunc(sub.sortedNodes(), func(n *Node) bool { return holdsData(n.GroupKind()) })
	})
	if risk == RiskNone && remark.HoldsData {
		stake = "Its claims would not be deleted, but could be left unmounted."
	}
	remark.Risk, remark.Message = risk, "What it applies next is not known: "+why+". "+stake
	w.unbuilt = append(w.unbuilt, remark)
}

func (w *Walk) isUnbuilt(parent object.Ref) bool {
	return slices.ContainsFunc(w.unbuilt, func(r Remark) bool { return r.Ref == parent })
}

// supposeAnyChange deletes all that some change of a parent's manifests could, also through the parents that read them.
func (w *Walk) supposeAnyChange(above *Node, parent object.Ref, own object.Mapping) {
	if w.supposed.Has(parent) {
		return
	}
	w.supposed.Insert(parent)
	n := w.Enter(above, parent, "")
	if changer := w.changerOf(parent); changer != nil {
		worst := &Step{Parent: parent, Own: own, Applies: true, Worst: true}
		changer.Change(w, n, worst)
		for _, m := range worst.sent {
			for _, reader := range w.readersOfChanged(m) {
				w.supposeAnyChange(n, reader, nil)
			}
		}
		return
	}
	if o := w.Find(parent).Object; o != nil && n.Fate != Deleted {
		n.Fate, n.Object = Deleted, o
		w.follow(n)
		w.collect(n)
	}
	// An app that outlasts its parent's deletion still follows the parent's changes.
	for _, other := range w.sortedNodes() {
		if other.IsApp() && w.Changes(other.Ref) {
			w.supposeAnyChange(n, other.Ref, nil)
		}
	}
}

func (w *Walk) sortedNodes() []*Node {
	return slices.SortedFunc(maps.Values(w.nodes), func(a, b *Node) int { return object.CompareRefs(a.Ref, b.Ref) })
}
