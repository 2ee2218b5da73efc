package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// Remember writes the Retention's spec, and creates the Retention if need be.
type Remember struct {
	Spec v1alpha1.RetentionSpec
	// Saves are those that the write records. Of two writers only one succeeds, and only that one tells of them.
	Saves []Save
	risky bool
	// expiry is the message of an event, if the write ends the keep of the app because its time is up.
	expiry string
}

// Describe implements Action.
func (r Remember) Describe() (reason, message string) {
	if r.expiry == "" {
		return "", ""
	}
	return string(object.PurposeExpire), r.expiry
}

// Risky implements Action.
func (r Remember) Risky() bool { return r.risky }

// remember plans the write of the spec, if that is due.
func (p *planner) remember(spec v1alpha1.RetentionSpec, report *Report, saves ...Save) []Action {
	if p.Retention == nil && report == nil || p.Retention != nil && equality.Semantic.DeepEqual(spec, p.Memory()) {
		return nil
	}
	added := map[object.Ref]v1alpha1.RememberedKeep{}
	for _, next := range spec.Kept {
		added[next.ObjectReference] = next
	}
	risky := len(spec.Keep) < len(p.Memory().Keep)
	for _, old := range p.Memory().Kept {
		risky = risky || !equality.Semantic.DeepEqual(old, added[old.ObjectReference])
		delete(added, old.ObjectReference)
	}
	// An object that is tagged, and yet new to the Retention, may be one whose keep has just been taken back.
	for ref := range added {
		o := p.Objects[ref].Object
		risky = risky || o != nil && o.Tagged()
	}
	write := Remember{Spec: spec, Saves: saves, risky: risky || len(saves) > 0}
	if p.AppKeepExpired() {
		write.expiry = fmt.Sprintf("The keep of %s was given until %s. That time has come, so it has ended.", p.Key.Title(), p.Memory().KeepUntil.UTC().Format(time.RFC3339))
	}
	return []Action{write}
}

// nextMemory is what the Retention should remember.
func (p *planner) nextMemory() v1alpha1.RetentionSpec {
	old := p.Memory()
	if lost := p.LostAppKeep(); len(lost.Keep) > 0 {
		old.Keep, old.Reason, old.KeepUntil = lost.Keep, lost.Reason, lost.KeepUntil
	}
	spec := p.parentMemory(old)
	spec.LastSeal, spec.DeployedRecord = p.tool.LastSeal, p.tool.DeployedRecord
	for _, v := range p.Verdicts {
		if next := p.objectMemory(v); next != nil {
			spec.Kept = append(spec.Kept, *next)
		}
		if v.Leaked && v.Object != nil {
			spec.Leaks = append(spec.Leaks, v1alpha1.RememberedKeep{ObjectReference: v.Ref, UID: v.Object.UID})
		}
	}
	spec.Kept = p.withinBounds(spec.Kept)
	if slices.ContainsFunc(spec.Kept, decide.HasRetainFor) {
		if spec.RemovedAt = p.RemovedAt(); p.Gone() && p.Parent.Unreadable != "" {
			spec.RemovedAt = old.RemovedAt
		}
	}
	for _, leak := range old.Leaks {
		if p.Objects[leak.ObjectReference].Unreadable != "" {
			spec.Leaks = append(spec.Leaks, leak)
		}
	}
	if (!p.Gone() || len(spec.Kept) > 0) && !p.AppKeepExpired() {
		spec.Keep, spec.Reason, spec.KeepUntil = old.Keep, old.Reason, old.KeepUntil
	}
	return spec
}

// withinBounds leaves out, past decide.MostRemembered, the objects for which the tag can stand in: those that only a policy keeps.
// A countdown needs the Retention, so those objects have precedence, and one that gets no room yet stays kept.
func (p *planner) withinBounds(all []v1alpha1.RememberedKeep) []v1alpha1.RememberedKeep {
	if len(all) <= decide.MostRemembered {
		return all
	}
	const indispensable, countingDown, toCountDown, dispensable = 0, 1, 2, 3
	rank := func(r v1alpha1.RememberedKeep) int {
		v := p.On(r.ObjectReference)
		timed := v.OwnerGoneAt != nil || p.RemovedAt() != nil && decide.HasRetainFor(r) ||
			slices.ContainsFunc(r.Causes, func(c v1alpha1.Cause) bool { return c.LapsingSince != nil })
		switch {
		case len(r.Marks) > 0 || slices.ContainsFunc(r.Causes, func(c v1alpha1.Cause) bool { return c.Holder != nil }):
			return indispensable
		case timed && v.Remembered != nil:
			return countingDown
		case timed:
			return toCountDown
		}
		return dispensable
	}
	var ranked [dispensable + 1][]v1alpha1.RememberedKeep
	for _, r := range all {
		ranked[rank(r)] = append(ranked[rank(r)], r)
	}
	kept := slices.Concat(ranked[:]...)[:max(decide.MostRemembered, len(ranked[indispensable]))]
	slices.SortFunc(kept, func(a, b v1alpha1.RememberedKeep) int {
		return object.CompareRefs(a.ObjectReference, b.ObjectReference)
	})
	return kept
}

// parentMemory is the part that is about the parent. What that does not show stays as it was.
func (p *planner) parentMemory(old v1alpha1.RetentionSpec) (spec v1alpha1.RetentionSpec) {
	switch {
	case p.Unmanaged():
	case p.Parent.Object != nil:
		spec.Parent, spec.ParentDeletion, spec.ParentTraits = &p.Parent.Object.Ref, p.Parent.Deletion, p.Parent.Traits
		spec.RemovalDeletesNothing = p.Parent.RemovalDeletesNothing
		if len(spec.ParentTraits) == 0 {
			spec.ParentTraits = old.ParentTraits
		}
	case p.Gone() || p.Parent.Driven:
		spec.Parent, spec.ParentDeletion, spec.ParentTraits = old.Parent, cmp.Or(p.Parent.Deletion, old.ParentDeletion), old.ParentTraits
		spec.RemovalDeletesNothing = old.RemovalDeletesNothing
	}
	spec.DeleteCRDs = *cmp.Or(p.Parent.DeleteCRDs, &old.DeleteCRDs)
	spec.ClearLeaks = p.Parent.ClearLeaks
	if p.Parent.MayStillAsk() {
		spec.ClearLeaks = strings.Trim(old.ClearLeaks, ",")
	}
	return spec
}

// objectMemory is what to remember of one object, or nil.
func (p *planner) objectMemory(v *decide.Verdict) *v1alpha1.RememberedKeep {
	switch {
	case p.OnlyADependency(v):
		return nil
	case p.Refused[v.Ref] != "" && v.Remembered == nil && p.TagHasAppKeep(v):
		// The tag may outlast the keep. On an object that the Retention does not know, it would bring that back.
		return &v1alpha1.RememberedKeep{ObjectReference: v.Ref, UID: v.Object.UID, Causes: []v1alpha1.Cause{{Reason: app.ReasonApp, Source: app.KeepSource(p.Key)}}}
	case p.Refused[v.Ref] != "", v.Stranded(), !v.Kept() && !v.KeptForItself && (v.Outcome == decide.Unknown || v.Outcome == decide.Uncovered):
		return v.Remembered // nothing is known to have changed
	case v.Kept(), v.Own && v.KeptForItself:
		saving := p.SavingOf(v)
		return &v1alpha1.RememberedKeep{
			ObjectReference: v.Ref, UID: v.Object.UID, Causes: p.causesToRemember(v), DroppedAt: p.droppedAt(v),
			Marks: marksToRemember(v), ByHand: markedByHand(v), InUse: v.Use.InUse, UnusedSince: v.Use.UnusedSince, OwnerGoneAt: v.OwnerGoneAt,
			InApp: saving.InApp, Saved: saving.Saved, DeletedOwner: saving.DeletedOwner, EventDue: saving.EventDue,
		}
	}
	return nil
}

// marksToRemember leaves out the marks that the chart renders: a replacement brings those back itself.
func marksToRemember(v *decide.Verdict) (marks []object.Mark) {
	for _, mark := range v.Marks {
		if slices.Contains(v.Wiped, mark) || v.Object.ByUser(object.FieldOf(mark)) {
			marks = append(marks, mark)
		}
	}
	return marks
}

func markedByHand(v *decide.Verdict) bool {
	return slices.ContainsFunc(marksToRemember(v), func(mark object.Mark) bool {
		return slices.Contains(v.Wiped, mark) || v.Object.ByHand(object.FieldOf(mark))
	})
}

// causesToRemember includes the claims that a Secret is kept for, since nothing else shows them once the app is gone.
func (p *planner) causesToRemember(v *decide.Verdict) []v1alpha1.Cause {
	causes := slices.Clone(v.Causes)
	if v.Ref.GroupKind() != object.SecretKind {
		return causes
	}
	for _, claim := range v.Dependents {
		causes = append(causes, v1alpha1.Cause{
			Reason: app.ReasonDependency, Source: app.DependencySource(claim), Holder: &claim, UsedBy: p.UsedBy(claim, v), ReadBy: p.ReadBy(claim, v),
		})
	}
	if v.DependentUnreadable && v.Remembered != nil {
		for _, cause := range v.Remembered.Causes {
			if cause.Holder != nil && !slices.Contains(v.Dependents, *cause.Holder) {
				causes = append(causes, cause) // the claim that cannot be read may still need it
			}
		}
	}
	return causes
}
