package decide

import (
	"cmp"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: what a kept object would be lost without is kept too.

// keepDependencies goes in stages, since each can keep objects that have dependencies in the next.
func (d *Decision) keepDependencies() {
	isStorage := func(n app.Need) bool {
		return n.Needed.GroupKind() == object.ClaimKind || n.Needed.GroupKind() == object.VolumeKind
	}
	for _, need := range d.Needs {
		// A claim and its volume need each other, and must not keep each other for ever.
		if isStorage(need) {
			d.keepNeeded(need, func(dependent *Verdict) bool { return dependent.KeptForItself })
		}
	}
	for _, need := range slices.Concat(d.secretNeeds(), slices.DeleteFunc(slices.Clone(d.Needs), isStorage)) {
		d.keepNeeded(need, (*Verdict).keepsDependencies)
	}
	for _, v := range d.Verdicts {
		wasDependency := v.Own && (v.Object.KeptAsDependency() || v.Remembered != nil && !v.RemembersMark())
		if v.Outcome == Leave && wasDependency && d.mayHaveDependents(v) {
			v.Outcome = Unknown
		}
		// Once a Secret is free, or is remembered with no claim, nothing looks for one again.
		undecided := v.Own && (v.Outcome == Leave || v.Outcome == Keep) && len(v.Dependents) == 0 && d.Objects[v.Ref].DependentsUnknown
		if undecided && claimsAreForgotten(d.Snapshot, v.Object) {
			v.Outcome, v.KeptForItself = Unknown, false
		}
	}
}

// keepNeeded keeps the needed object if the dependent passes the test.
func (d *Decision) keepNeeded(need app.Need, test func(*Verdict) bool) {
	dependent, v := d.byRef[need.Dependent], d.byRef[need.Needed]
	if dependent == nil || v == nil {
		return
	}
	if dependent.Outcome == Unknown {
		v.DependentUnreadable = true
		return
	}
	concernsThisApp := v.Own || dependent.Own || dependent.Borrowed()
	if !test(dependent) || !concernsThisApp || d.met[need] {
		return
	}
	// A mover's volume goes on to the claim that it was filled for.
	if v.Object != nil && v.Object.IsTemporaryClaim() {
		return
	}
	d.met[need], v.Dependents = true, append(v.Dependents, need.Dependent)
	v.LockedBy = cmp.Or(v.LockedBy, dependent.LockedBy)
	if (v.Outcome == Leave || v.Outcome == Keep || v.Outcome == Unkeep) && (!v.Object.SaysNo() || v.LockedBy != "") {
		if v.Outcome = Keep; v.Reason != app.ReasonMarked {
			v.set(Keep, app.ReasonDependency, app.DependencySource(v.Dependents[0]))
		}
	}
}

func (v *Verdict) keepsDependencies() bool {
	return v.KeptForItself || v.keptByAnother || v.Outcome == Keep && len(v.Dependents) > 0
}

// mayHaveDependents is true if a kept object that could not be read or found may depend on this one.
func (d *Decision) mayHaveDependents(v *Verdict) bool {
	return v.DependentUnreadable || d.Objects[v.Ref].DependentsUnknown
}

// WithDependencies lists the objects whose dependencies this app keeps, as far as the snapshot goes.
func (d *Decision) WithDependencies() []*object.Object {
	return d.objects(func(v *Verdict) bool { return v.Own && v.keepsDependencies() || v.Borrowed() })
}

// Kept lists the app's own kept objects.
func (d *Decision) Kept() []*object.Object { return d.objects((*Verdict).Kept) }

func (d *Decision) objects(test func(*Verdict) bool) (objects []*object.Object) {
	for _, v := range d.Verdicts {
		if test(v) {
			objects = append(objects, v.Object)
		}
	}
	return objects
}

// OnlyADependency is true for a Namespace or a CRD of no app that is kept only for others' sake. It needs no
// Retention, unless it has lost its owner: those of its dependents show it, and their apps put its tag back.
func (d *Decision) OnlyADependency(v *Verdict) bool {
	return d.Unmanaged() && v.Own && v.Ref.Namespace == "" && v.Remembered == nil && v.OwnerGoneAt == nil &&
		(v.Outcome == Unknown || v.Kept() && v.KeptFor() == object.KeptForDependents)
}

// KeptFor is what the tag of a kept object gives as the reason. It is empty for a mark, which speaks for itself.
func (v *Verdict) KeptFor() string {
	if i := slices.IndexFunc(v.Causes, func(c v1alpha1.Cause) bool { return c.Reason == app.ReasonApp }); i >= 0 {
		return v.Causes[i].Source // see TagHasAppKeep
	}
	switch {
	case len(v.Causes) > 0:
		return v.Causes[0].Source
	case len(v.Marks) > 0, v.Reason == app.ReasonDependency && v.RemembersMark():
		return ""
	case v.Reason == app.ReasonDependency:
		return object.KeptForDependents
	}
	return object.KeptForChart
}

// AlsoKeptFor lists the sources of the other causes. The tag has them all, since it is written before the Retention, and stands in for a lost one.
func (v *Verdict) AlsoKeptFor() (sources []string) {
	for _, cause := range v.Causes {
		if cause.Source != v.KeptFor() {
			sources = append(sources, cause.Source)
		}
	}
	slices.Sort(sources)
	return sources
}
