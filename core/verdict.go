package core

import (
	"maps"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// outcome is what becomes of one object.
type outcome int

const (
	// leave means that nobody asked for anything, or that the chart's own keep does the job.
	leave outcome = iota
	keep
	release
	// gone means that the object does not exist, or is past saving.
	gone
	// unknown means that it could not be read: whatever holds for it stays as it is.
	unknown
	// uncovered means that the settings exclude it: it, too, stays as it is.
	uncovered
)

// The rules behind a verdict, as a Retention shows them.
const (
	// ReasonKeepFalse is keeper.dev/keep: "false".
	ReasonKeepFalse = "KeepFalse"
	// ReasonMarked is the object's own mark.
	ReasonMarked = "Marked"
	// ReasonDependency is a kept object that depends on this one.
	ReasonDependency = "Dependency"
	// ReasonPolicy is a KeepPolicy or a ClusterKeepPolicy.
	ReasonPolicy = "Policy"
	// ReasonParent is keeper.dev/keep-children on the release's parent.
	ReasonParent = "Parent"
	// ReasonRelease is `keeper keep release/NAME`.
	ReasonRelease = "Release"
	// ReasonProvisional is a parent whose wishes cannot be seen.
	ReasonProvisional = "Provisional"
	// reasonRecovered is a policy, a parent or a release that is known only from the object's tag, as after a restore.
	reasonRecovered = "Recovered"
	// ReasonChartList is a keep that the chart renders inside a List, where uninstall does not look.
	ReasonChartList = "ChartList"
	// ReasonChartOwned is a keep that the chart renders on an object that its owner would take.
	ReasonChartOwned = "ChartOwned"
	// ReasonDeleteCRDs is the parent's wish that the release's CRDs go with it.
	ReasonDeleteCRDs = "DeleteCRDs"
	// reasonLeakCleared is the request to clear a keep that nobody asked for.
	reasonLeakCleared = "LeakCleared"
)

// verdict is the decision on one object of a release.
type verdict struct {
	ref    Ref
	object *Object
	// doc is the object's document in the newest record, or nil.
	doc *Document
	// listed is true if the newest record accounts for the object.
	listed bool
	// member is true if the object leads back to this release. Only then does the release answer for it.
	member bool
	// wish is what the Retention remembers of this very object, or nil.
	wish *v1alpha1.Wish

	outcome        outcome
	reason, source string
	// marks are the object's marks, and wiped those of them that have to be put back.
	marks, wiped []Mark
	// causes are the policies and the like that keep it, or that did and have not lapsed.
	causes []v1alpha1.Cause
	use    use
	// holders are the kept objects that depend on it. doubted is true if there may be others.
	holders []Ref
	doubted bool
	// root is true if it brings its dependencies along for a reason other than being one.
	root bool
	// carries is true for another's object that brings its dependencies along for any reason.
	carries bool
	// leaked is true if it has, or had, a keep that its tool probably wrote by mistake.
	leaked bool
}

// judge holds the verdicts on a snapshot's objects, in order.
type judge struct {
	*Snapshot
	verdicts []*verdict
	byRef    map[Ref]*verdict
}

func decide(s *Snapshot) *judge {
	j := &judge{Snapshot: s, byRef: make(map[Ref]*verdict, len(s.Sightings))}
	for _, ref := range slices.SortedFunc(maps.Keys(s.Sightings), CompareRefs) {
		j.byRef[ref] = &verdict{ref: ref, object: s.Sightings[ref].Object}
		j.verdicts = append(j.verdicts, j.byRef[ref])
	}
	for i, doc := range s.Content().Documents {
		if v := j.byRef[doc.Ref]; v != nil {
			v.doc = &s.Content().Documents[i]
		}
	}
	for _, wish := range s.Memory().Wishes {
		if v := j.byRef[wish.ObjectReference]; v != nil {
			v.wish = &wish
		}
	}
	for _, v := range j.verdicts {
		v.decide(s)
	}
	j.depend()
	j.releaseForParent()
	return j
}

func (v *verdict) decide(s *Snapshot) {
	o, seen := v.object, s.Sightings[v.ref]
	if seen.Unreadable != "" {
		v.outcome = unknown
		return
	}
	if o == nil || o.Deleting {
		v.outcome = gone
		return
	}
	// A copy that a backup has restored has a new UID, and still the tag.
	if v.wish != nil && v.wish.UID != o.UID && !o.Tagged() {
		v.wish = nil
	}
	v.listed = v.doc != nil || slices.Contains(s.Content().Hooks.Claims, v.ref) || s.derived(o)
	v.member = s.LeadsBack(o) && (v.listed || !seen.Elsewhere)
	switch {
	case !s.Settings.Covers(o):
		v.outcome = uncovered
	case v.member:
		v.applyRules(s)
	default:
		// Sealing touches only the record, so a kept object is sealed wherever it is listed.
		if v.wiped = s.wipedInHandover(v); s.Settings.showsKeep(o) || len(v.wiped) > 0 {
			v.outcome = keep
		}
		v.carries = s.Settings.Holds(o)
		v.root = v.carries && (!o.Dependent() || len(s.Settings.Marks(o)) > 0)
	}
}

// wipedInHandover lists the marks that went when another release took the object over by force. Only this
// release remembers them. It trusts that beside its own Retention, whose writers could mark the object anyway.
func (s *Snapshot) wipedInHandover(v *verdict) []Mark {
	o := v.object
	if _, taken := o.Release(); !taken || v.wish == nil || o.Tagged() || o.Released() || o.Ref.Namespace != s.Key.Namespace {
		return nil
	}
	return s.Settings.wiped(o, v.wish)
}

// applyRules applies the rules that look at one object alone. The first that fits decides.
func (v *verdict) applyRules(s *Snapshot) {
	o := v.object
	switch {
	case !o.Released():
		if v.wiped = s.Settings.wiped(o, v.wish); v.aboutToBeContradicted() {
			v.wiped = append(v.wiped, Mark{Key: OverrideKey, Value: "true"})
		}
	case s.Settings.contradicted(v):
		v.wiped = []Mark{{Key: OverrideKey, Value: "true"}}
	default:
		answer, _ := o.answer()
		v.outcome, v.reason, v.source = release, ReasonKeepFalse, answer.key+"=false"
		return
	}
	v.marks = append(s.Settings.marks(o, v.listed || o.isTaggedForRelease()), v.wiped...)
	// A restored Helm keep counts as a mark, unless the Retention knows better.
	isPolicy := func(m Mark) bool { return markField(m) == policyField }
	if v.wish != nil && o.restored(policyField) && !slices.ContainsFunc(v.wish.Marks, isPolicy) {
		v.marks = slices.DeleteFunc(v.marks, isPolicy)
	}
	v.use = s.useOf(v)
	v.causes = s.causes(v)
	chartKeeps := s.Settings.chartKeeps(o) && (v.listed || o.byTool(policyField) || o.Tagged())
	dataSpared := o.holdsData() && v.doc != nil && v.doc.Keep && !v.doc.Edit.Release
	v.root = len(v.marks)+len(v.causes) > 0 || dataSpared || s.Settings.chartHolds(o)
	const chartsKeep = PolicyKey + "=" + PolicyKeep
	switch {
	case len(v.marks) > 0:
		v.outcome, v.reason, v.source = keep, ReasonMarked, v.marks[0].String()
	case len(v.causes) > 0:
		v.outcome, v.reason, v.source = keep, v.causes[0].Reason, v.causes[0].Source
	case v.doc != nil && v.doc.Keep && !v.doc.Spared:
		v.outcome, v.reason, v.source = keep, ReasonChartList, chartsKeep
	case chartKeeps && len(o.Owners) > 0:
		v.outcome, v.reason, v.source = keep, ReasonChartOwned, chartsKeep
	case o.Tagged() && s.Head() != nil && s.Head().Content == nil && (v.wish == nil || len(v.wish.Marks) == 0):
		// The reason for the tag may stand in the record that cannot be read.
		v.outcome = unknown
	}
}

// kept is true for an object that this release answers for and keeps.
func (v *verdict) kept() bool { return v.outcome == keep && v.member }

// holds is true for an object that brings its dependencies along.
func (v *verdict) holds() bool { return v.root || v.carries || v.outcome == keep && len(v.holders) > 0 }

// againstChart is true if the object is released although its chart would spare it.
func (v *verdict) againstChart() bool {
	return v.outcome == release && v.doc != nil && (v.doc.Spared || v.doc.Keep)
}
