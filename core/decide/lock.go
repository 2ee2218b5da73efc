package decide

import (
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: what a locked policy selects cannot say no, and neither can what that depends on.

// lockOf names a locked policy that keeps one of the app's own objects. It is empty if there is none.
func (d *Decision) lockOf(v *Verdict, selecting []app.Rule) string {
	if i := slices.IndexFunc(selecting, func(rule app.Rule) bool { return rule.Locked && v.HasCause(rule.Source) }); i >= 0 {
		return selecting[i].Source
	}
	if d.RulesUnknown != "" {
		return v.Object.LockedBy()
	}
	return ""
}

// lockInTag is the lock that another app's object shows. Anyone can write a tag, so it counts only while there is such a policy.
func (d *Decision) lockInTag(o *object.Object) string {
	source := o.LockedBy()
	if source != "" && d.RulesUnknown == "" && !slices.ContainsFunc(d.Rules, func(rule app.Rule) bool { return rule.Locked && rule.Source == source }) {
		return ""
	}
	return source
}
