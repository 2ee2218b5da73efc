package plan

import (
	"cmp"
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// protect plans the patches that make keeps hold.
func (p *planner) protect() []Action {
	actions := AppendPatches(nil, object.SharePatch(p.Parent.Object, nil))
	for _, v := range p.Verdicts {
		restore := p.tool.Objects[v.Ref].Restore
		switch {
		case v.Kept():
			for _, patch := range []object.Patch{repair(v), respell(v), restore, p.tag(v), object.SharePatch(v.Object, v.Marks)} {
				patch.Again = v.Remembered != nil
				actions = AppendPatches(actions, patch)
			}
		case v.Own && v.Outcome != decide.Uncovered:
			actions = AppendPatches(actions, restore)
			if v.Object.SaysNo() {
				actions = AppendPatches(actions, object.SharePatch(v.Object, nil))
			}
		case len(v.Wiped) > 0:
			actions = AppendPatches(actions, repair(v))
		case v.Borrowed() && (!v.Object.Tagged() || v.LockedBy != "" && v.Object.LockedBy() == "") && slices.ContainsFunc(v.Dependents, p.visiblyKept):
			actions = append(actions, p.tagBorrowed(v))
		}
	}
	return actions
}

// visiblyKept reports whether other apps can tell that the object is kept. Until they
// can, its dependencies are not tagged, since their own apps would take the tags back.
func (p *planner) visiblyKept(ref object.Ref) bool {
	return p.Settings.KeepsDependencies(p.On(ref).Object)
}

// tagBorrowed tags another app's object as a dependency. That app looks after the tag from then on.
func (p *planner) tagBorrowed(v *decide.Verdict) object.Patch {
	patch := baseTag(v)
	if !v.Object.Tagged() {
		patch.WantKeptFor(object.KeptForDependents)
		patch.Want(object.KeptWithField, keptWith(v))
	}
	patch.Again = p.Retention != nil &&
		slices.ContainsFunc(p.Retention.Status.Dependencies, func(d v1alpha1.ObjectStatus) bool { return d.ObjectReference == v.Ref })
	return patch
}

// keptWith names a claim that a Secret is kept for. It is empty for any other object.
func keptWith(v *decide.Verdict) string {
	if v.Ref.GroupKind() != object.SecretKind || len(v.Dependents) == 0 {
		return ""
	}
	if claim, ok := v.Object.KeptWith(); ok && slices.Contains(v.Dependents, claim) {
		return claim.Name
	}
	return v.Dependents[0].Name
}

// baseTag writes Helm's keep and the pruners' markers together with the tag. Without them,
// an upgrade or a prune that drops the object would fail on the guard.
func baseTag(v *decide.Verdict) object.Patch {
	o := v.Object
	patch := object.Patch{Object: o, Purpose: object.PurposeTag, Manager: object.TagManager, Message: fmt.Sprintf("%s is kept by %s.", v.Ref, v.Source)}
	if v.Reason == app.ReasonDependency {
		patch.Message = fmt.Sprintf("%s is kept: it is %s.", v.Ref, app.DescribeSource(v.Source))
	}
	if !o.Has(object.PolicyField) {
		patch.Set(object.PolicyField, object.PolicyKeep)
	}
	patch.Want(object.TagAnnotationField, object.TagValue(o.Ref))
	if v.LockedBy != "" {
		patch.Want(object.LockedByField, v.LockedBy)
	}
	// Many operators replace the labels of their objects, and the guard goes by the annotation. So Keeper puts
	// its label back only beside a mark that is a label, where it tells a replacement from a change of mind.
	switch markIsLabel := slices.ContainsFunc(v.Marks, func(m object.Mark) bool { return m.Label }); {
	case !markIsLabel && !o.TakesTagLabel():
		patch.Want(object.TagLabelField, "")
	case !markIsLabel && o.PassesLabelsOn(): // one that is there stays, since its removal would restart the pods too
	case markIsLabel || !o.Tagged() || !o.Controlled():
		patch.Want(object.TagLabelField, "true")
	}
	patch.Want(object.Annotation(object.LeftByKey), "")
	for _, marker := range o.MissingMarkers() {
		if !o.Has(object.FieldOf(marker)) && !slices.Contains(v.Wiped, marker) {
			patch.Set(object.FieldOf(marker), marker.Value)
		}
	}
	return patch
}

// tag adds what only the app that answers for the object knows.
func (p *planner) tag(v *decide.Verdict) object.Patch {
	o, patch := v.Object, baseTag(v)
	if p.tagIsAnothers(v) || o.Tagged() && p.Objects[v.Ref].OwnedElsewhere && !p.NamesOnly() {
		return patch // two apps must not take turns at the rest
	}
	if !unkeepUnfinished(v) {
		patch.WantKeptFor(v.KeptFor(), v.AlsoKeptFor()...)
	}
	patch.Want(object.AppKeepField, p.AppKeepCopy(v))
	if len(v.Wiped) == 0 {
		patch.WantMarkCopy(v.Marks)
	}
	if !v.DependentUnreadable && !p.Objects[v.Ref].DependentsUnknown {
		patch.Want(object.LockedByField, v.LockedBy)
		if p.Unmanaged() || p.NamesOnly() || o.Has(object.KeptWithField) {
			patch.Want(object.KeptWithField, keptWith(v))
		}
	}
	patch.WantEnded(p.EndedNote(v))
	p.explain(v, &patch)
	p.freeze(v, &patch)
	// The guard can tell a release's object by its annotations. Of any other app it learns from the tag.
	switch {
	case p.Unmanaged():
	case p.Key.IsRelease() && o.NamesApp(p.Key):
		patch.Want(object.KeptInField, "")
	default:
		patch.Want(object.KeptInField, p.Key.String())
	}
	p.labelOrphan(v, &patch)
	if o.Tagged() {
		patch.Message = "" // it is kept already, so this is no news
	}
	return patch
}

// tagIsAnothers is true if two apps answer for the object, as during a move, and its tag names the other. Only that one changes or removes it.
func (p *planner) tagIsAnothers(v *decide.Verdict) bool {
	named, ok := v.Object.AppOfTag()
	return ok && named != p.Key && p.Objects[v.Ref].OwnedElsewhere
}

// explain copies the reason of the policy into the tag, for the guard's refusal. That of a policy which has gone stays.
func (p *planner) explain(v *decide.Verdict, patch *object.Patch) {
	source := cmp.Or(v.LockedBy, v.KeptFor())
	if i := slices.IndexFunc(p.Rules, func(rule app.Rule) bool { return rule.Reason == app.ReasonPolicy && rule.Source == source }); i >= 0 {
		patch.Want(object.KeptBecauseField, phrase.OneLine(p.Rules[i].Note))
	} else if source != cmp.Or(v.Object.LockedBy(), v.Object.KeptFor()) {
		patch.Want(object.KeptBecauseField, "")
	}
}

// unkeepUnfinished is true while the tag has to go on asking for an unkeep, because the Retention still has a cause that has ended.
func unkeepUnfinished(v *decide.Verdict) bool {
	return v.Object.UnkeepPending() && v.Remembered != nil && slices.ContainsFunc(v.Remembered.Causes, func(c v1alpha1.Cause) bool {
		return c.Reason != app.ReasonDependency && !v.HasCause(c.Source)
	})
}

// labelOrphan gives the parent's OrphanLabels to an object that the app has dropped, and takes them off one that it lists again.
func (p *planner) labelOrphan(v *decide.Verdict, patch *object.Patch) {
	if p.Gone() || p.Content().Namespace == "" {
		return
	}
	for key, value := range p.Parent.OrphanLabels {
		switch f := object.Label(key); {
		case !v.Listed && !v.Object.Has(f):
			patch.Set(f, value)
		case v.Listed && v.Object.OnlyByKeeper(f):
			patch.Remove(f)
		}
	}
}
