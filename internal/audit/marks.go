package audit

import (
	"cmp"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// checkMarks finds a mark that would not stop the tool which deletes the object.
func (a *auditor) checkMarks(o *object.Object) {
	marks := a.Guard.Settings.Asked(o)
	if len(marks) == 0 || a.Guard.Keeps(o) {
		return
	}
	mark := marks[0]
	if o.IsHook() {
		a.reportHook(o, mark)
		return
	}
	for _, threat := range a.threats.Direct(o.Ref) {
		if threat.By.Route != cascade.Listed {
			continue
		}
		if threat.App == nil {
			a.report(markIgnored, nil, &o.Ref, fix{text: threat.By.Remedy}, "%s says %s, which %s ignores when it prunes. %s",
				a.sized(o.Ref), mark, threat.Pruner.Name, threat.By.IgnoresMarks)
			continue
		}
		r := a.apps[*threat.App]
		a.report(markIgnored, r, &o.Ref, a.keepFix(threat, o), "%s says %s, but %s deletes it %s. %s",
			a.sized(o.Ref), mark, r.Parent.Tool, threat.When(), threat.By.IgnoresMarks)
		return
	}
	// What takes a kept object along has a finding of its own.
	if threats := a.threats[o.Ref]; len(threats) > 0 && !threats[0].Direct && !a.isKept[o.Ref] {
		a.report(markIgnored, a.appOf(threats[0]), &o.Ref, a.keepFix(threats[0], o), "%s says %s, but is deleted %s.", a.sized(o.Ref), mark, threats[0].When())
		return
	}
	if mark.Key == object.KeepKey && !a.Guard.Bound && len(a.Listers(o.Ref))+len(o.Pruners()) == 0 && !o.Tagged() {
		a.report(markIgnored, nil, &o.Ref, fix{"Install Keeper; to see what it would enforce:", "keeper install --dry-run"},
			"%s says %s, but Keeper is not installed, and nothing else reads that.", a.sized(o.Ref), mark)
	}
}

func hookFix(o *object.Object) fix {
	remedy := fix{text: "Make it an ordinary object: remove " + object.HookKey + " in the chart, or with the chart's value for that."}
	if o.IsClaim() {
		remedy.text += " Or point the chart at the existing claim before the next install."
	}
	return remedy
}

func (a *auditor) reportHook(o *object.Object, mark object.Mark) {
	a.report(hookDefeatsKeep, nil, &o.Ref, hookFix(o), "%s says %s, but it is a Helm hook. Helm deletes it by its hook-delete-policy (%s), whatever else it says.",
		o.Ref, mark, cmp.Or(phrase.OneLine(o.Annotations[object.HookDeleteKey]), "before-hook-creation, the default"))
}

// checkPolicyValue goes by Helm's two rules: uninstall skips a document with any value, and upgrade spares only an exact keep.
func (a *auditor) checkPolicyValue(o *object.Object) {
	value, has := o.Annotations[object.PolicyKey]
	if !has || value == object.PolicyKeep || len(o.Owners) > 0 && len(a.Listers(o.Ref)) == 0 {
		return
	}
	for _, r := range a.Listers(o.Ref) {
		if r.Entry(o.Ref).Spared {
			a.report(policyValue, r, &o.Ref, fix{text: "To keep the object, write exactly keep in the chart or its values. Without the annotation, an uninstall deletes it."},
				"%s is rendered with %s=%q. An uninstall leaves it behind whatever the value, but an upgrade that drops it spares only an exact keep.",
				o.Ref, object.PolicyKey, phrase.OneLine(value))
			return
		}
	}
	a.report(policyValue, nil, &o.Ref, fix{"Remove the annotation or, to keep the object:", a.on(o.Ref, "kubectl", "annotate", "--overwrite", object.PolicyKey+"="+object.PolicyKeep)},
		"%s has %s=%q. On a live object Helm honours only an exact keep.", o.Ref, object.PolicyKey, phrase.OneLine(value))
}
