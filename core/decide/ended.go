package decide

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: a policy goes on selecting an object whose keep has run out or was taken back, and so would keep it again. The
// object therefore says which policies have ended for it. That holds until it is part of an app, has an owner or is in use again.

// hasEnded reports whether a policy's keep of the object ended before this pass, or is being taken back. selecting are the rules that select it.
func (d *Decision) hasEnded(v *Verdict, source string, selecting []app.Rule) bool {
	unkept := v.Object.UnkeepPending()
	if !unkept && !slices.Contains(v.Object.Ended().Policies, source) {
		return false
	}
	i := slices.IndexFunc(selecting, func(rule app.Rule) bool { return rule.Source == source })
	if i < 0 {
		return true
	}
	return !d.insists(v, selecting[i]) && selecting[i].CanEnd() && (!unkept || !selecting[i].Locked)
}

// insists reports whether a rule that selects the object would keep it again if its keep were forgotten.
func (d *Decision) insists(v *Verdict, rule app.Rule) bool {
	if !d.leftBehind(v) {
		return v.Listed && !d.Gone() || d.SelectsAlone(rule, v.Object)
	}
	// What an entry with no kind keeps of a removed app may include the very Pods that use the rest.
	named, _ := rule.Kinds()
	return (rule.RetainFor != nil || slices.Contains(named, v.Ref.GroupKind())) && d.inUse(v) && d.SelectsAlone(rule, v.Object)
}

// leftBehind reports whether the object has left its app or, if it has no app, has lost its owner.
func (d *Decision) leftBehind(v *Verdict) bool {
	if !d.Unmanaged() {
		return d.LeftItsApp(v)
	}
	return v.OwnerGoneAt != nil || v.Object.Ended().LeftBehind && !d.hasLivingOwner(v.Object)
}

// ended is what the object has to say for the API server to let it go. expired are the causes that this pass has found run out.
func (d *Decision) ended(v *Verdict, selecting []app.Rule, expired []v1alpha1.Cause) object.Ended {
	o := v.Object
	if len(expired) == 0 && !o.UnkeepPending() && !o.Ended().Present {
		return object.Ended{}
	}
	var candidates []string
	for _, rule := range slices.Concat(d.Rules, d.InForce.Rules, d.InForce.Leaving) {
		if d.SelectsAlone(rule, o) {
			candidates = append(candidates, rule.Source)
		}
	}
	if d.rulesMayBeHidden() {
		candidates = append(candidates, o.Ended().Policies...)
		for _, cause := range slices.Concat(expired, v.remembered()) {
			if namesPolicy(cause.Source) && d.InForce.Registered != nil {
				candidates = append(candidates, cause.Source)
			}
		}
	}
	policies := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(candidates))), func(source string) bool {
		return !hasSource(expired, source) && !d.hasEnded(v, source, selecting)
	})
	if len(policies) == 0 {
		return object.Ended{}
	}
	return object.Ended{Present: true, Policies: policies, LeftBehind: d.leftBehind(v)}
}

// rulesMayBeHidden is true if the API server may enforce a rule that the snapshot does not have.
func (d *Decision) rulesMayBeHidden() bool { return !d.InForce.Known || d.RulesUnknown != "" }

// EndedNote is what an object that this app answers for should have under object.EndedKey.
func (d *Decision) EndedNote(v *Verdict) object.Ended {
	o, note := v.Object, v.Ended
	if v.Kept() || o.SaysNo() {
		return note
	}
	wasKept := o.Tagged() || v.Remembered != nil
	note.Present = note.Present || (wasKept || o.Ended().Present) && d.InForce.MayHave(o.UID)
	return note
}
