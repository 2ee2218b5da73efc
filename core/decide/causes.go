package decide

import (
	"slices"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// The rule: a policy, a parent or the keep of an app keeps what it selects. If that request
// goes together with the app, the keep stays for good. If it goes while the app runs, the keep stays until it lapses.

// causes lists the rules that select the object now, and those that did and have not ended. The latter may just have expired.
func (d *Decision) causes(v *Verdict, selecting []app.Rule) (causes, expired []v1alpha1.Cause) {
	remembered := d.rememberedCauses(v)
	// Only a policy that selects an object by itself starts a keep on what a removed app has left behind, or what the app has dropped unkept.
	mayStart := !d.Gone() && (v.Listed || len(remembered) > 0 || d.Drops(v.Object))
	for _, rule := range selecting {
		asks := mayStart || hasSource(remembered, rule.Source) || d.SelectsAlone(rule, v.Object)
		if asks && (rule.Reason != app.ReasonPolicy || !d.hasEnded(v, rule.Source, selecting)) {
			causes = append(causes, v1alpha1.Cause{Reason: rule.Reason, Source: rule.Source, RetainFor: rule.RetainFor, Whole: d.keepsWhole(rule)})
		}
	}
	asking := slices.Clone(causes)
	// A policy may have gone while the controller was down. What its rule has guarded since is kept as if Keeper had seen it.
	for _, rule := range d.InForce.Rules {
		if !hasSource(asking, rule.Source) && !hasSource(remembered, rule.Source) && d.SelectsAlone(rule, v.Object) {
			remembered = append(remembered, v1alpha1.Cause{Reason: app.ReasonPolicy, Source: rule.Source, RetainFor: rule.RetainFor})
		}
	}
	for _, cause := range remembered {
		switch {
		case hasSource(causes, cause.Source), d.replaced(v, cause, asking), d.hasEnded(v, cause.Source, selecting):
			continue
		case d.outlastsItsSource(v, cause):
			cause.LapsingSince = nil
		case cause.LapsingSince == nil && d.stoppedAsking(v, cause):
			cause.LapsingSince = new(d.timestamp())
		}
		causes = append(causes, cause)
	}
	causes = slices.DeleteFunc(causes, func(cause v1alpha1.Cause) bool {
		end := d.EndOf(v, cause)
		if end.IsZero() || d.Now.Before(end) {
			return false
		}
		expired = append(expired, cause)
		return true
	})
	return causes, expired
}

// replaced reports whether a remembered cause ends at once, with no lapse. asking are the rules that select the object now.
func (d *Decision) replaced(v *Verdict, cause v1alpha1.Cause, asking []v1alpha1.Cause) bool {
	switch cause.Reason {
	case app.ReasonRecovered:
		// An adoption hands over to these. It waits for the install, so that no retainFor runs out before that.
		return cause.Source == object.KeptForAdoption && !d.Gone() && (hasReason(asking, app.ReasonPolicy) || hasReason(asking, app.ReasonParent))
	case app.ReasonParent:
		return hasReason(asking, app.ReasonParent) // a former parent's request would never lapse
	case app.ReasonApp:
		return len(d.Memory().Keep) == 0 && !d.onlyTagKnows(v) // someone has said unkeep
	case app.ReasonProvisional:
		// The parent has shown what it asks for. An app that goes before that keeps its claims.
		return d.Parent.Name != "" && d.Parent.WhyUnknown() == "" && !d.leaving()
	}
	return false
}

// rememberedCauses are those in the Retention. Where that has lost the object, as
// when a backup restores the object first, the tag stands in.
func (d *Decision) rememberedCauses(v *Verdict) (causes []v1alpha1.Cause) {
	switch source := v.Object.KeptFor(); {
	case v.Object.UnkeepPending():
		return nil
	case v.Remembered != nil:
		return slices.DeleteFunc(slices.Clone(v.remembered()), func(c v1alpha1.Cause) bool { return c.Reason == app.ReasonDependency })
	case source == object.KeptForDependents, source == object.KeptForChart:
		return nil
	}
	for _, source := range v.Object.AllKeptFor() {
		cause := v1alpha1.Cause{Reason: app.ReasonRecovered, Source: phrase.OneLine(source)}
		if source == app.ProvisionalSource {
			cause.Reason = app.ReasonProvisional
		} else if source == app.KeepSource(d.Key) && d.TagHasAppKeep(v) {
			cause.Reason = app.ReasonApp
			if d.outlastsTheAppKeep(v) {
				cause = v1alpha1.Cause{Reason: app.ReasonRecovered, Source: source + " (an earlier one)"}
			}
		}
		causes = append(causes, cause)
	}
	return causes
}

// leaving is true from the moment that the app is known to be going.
func (d *Decision) leaving() bool {
	return !d.Unmanaged() && (d.Gone() || d.Removing() || d.Parent.Leaving)
}

// outlastsItsSource is true if the keep stays whether or not its source still asks.
// One Git commit often removes a policy and its app together.
func (d *Decision) outlastsItsSource(v *Verdict, cause v1alpha1.Cause) bool {
	retentionWasLost := cause.Reason == app.ReasonApp && d.onlyTagKnows(v)
	parentHasChanged := cause.Reason == app.ReasonParent && d.Parent.Name != "" && !d.Parent.IsOrIsUnder(cause.Source)
	// An object of no app may be what is left of one, or be on its way to the next. Only a policy has asked for it as it is.
	fromAnApp := d.Unmanaged() && cause.Reason != app.ReasonPolicy && !namesPolicy(cause.Source)
	return d.leaving() || keptByAFormerApp(cause) || v.OwnerGoneAt != nil || fromAnApp || retentionWasLost || parentHasChanged || d.notUnderstood(cause.Source)
}

// keptByAFormerApp is true for what a person has asked of an app that the object has since moved out of, as in a rename.
func keptByAFormerApp(cause v1alpha1.Cause) bool {
	return cause.Reason == app.ReasonRecovered && strings.HasPrefix(cause.Source, app.KeepCommand)
}

// namesPolicy reports whether a source, which may be known only from a tag, is a policy of either kind.
func namesPolicy(source string) bool {
	return strings.HasPrefix(strings.TrimPrefix(source, "Cluster"), "KeepPolicy ")
}

func (d *Decision) notUnderstood(source string) bool {
	return slices.ContainsFunc(d.Rules, func(rule app.Rule) bool { return rule.Source == source && rule.Incomplete })
}

// stoppedAsking is false if the source could not be read. A countdown then neither starts nor ends.
func (d *Decision) stoppedAsking(v *Verdict, cause v1alpha1.Cause) bool {
	allRead := (d.Readable() || d.Unmanaged()) && d.Parent.Unreadable == "" && d.RulesUnknown == ""
	sourceUnseen := cause.Reason == app.ReasonParent && d.Parent.Name == "" || cause.Reason == app.ReasonProvisional && d.Parent.Unseen != ""
	return !d.outlastsItsSource(v, cause) && allRead && !sourceUnseen
}

func hasSource(causes []v1alpha1.Cause, source string) bool {
	return slices.ContainsFunc(causes, func(c v1alpha1.Cause) bool { return c.Source == source })
}

func hasReason(causes []v1alpha1.Cause, reason string) bool {
	return slices.ContainsFunc(causes, func(c v1alpha1.Cause) bool { return c.Reason == reason })
}
