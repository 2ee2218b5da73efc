package cascade

import (
	"cmp"
	"fmt"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// ignoredMark describes the request to keep a deleted object, if there is one.
func (w *Walk) ignoredMark(n *Node) (IgnoredMark, bool) {
	o := n.Object
	if o == nil || o.SaysNo() && o.LockedBy() == "" {
		return IgnoredMark{}, false
	}
	m := IgnoredMark{Ref: n.Ref}
	// A marker is a request even in a dialect that the guard was told to ignore.
	var all object.Settings
	switch written, odd := all.Written(o), all.Misspelled(o); {
	case len(written) > 0:
		m.Mark = written[0].String()
	case w.planned[n.Ref].Source != "" || o.Tagged() || w.guard.KeptByPolicy(o) != "":
		m.Mark = w.KeptBy(o)
	case n.by.SourceKeeps:
		m.Mark = object.PolicyKey + "=" + object.PolicyKeep
	case len(odd) > 0:
		m.Mark = odd[0].Key + "=" + phrase.OneLine(o.Get(odd[0].Field()))
		m.Why = fmt.Sprintf("Only %q means keep.", strings.Join(odd[0].Values, ","))
	default:
		return m, false
	}
	why, remedy := w.explain(n)
	if w.planned[n.Ref].State == v1alpha1.StatePending && !w.guard.Settings.Guards(o) && !w.Going(namespaceOf(n.Ref)) && n.by.Route != Emptied {
		why, remedy = "Keeper has not written that keep yet.", "See that its controller is running"
	}
	m.Why = cmp.Or(m.Why, why)
	m.Fix, m.Command = w.fix(n, remedy)
	return m, true
}

// explain says why a mark does not hold on the object's route, and what would without Keeper.
func (w *Walk) explain(n *Node) (why, remedy string) {
	switch namespace := namespaceOf(n.Ref); {
	case w.Going(namespace):
		return fmt.Sprintf("Nothing survives the deletion of %s.", namespace), "Leave that Namespace in place"
	case n.by.IgnoresMarks != "":
		return n.by.IgnoresMarks, n.by.Remedy
	case n.by.Route == Collected:
		return fmt.Sprintf("The garbage collector reads no mark, and takes it with %s.", n.Above.Ref), "Remove its owner reference"
	case n.by.Route == Emptied:
		return fmt.Sprintf("Nothing survives the deletion of %s.", n.Above.Ref), "Leave that " + n.Above.Kind + " in place"
	case n.by.Route == Reclaimed:
		return "The disk is deleted with its claim, whatever the marks.", ""
	}
	return "Kubernetes reads no mark.", ""
}

// fix adds Keeper's way of making the mark hold to the tool's own.
func (w *Walk) fix(n *Node, remedy string) (fix, run string) {
	keep, run := "run:", w.commandOn("keep", n.Object)
	switch {
	case n.by.Route == Reclaimed:
		run = phrase.Command("kubectl", "patch", "pv", n.Name, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
	case object.Unguardable(n.Ref) && !n.by.Sealable:
		keep, run = "limit who may delete it: Kubernetes exempts its kind from admission, so Keeper cannot guard it.", ""
	case w.guardGoes:
		keep, run = "leave Keeper out of this deletion.", ""
	case w.guard.Installed && w.guard.Settings.Audit:
		keep, run = "take Keeper out of audit mode:", "keeper install --mode enforce"
	case w.guard.Installed && !w.guard.Settings.Covers(n.Object):
		keep, run = "add its namespace to those that Keeper is installed for.", ""
	case !w.guard.Bound && !n.by.SealSuffices:
		keep = "install Keeper and run:"
	}
	if remedy == "" {
		return phrase.Capitalized(keep), run
	}
	return remedy + ", or " + keep, run
}
