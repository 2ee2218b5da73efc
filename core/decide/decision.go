package decide

import (
	"maps"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Decision has a verdict on each object of a snapshot.
type Decision struct {
	*app.Snapshot
	// Verdicts are in the order of object.CompareRefs.
	Verdicts []*Verdict
	byRef    map[object.Ref]*Verdict
	// met has the needs that count, and whole says of each policy so far whether it keeps all of the app.
	met   map[app.Need]bool
	whole map[string]bool
	// reported is nil until reportedInApp is called.
	reported map[object.Ref]bool
}

// New decides: first on each object alone, then on the dependencies of those that are kept, and last on what the parent wants gone.
func New(s *app.Snapshot) *Decision {
	d := &Decision{Snapshot: s, byRef: make(map[object.Ref]*Verdict, len(s.Objects)), met: map[app.Need]bool{}, whole: map[string]bool{}}
	for _, ref := range slices.SortedFunc(maps.Keys(s.Objects), object.CompareRefs) {
		d.byRef[ref] = &Verdict{Ref: ref, Object: s.Objects[ref].Object}
		d.Verdicts = append(d.Verdicts, d.byRef[ref])
	}
	for i, entry := range s.Content().Entries {
		if v := d.byRef[entry.Ref]; v != nil {
			v.Entry = &s.Content().Entries[i]
		}
	}
	for _, remembered := range s.Memory().Kept {
		if v := d.byRef[remembered.ObjectReference]; v != nil {
			v.Remembered = &remembered
		}
	}
	for _, v := range d.Verdicts {
		d.decideAlone(v)
	}
	d.keepDependencies()
	d.findLeaks()
	d.unkeepForParent()
	return d
}

// On returns the verdict on an object, or nil if the snapshot does not have it.
func (d *Decision) On(ref object.Ref) *Verdict { return d.byRef[ref] }

func (d *Decision) decideAlone(v *Verdict) {
	o, seen := v.Object, d.Objects[v.Ref]
	if seen.Unreadable != "" {
		return
	}
	if o == nil || o.Deleting {
		v.Outcome = Gone
		return
	}
	// A new UID means another object, unless it has the tag: then a backup has restored it.
	if v.Remembered != nil && v.Remembered.UID != o.UID && !o.Tagged() {
		v.Remembered = nil
	}
	v.Listed = v.Entry != nil || slices.Contains(d.Content().HookClaims, v.Ref) || d.MadeForApp(o)
	v.Own = d.LeadsBack(o) && (v.Listed || !seen.OwnedElsewhere || d.Drops(o))
	switch {
	case !d.Settings.Covers(o):
		v.Outcome = Uncovered
	case v.Own:
		d.decideOwn(v)
	default:
		d.decideAnothers(v)
	}
}

// decideOwn applies the rules for the app's own objects. The first that fits decides.
func (d *Decision) decideOwn(v *Verdict) {
	o, selecting := v.Object, d.Selecting(v.Object)
	v.OwnerGoneAt = d.ownerGoneAt(v)
	v.Use = d.useOf(v)
	var expired []v1alpha1.Cause
	v.Causes, expired = d.causes(v, selecting)
	if d.joinsCountdown(v) {
		v.Use.UnusedSince = new(d.timestamp())
	}
	v.Ended, v.LockedBy = d.ended(v, selecting, expired), d.lockOf(v, selecting)
	switch {
	case !o.SaysNo() || d.sourceOverruledAPerson(v):
		v.Wiped = d.wipedMarks(v)
		v.Marks = d.marks(v)
	case v.LockedBy == "":
		v.Causes = nil
		v.set(Unkeep, app.ReasonKeepFalse, o.Answer().Key+"=false")
		return
	}
	v.KeptForItself = len(v.Marks)+len(v.Causes) > 0 || d.chartKeepsDependencies(v)
	switch chartReason := d.chartKeepNeedsHelp(v); {
	case len(v.Marks) > 0:
		v.set(Keep, app.ReasonMarked, v.Marks[0].String())
	case len(v.Causes) > 0:
		v.set(Keep, v.Causes[0].Reason, v.Causes[0].Source)
	case chartReason != "":
		v.set(Keep, chartReason, object.PolicyKey+"="+object.PolicyKeep)
	case o.Tagged() && d.Head() != nil && !d.Readable() && !v.RemembersMark():
		v.Outcome = Unknown // the reason for the tag may stand in the record that cannot be read
	default:
		v.Outcome = Leave
	}
}

// decideAnothers goes by what the object shows. If it is kept, this app's removal has to skip it too.
func (d *Decision) decideAnothers(v *Verdict) {
	o := v.Object
	v.Outcome, v.Wiped, v.LockedBy = Leave, d.wipedInTakeover(v), d.lockInTag(o)
	if d.Settings.MarkedOrTagged(o) || len(v.Wiped) > 0 {
		v.Outcome = Keep
	}
	v.keptByAnother = d.Settings.KeepsDependencies(o)
	v.KeptForItself = v.keptByAnother && (!o.KeptAsDependency() || len(d.Settings.Marks(o)) > 0)
}
