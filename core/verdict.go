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
	// ReasonMarked is the object's own mark.
	ReasonMarked = "Marked"
	// ReasonKeepFalse is keeper.dev/keep: "false".
	ReasonKeepFalse = "KeepFalse"
	// ReasonChartList is a keep that the chart renders inside a List, where uninstall does not look.
	ReasonChartList = "ChartList"
)

// verdict is the decision on one object of a release.
type verdict struct {
	ref    Ref
	object *Object
	// doc is the object's document in the newest record, or nil.
	doc *Document
	// listed is true if the newest record accounts for the object.
	listed bool
	// member is true if the object leads back to this release. Only then is it written to.
	member bool
	// wish is what the Retention remembers of this very object, or nil.
	wish *v1alpha1.Wish

	outcome        outcome
	reason, source string
	// marks are the object's marks, and wiped those of them that have to be put back.
	marks, wiped []Mark
}

// decide gives a verdict on each object of the snapshot, in order.
func decide(s *Snapshot) []verdict {
	docs := map[Ref]*Document{}
	for i, doc := range s.content().Documents {
		docs[doc.Ref] = &s.content().Documents[i]
	}
	wishes := map[Ref]*v1alpha1.Wish{}
	for _, wish := range s.memory().Wishes {
		wishes[wish.ObjectReference] = &wish
	}
	var verdicts []verdict
	for _, ref := range slices.SortedFunc(maps.Keys(s.Sightings), CompareRefs) {
		v := verdict{ref: ref, object: s.Sightings[ref].Object, doc: docs[ref], wish: wishes[ref]}
		v.decide(s)
		verdicts = append(verdicts, v)
	}
	return verdicts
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
	if v.wish != nil && v.wish.UID != o.UID {
		v.wish = nil
	}
	v.listed = v.doc != nil || slices.Contains(s.content().Hooks.Claims, v.ref)
	v.member = s.LeadsBack(o) && (v.listed || !seen.Elsewhere)
	switch {
	case !s.Settings.Covers(o):
		v.outcome = uncovered
	case v.member:
		v.applyRules(s)
	case s.Settings.Guards(o):
		// Sealing touches only the record, so a kept object is sealed wherever it is listed.
		v.outcome = keep
	}
}

// applyRules applies the rules to an object of the release. The first that fits decides.
func (v *verdict) applyRules(s *Snapshot) {
	v.wiped = s.Settings.wiped(v.object, v.wish)
	v.marks = append(s.Settings.Marks(v.object), v.wiped...)
	switch {
	case v.object.Released():
		v.outcome, v.reason, v.source = release, ReasonKeepFalse, KeepKey+"=false"
	case len(v.marks) > 0:
		v.outcome, v.reason, v.source = keep, ReasonMarked, v.marks[0].String()
	case v.doc != nil && v.doc.Keep && !v.doc.Spared:
		v.outcome, v.reason, v.source = keep, ReasonChartList, PolicyKey+"="+PolicyKeep
	case v.object.Tagged() && s.Head() != nil && s.Head().Content == nil && (v.wish == nil || len(v.wish.Marks) == 0):
		// The reason for the tag may stand in the record that cannot be read.
		v.outcome = unknown
	}
}

// wiped lists the remembered marks that a forced replacement took. The tag tells:
// a person who removes a mark leaves the tag, and a replacement takes both.
func (s Settings) wiped(o *Object, wish *v1alpha1.Wish) []Mark {
	if wish == nil {
		return nil
	}
	var lost []Mark
	for _, m := range s.Markers() {
		tagLeft := o.Tagged()
		if m.Label {
			tagLeft = o.has(field{key: TagLabel, label: true})
		}
		i := slices.IndexFunc(wish.Marks, func(mark Mark) bool { return markField(mark) == m.field() })
		if tagLeft || i < 0 || m.match(o.get(m.field())) != "" {
			continue
		}
		// Only a value of the table is ever written, whatever the Retention says.
		if value := m.match(wish.Marks[i].Value); value != "" {
			lost = append(lost, Mark{Key: m.Key, Value: value, Label: m.Label})
		}
	}
	return lost
}

// kept is true for an object that this release answers for and keeps.
func (v verdict) kept() bool { return v.outcome == keep && v.member }

// againstChart is true if the object is released although its chart would spare it.
func (v verdict) againstChart() bool {
	return v.outcome == release && v.doc != nil && (v.doc.Spared || v.doc.Keep)
}
