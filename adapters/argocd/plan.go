package argocd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// Plan implements plan.ToolPlanner. The tag brings Argo CD's markers where their keys are free. This does the rest.
func (a *application) Plan(d *decide.Decision) plan.ToolPlan {
	p := plan.ToolPlan{Objects: map[object.Ref]plan.ToolObject{}}
	for _, v := range d.Verdicts {
		if v.Object == nil || v.Object.Deleting || !d.Signed(v.Object) {
			continue
		}
		// If Git turns out to have the object still, the next sync signs it again.
		if v.Object.Tagged() && (d.LeftItsApp(v) || a.blind) {
			p.Objects[v.Ref] = plan.ToolObject{Signs: signs(v.Object, d.Key)}
		}
		if v.Kept() {
			p.Seal = plan.AppendPatches(p.Seal, skip(d, v)...)
		} else if v.Outcome == decide.Keep && slices.Contains(a.content.Dropped, v.Ref) {
			p.Seal = plan.AppendPatches(p.Seal, forget(d, v))
		}
	}
	for _, r := range a.replacing {
		p.Notices = append(p.Notices, app.ReplacementNotice(tool, r.ref, r.replacedFor))
	}
	if a.syncing && len(p.Notices) == 0 {
		p.Notices = d.StandingReplacements()
	}
	if a.mayTryAgain(d) {
		p.Finish = []plan.Action{resync{d.Parent.Object}}
	}
	return p
}

// skip writes the markers that the tag has not. While Git sets their keys, self-heal would undo that, and until the
// object leaves Git it needs none: the tag has Helm's keep, which Argo CD honours when the Application is deleted.
func skip(d *decide.Decision, v *decide.Verdict) []object.Patch {
	o, options, compare := v.Object, object.Annotation(optionsKey), object.FieldOf(ignoreExtraneous)
	tags := object.Patch{Object: o, Purpose: object.PurposeSkip, Manager: object.TagManager, Again: o.Tagged()}
	marks, left := tags, d.LeftItsApp(v)
	marks.Manager = object.MarkManager

	// Under label tracking, Argo CD comes to prune the claims of a StatefulSet, which it has never written.
	due := func(f object.Field, lacking bool) bool { return o.Has(f) && lacking || !o.Has(f) && !applied(o) }
	if due(options, left && !skipsPrune(o, nil) || d.Removing() && o.Tagged() && !skipsCascade(o, nil)) {
		into := &tags
		// What only the tag has written is no mark, so rewriting one as part of the tag would end the keep.
		if slices.ContainsFunc(v.Marks, func(m object.Mark) bool { return m.Key == optionsKey }) {
			into = &marks
		}
		if into.Set(options, withKeepOptions(o)); o.Has(options) {
			into.Message = fmt.Sprintf("%s has left Git, so Keeper has added %s to its sync options.", v.Ref, keepOptions)
		}
	}
	if present := entries(o.Get(compare)); due(compare, left && !slices.Contains(present, ignoreExtraneous.Value)) {
		tags.Set(compare, strings.Join(append(present, ignoreExtraneous.Value), ","))
	}
	return []object.Patch{marks, tags}
}

// forget lets go of an object that another app has taken. Argo CD would otherwise prune it from under that one, once its keep ends.
func forget(d *decide.Decision, v *decide.Verdict) object.Patch {
	patch := object.Patch{Object: v.Object, Purpose: object.PurposeForget, Manager: object.TagManager, Again: true,
		Message: fmt.Sprintf("%s is now another app's, so Argo CD no longer tracks it.", v.Ref)}
	for _, sign := range signs(v.Object, d.Key) {
		// The other app may well write the label that charts have.
		if sign != chartsInstanceLabel && d.Objects[v.Ref].OwnedElsewhere {
			patch.Remove(sign)
		}
	}
	return patch
}

// mayTryAgain is true if an automated sync has given up over prunes that the guard refused, and that it would now skip.
func (a *application) mayTryAgain(d *decide.Decision) bool {
	wouldRecur := func(r refusal) bool {
		seen := d.Objects[r.ref]
		return r.replacedFor != "" || seen.Unreadable != "" || seen.Object != nil && d.Signed(seen.Object) && !skipsPrune(seen.Object, nil)
	}
	return a.failed && a.automated && !a.syncing && !a.blind && !d.Removing() && len(a.refusals) > 0 && !slices.ContainsFunc(a.refusals, wouldRecur)
}

// resync removes the record of a failed sync. Argo CD never tries a commit again for which it has one.
type resync struct{ application *object.Object }

// Describe implements plan.Action.
func (r resync) Describe() (string, string) {
	return string(object.PurposeWake), fmt.Sprintf("A sync has failed on the guard, and Argo CD can now skip what is kept. Keeper has let %s try again.", r.application.Ref)
}

// Risky implements plan.Action.
func (resync) Risky() bool { return true }

// Apply implements app.Write.
func (r resync) Apply(ctx context.Context, to app.Writer) error {
	// A change of the status alone does not make it look.
	return to.ClearStatus(ctx, r.application, "operationState", object.Mark{Key: prefix + "/refresh", Value: "normal"})
}
