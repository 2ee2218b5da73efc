package decide

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// The rule: a policy, a parent or the keep of an app keeps what it selects. If that request
// goes together with the app, the keep stays for good. If it goes while the app runs, the keep stays until it lapses.

// causes lists the rules that select the object now, and those that did and have not ended.
func (d *Decision) causes(v *Verdict) []v1alpha1.Cause {
	remembered := d.rememberedCauses(v)
	// A rule starts no keep on what a removed app has left behind, nor on what the app has dropped unkept.
	mayStart := !d.Gone() && (v.Listed || len(remembered) > 0)
	var causes []v1alpha1.Cause
	for _, rule := range d.Selecting(v.Object) {
		if mayStart || hasSource(remembered, rule.Source) {
			causes = append(causes, v1alpha1.Cause{Reason: rule.Reason, Source: rule.Source, RetainFor: rule.RetainFor})
		}
	}
	asking := slices.Clone(causes)
	for _, cause := range remembered {
		switch {
		case hasSource(causes, cause.Source), d.replaced(cause, asking):
			continue
		case d.outlastsItsSource(cause):
			cause.LapsingSince = nil
		case cause.LapsingSince == nil && d.stoppedAsking(cause):
			cause.LapsingSince = new(d.timestamp())
		}
		causes = append(causes, cause)
	}
	return slices.DeleteFunc(causes, func(cause v1alpha1.Cause) bool {
		end := d.EndOf(v, cause)
		return !end.IsZero() && !d.Now.Before(end)
	})
}

// replaced reports whether a remembered cause ends at once, with no lapse. asking are the rules that select the object now.
func (d *Decision) replaced(cause v1alpha1.Cause, asking []v1alpha1.Cause) bool {
	switch cause.Reason {
	case app.ReasonRecovered:
		return slices.ContainsFunc(asking, func(c v1alpha1.Cause) bool { return c.Reason != app.ReasonProvisional })
	case app.ReasonParent:
		return hasReason(asking, app.ReasonParent) // a former parent's request would never lapse
	case app.ReasonApp:
		return d.Retention != nil && len(d.Memory().Keep) == 0 // someone has said unkeep
	case app.ReasonProvisional:
		// The parent has shown what it asks for. An app that goes before that keeps its claims.
		return d.Parent.Name != "" && d.Parent.WhyUnknown() == "" && !d.leaving()
	}
	return false
}

// rememberedCauses are those in the Retention. Where that has lost the object, as
// when a backup restores the object first, the tag stands in.
func (d *Decision) rememberedCauses(v *Verdict) []v1alpha1.Cause {
	switch source := v.Object.KeptFor(); {
	case v.Object.UnkeepPending():
		return nil
	case v.Remembered != nil:
		return slices.DeleteFunc(slices.Clone(v.Remembered.Causes), func(c v1alpha1.Cause) bool { return c.Reason == app.ReasonDependency })
	case source == "", source == object.KeptForDependents, source == object.KeptForChart:
		return nil
	case source == app.ProvisionalSource:
		return []v1alpha1.Cause{{Reason: app.ReasonProvisional, Source: source}}
	case source == app.KeepSource(d.Key) && v.Object.Has(object.AppKeepField):
		return []v1alpha1.Cause{{Reason: app.ReasonApp, Source: source}}
	default:
		return []v1alpha1.Cause{{Reason: app.ReasonRecovered, Source: phrase.OneLine(source)}}
	}
}

// leaving is true from the moment that the app is known to be going.
func (d *Decision) leaving() bool { return d.Gone() || d.Removing() || d.Parent.Leaving }

// outlastsItsSource is true if the keep stays whether or not its source still asks.
// One Git commit often removes a policy and its app together.
func (d *Decision) outlastsItsSource(cause v1alpha1.Cause) bool {
	retentionWasLost := cause.Reason == app.ReasonApp && d.Retention == nil
	parentHasChanged := cause.Reason == app.ReasonParent && d.Parent.Name != "" && cause.Source != d.Parent.Name
	return d.leaving() || retentionWasLost || parentHasChanged || d.notUnderstood(cause.Source)
}

func (d *Decision) notUnderstood(source string) bool {
	return slices.ContainsFunc(d.Rules, func(rule app.Rule) bool { return rule.Source == source && rule.Incomplete })
}

// stoppedAsking is false if the source could not be read. A countdown then neither starts nor ends.
func (d *Decision) stoppedAsking(cause v1alpha1.Cause) bool {
	allRead := d.Readable() && d.Parent.Unreadable == "" && d.RulesUnknown == ""
	sourceUnseen := cause.Reason == app.ReasonParent && d.Parent.Name == "" || cause.Reason == app.ReasonProvisional && d.Parent.Unseen != ""
	return !d.outlastsItsSource(cause) && allRead && !sourceUnseen
}

func hasSource(causes []v1alpha1.Cause, source string) bool {
	return slices.ContainsFunc(causes, func(c v1alpha1.Cause) bool { return c.Source == source })
}

func hasReason(causes []v1alpha1.Cause, reason string) bool {
	return slices.ContainsFunc(causes, func(c v1alpha1.Cause) bool { return c.Reason == reason })
}
