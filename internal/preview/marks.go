package preview

import (
	"cmp"
	"fmt"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// ignoredMark describes the wish to keep a deleted object, if there is one.
func (w *walk) ignoredMark(n *Node) (IgnoredMark, bool) {
	o := n.object
	if o == nil || o.SaysNo() {
		return IgnoredMark{}, false
	}
	m := IgnoredMark{Ref: n.Ref}
	// A marker is a wish even in a dialect that the guard was told to ignore.
	var all object.Settings
	switch written, odd := all.Written(o), all.Misspelled(o); {
	case len(written) > 0:
		m.Mark = written[0].String()
	case w.wishes[n.Ref].Source != "" || o.Tagged():
		m.Mark = w.keptBy(o)
	case n.by.inList:
		m.Mark = object.PolicyKey + "=" + object.PolicyKeep
	case len(odd) > 0:
		value := o.Annotations[odd[0].Key]
		if odd[0].Label {
			value = o.Labels[odd[0].Key]
		}
		m.Mark, m.Why = odd[0].Key+"="+phrase.OneLine(value), fmt.Sprintf("Only %q means keep.", strings.Join(odd[0].Values, ","))
	default:
		return m, false
	}
	why, remedy := w.explain(n)
	if w.wishes[n.Ref].State == v1alpha1.StatePending && !w.keeper.settings.Guards(o) && !w.going(namespaceOf(n)) && n.by.route != emptied {
		why, remedy = "Keeper has not written that keep yet.", "See that its controller is running"
	}
	m.Why = cmp.Or(m.Why, why)
	m.Fix, m.Command = w.fix(n, remedy)
	return m, true
}

// explain says why a mark does not hold on the object's route, and what would without Keeper.
func (w *walk) explain(n *Node) (why, remedy string) {
	const policy = object.PolicyKey + ": " + object.PolicyKeep
	switch by, home := n.by, namespaceOf(n); {
	case w.going(home):
		return fmt.Sprintf("Nothing survives the deletion of %s.", home), "Leave that Namespace in place"
	case by.route == uninstalled && by.inList:
		return "An uninstall does not look inside a List.", "Move it out of the chart's List"
	case by.route == uninstalled && by.tool == byFlux:
		return "An uninstall reads only Helm's keep, and only in the stored manifest.", "Add " + policy + " with the HelmRelease's postRenderers"
	case by.route == uninstalled:
		return "An uninstall reads only Helm's keep, and only in the stored manifest.", "Have the chart render " + policy
	case by.route == pruned:
		return "A Kustomization reads only its own marker.", "Give it the annotation " + kustomizeKeys + "prune: disabled in Git"
	case by.route == collected:
		return fmt.Sprintf("The garbage collector reads no mark, and takes it with %s.", n.above.Ref), "Remove its owner reference"
	case by.route == emptied:
		return fmt.Sprintf("Nothing survives the deletion of %s.", n.above.Ref), "Leave that " + n.above.Kind + " in place"
	case by.route == reclaimed:
		return "The disk is deleted with its claim, whatever the marks.", ""
	}
	return "Kubernetes reads no mark.", ""
}

// fix adds Keeper's way of making the mark hold to the tool's own.
func (w *walk) fix(n *Node, remedy string) (fix, run string) {
	keep, run := "run:", commandOn("keep", n.object)
	switch {
	case n.by.route == reclaimed:
		run = phrase.Command("kubectl", "patch", "pv", n.Name, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
	case object.Unguardable(n.Ref) && n.by.route != uninstalled:
		keep, run = "limit who may delete it: Kubernetes exempts its kind from admission, so Keeper cannot guard it.", ""
	case w.keeper.leaving:
		keep, run = "leave Keeper out of this deletion.", ""
	case w.keeper.installed && w.keeper.settings.Audit:
		keep, run = "take Keeper out of audit mode:", "keeper install --mode enforce"
	case w.keeper.installed && !w.keeper.settings.Covers(n.object):
		keep, run = "add its namespace to those that Keeper is installed for.", ""
	case !w.keeper.bound && (n.by.route != uninstalled || n.by.tool != byHelm):
		keep = "install Keeper and run:" // only a seal works without the guard
	}
	if remedy == "" {
		return strings.ToUpper(keep[:1]) + keep[1:], run
	}
	return remedy + ", or " + keep, run
}
