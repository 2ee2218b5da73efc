package core

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// Report is a release's state, for its Retention and for the commands.
type Report struct {
	Release  string
	Revision int
	Tool     string
	Sealing  v1alpha1.Sealing
	// Objects are the release's own, and Dependencies those of others that it keeps.
	Objects, Dependencies []v1alpha1.ObjectStatus
	// Overrides counts, by policy, the selected objects that say keeper.dev/keep: "false".
	Overrides map[string]int
	// Notices come most urgent first.
	Notices []Notice
}

// Kept counts the kept objects.
func (r *Report) Kept() int {
	n := 0
	for _, o := range r.Objects {
		if Keeps(o) {
			n++
		}
	}
	return n
}

// Keeps tells a kept object from one that is released against its chart.
func Keeps(o v1alpha1.ObjectStatus) bool {
	return o.Reason != ReasonKeepFalse && o.Reason != ReasonDeleteCRDs && o.Reason != reasonLeakCleared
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
		} else if v.needed() || p.unrecorded(v) && v.kept() && p.byRef[v.holders[0]].member {
			r.Dependencies = append(r.Dependencies, v1alpha1.ObjectStatus{ObjectReference: v.ref, State: p.state(v), Reason: v.reason, Source: v.source})
		}
		if v.member && v.reason == ReasonKeepFalse && v.listed && !p.gone() {
			r.countOverrides(p.selecting(v.object))
		}
	}
	asked := len(r.Objects)+len(r.Dependencies) > 0 || len(p.Memory().Keep) > 0 && !p.gone()
	r.Notices = slices.Concat(p.provisionalNotices(), p.notices(asked), p.lapseNotices())
	slices.SortStableFunc(r.Notices, func(a, b Notice) int { return cmp.Compare(b.Level, a.Level) })
	if !asked && len(r.Notices)+len(r.Overrides) == 0 {
		return nil
	}
	return r
}

func (r *Report) countOverrides(rules []Rule) {
	for _, rule := range rules {
		if rule.Reason != ReasonPolicy {
			continue
		}
		if r.Overrides == nil {
			r.Overrides = map[string]int{}
		}
		r.Overrides[rule.Source]++
	}
}

func (p *planner) objectStatus(v *verdict) (v1alpha1.ObjectStatus, bool) {
	status := v1alpha1.ObjectStatus{ObjectReference: v.ref, Reason: v.reason, Source: v.source}
	switch {
	case p.unrecorded(v):
		return status, false
	case v.outcome == unknown && (v.wish != nil || v.member):
		status.State, status.Reason = v1alpha1.StateUnknown, reasonObjectUnreadable
		return status, true
	case !v.kept() && (!v.againstChart() || p.gone()):
		return status, false
	}
	status.State, status.Note = p.state(v), OneLine(v.object.Annotations[reasonKey])
	for _, rule := range p.Rules {
		if status.Note == "" && hasSource(v.causes, rule.Source) {
			status.Note = OneLine(rule.note)
		}
	}
	if len(v.marks)+len(v.holders) == 0 {
		status.Until = p.until(v)
	}
	return status, true
}

// until is when the last of the object's causes ends, or nil if one does not.
func (p *planner) until(v *verdict) *metav1.Time {
	var last *metav1.Time
	for _, cause := range v.causes {
		end := p.endOf(v, cause)
		if end.IsZero() {
			return nil
		}
		if last == nil || end.After(last.Time) {
			last = &metav1.Time{Time: end.Truncate(time.Second)}
		}
	}
	return last
}

func (p *planner) state(v *verdict) v1alpha1.State {
	switch {
	case p.Settings.Audit:
		return v1alpha1.StateAudited
	case v.outcome == release && v.doc.Edit.Release:
		return v1alpha1.StateReleased
	case v.outcome == release, !v.object.Tagged():
		return v1alpha1.StatePending
	case Unguardable(v.ref) && !p.skips(v):
		return v1alpha1.StateUnguarded
	case p.Key.Name == NoRelease, !v.member:
		return v1alpha1.StateGuarded
	case p.gone(), !v.listed && p.Head().Content != nil:
		return v1alpha1.StateOrphaned
	case p.skips(v):
		return v1alpha1.StateSealed
	}
	return v1alpha1.StateGuarded
}

// skips reports whether an uninstall of the installed release would skip the object.
func (p *planner) skips(v *verdict) bool { return !p.gone() && v.doc != nil && v.doc.Skipped() }
