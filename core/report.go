package core

import (
	"cmp"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// Report is a release's state, for its Retention and for the commands.
type Report struct {
	Release  string
	Revision int
	Tool     string
	Sealing  v1alpha1.Sealing
	Objects  []v1alpha1.ObjectStatus
	// Notices come most urgent first.
	Notices []Notice
}

// Kept counts the kept objects.
func (r *Report) Kept() int {
	n := 0
	for _, o := range r.Objects {
		if o.Reason != ReasonKeepFalse {
			n++
		}
	}
	return n
}

// State returns the state of an object, or nothing if the report, which may be nil, does not list it.
func (r *Report) State(ref Ref) v1alpha1.State {
	if r != nil {
		for _, o := range r.Objects {
			if o.ObjectReference == ref {
				return o.State
			}
		}
	}
	return ""
}

func (p *planner) report() *Report {
	r := &Report{Release: p.status(), Tool: p.Parent.Tool, Sealing: v1alpha1.SealEarly}
	if p.sealing.late {
		r.Sealing = v1alpha1.SealLate
	}
	if head := p.Head(); head != nil {
		r.Revision = head.Revision
	}
	if p.Key.Name == NoRelease {
		r = &Report{Release: "none"}
	}
	for _, v := range p.verdicts {
		if status, ok := p.objectStatus(v); ok {
			r.Objects = append(r.Objects, status)
		}
	}
	r.Notices = p.notices(len(r.Objects) > 0)
	slices.SortStableFunc(r.Notices, func(a, b Notice) int { return cmp.Compare(b.Level, a.Level) })
	if len(r.Objects)+len(r.Notices) == 0 {
		return nil
	}
	return r
}

func (p *planner) objectStatus(v verdict) (v1alpha1.ObjectStatus, bool) {
	status := v1alpha1.ObjectStatus{ObjectReference: v.ref, Reason: v.reason, Source: v.source}
	switch {
	case v.outcome == unknown && (v.wish != nil || v.member):
		status.State, status.Reason = v1alpha1.StateUnknown, reasonObjectUnreadable
		return status, true
	case !v.kept() && (!v.againstChart() || p.gone()):
		return status, false
	}
	status.State, status.Note = p.state(v), OneLine(v.object.Annotations[ReasonKey])
	return status, true
}

func (p *planner) state(v verdict) v1alpha1.State {
	switch {
	case p.Settings.Audit:
		return v1alpha1.StateAudited
	case v.outcome == release && v.doc.Edit.Release:
		return v1alpha1.StateReleased
	case v.outcome == release, !v.object.Tagged():
		return v1alpha1.StatePending
	case p.Key.Name == NoRelease:
		return v1alpha1.StateGuarded
	case p.gone(), !v.listed && p.Head().Content != nil:
		return v1alpha1.StateOrphaned
	case v.doc != nil && spared(*v.doc):
		return v1alpha1.StateSealed
	}
	return v1alpha1.StateGuarded
}
