package cascade

import (
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
)

// An operator may delete the claims that it has made for a resource, with no owner reference to show it.

// isCustom is true for the kinds that Kubernetes' own projects do not define.
func isCustom(ref object.Ref) bool {
	return strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io")
}

func (w *Walk) isOperated(n *Node) bool {
	return n.Fate == Deleted && isCustom(n.Ref) && !w.Drives(n.Object)
}

// doubtOperators names the claims that would stay by Kubernetes' rules, but whose operator's resource goes.
func (w *Walk) doubtOperators() {
	for _, n := range w.sortedNodes() {
		if w.isOperated(n) {
			w.leaveNamesakesClaims(n)
		}
	}
	claims := map[object.Ref][]*object.Object{}
	for _, n := range w.sortedNodes() {
		if n.GroupKind() != object.ClaimKind || n.Fate != Stays || !n.templated {
			continue
		}
		maker := n.Above
		for maker.by.Route == Collected && !w.isOperated(maker) && maker.Above != nil {
			maker = maker.Above
		}
		if claim := w.Find(n.Ref).Object; w.isOperated(maker) && !w.guard.Keeps(claim) {
			n.Cause = "its operator decides"
			claims[maker.Ref] = append(claims[maker.Ref], claim)
		}
	}
	for _, maker := range slices.SortedFunc(maps.Keys(claims), object.CompareRefs) {
		deleteClaims := func(w *Walk, above *Node) {
			for _, claim := range claims[maker] {
				w.Remove(above, claim, Attempt{})
			}
		}
		if w.supposed != nil {
			deleteClaims(w, w.nodes[maker])
			continue
		}
		risk, stake := w.riskOf(deleteClaims)
		w.MayTake(maker, risk, "Its operator has made claims for it, and may delete them. "+stake)
	}
}

// leaveNamesakesClaims shows the claims of a StatefulSet that has the resource's name, no owner, and no tool that applies it.
// Zalando's postgres-operator makes such a one, and deletes the claims itself.
func (w *Walk) leaveNamesakesClaims(n *Node) {
	ref := object.NewRef(statefulSetKind, n.Namespace, n.Name)
	if n.Namespace == "" || w.nodes[ref] != nil || len(w.applied[ref]) > 0 {
		return
	}
	set := w.Find(ref).Object
	if set == nil || len(set.Owners) > 0 || len(set.Pruners()) > 0 {
		return
	}
	// An operator may copy the name of its resource's release.
	ofResource, _ := n.Object.App()
	if ofSet, named := set.App(); named && (ofSet != ofResource || n.by.Route != Listed) {
		return
	}
	pods := podsOf(ref, w.whole(ref, true))
	for _, claim := range w.List(object.ClaimKind, n.Namespace) {
		if pods.Makes(claim.Ref) {
			w.leaveTemplated(n, claim.Ref, "made by its operator")
		}
	}
}
