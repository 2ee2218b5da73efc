package plan

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Report is an app's state, for its Retention and for the commands.
type Report struct {
	// Status is the tool's word for the app's state.
	Status   string
	Removing bool
	Revision int
	Tool     string
	Sealing  v1alpha1.Sealing
	// Objects are the app's own, and Dependencies those of others that it keeps.
	Objects, Dependencies []v1alpha1.ObjectStatus
	// Policies counts what each policy keeps.
	Policies []v1alpha1.PolicyTally
	// Overrides counts, by policy, the selected objects that say keeper.dev/keep: "false".
	Overrides map[string]int
	// Notices come most urgent first.
	Notices []app.Notice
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

// LastSaved is the latest time at which one of the objects was saved, or nil.
func (r *Report) LastSaved() (last *metav1.Time) {
	for _, o := range r.Objects {
		if o.Saved != nil && (last == nil || last.Before(&o.Saved.At)) {
			last = &o.Saved.At
		}
	}
	return last
}

// Add puts notices in their place.
func (r *Report) Add(notices ...app.Notice) {
	r.Notices = append(r.Notices, notices...)
	slices.SortStableFunc(r.Notices, func(a, b app.Notice) int { return cmp.Compare(b.Level, a.Level) })
}

// Keeps tells a kept object from one that is to go against its chart.
func Keeps(o v1alpha1.ObjectStatus) bool {
	return o.Reason != app.ReasonKeepFalse && o.Reason != app.ReasonDeleteCRDs && o.Reason != app.ReasonLeakCleared
}

// State returns the state of an object, or nothing if the report, which may be nil, does not list it.
func (r *Report) State(ref object.Ref) v1alpha1.State {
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
	r := &Report{Status: "gone", Removing: p.Removing(), Tool: p.Parent.Tool, Sealing: p.tool.Sealing}
	if head := p.Head(); head != nil {
		r.Status, r.Revision = head.Status, head.Number
	}
	if p.Unmanaged() {
		r = &Report{Status: "none"}
	}
	for _, v := range p.Verdicts {
		if status, ok := p.objectStatus(v); ok {
			r.Objects = append(r.Objects, status)
		} else if p.reportedAsDependency(v) {
			r.Dependencies = append(r.Dependencies, v1alpha1.ObjectStatus{ObjectReference: v.Ref, State: p.state(v), Reason: v.Reason, Source: v.Source})
		}
		if v.Own && v.Reason == app.ReasonKeepFalse && (v.Listed && !p.Gone() || p.Unmanaged()) {
			r.countOverrides(p.Selecting(v.Object))
		}
	}
	r.Policies = p.tallies()
	keepsSomething := len(r.Objects)+len(r.Dependencies) > 0 || len(p.Memory().Keep) > 0 && !p.Gone()
	r.Add(slices.Concat(p.provisionalNotices(), p.notices(keepsSomething), p.lapseNotices())...)
	if !keepsSomething && len(r.Notices)+len(r.Overrides) == 0 {
		return nil
	}
	return r
}

// reportedAsDependency is true for an object that is kept for this app's sake, and is not among its own.
func (p *planner) reportedAsDependency(v *decide.Verdict) bool {
	return v.Borrowed() || p.OnlyADependency(v) && v.Kept() && p.On(v.Dependents[0]).Own
}

func (r *Report) countOverrides(rules []app.Rule) {
	for _, rule := range rules {
		if rule.Reason != app.ReasonPolicy {
			continue
		}
		if r.Overrides == nil {
			r.Overrides = map[string]int{}
		}
		r.Overrides[rule.Source]++
	}
}

func (p *planner) objectStatus(v *decide.Verdict) (v1alpha1.ObjectStatus, bool) {
	status := v1alpha1.ObjectStatus{ObjectReference: v.Ref, Reason: v.Reason, Source: v.Source, Saved: p.recordedSave(v)}
	switch {
	case p.OnlyADependency(v):
		return status, false
	case v.Outcome == decide.Unknown && (v.Remembered != nil || v.Own):
		status.State, status.Reason = v1alpha1.StateUnknown, reasonObjectUnreadable
		return status, true
	case !v.Kept() && (!v.AgainstChart() || p.Gone()):
		return status, false
	}
	status.State, status.Note = p.state(v), phrase.OneLine(v.Object.Annotations[object.ReasonKey])
	for _, rule := range p.Rules {
		if status.Note == "" && v.HasCause(rule.Source) {
			status.Note = phrase.OneLine(rule.Note)
		}
	}
	if len(v.Dependents) == 0 {
		status.Until = p.Until(v)
	}
	return status, true
}

func (p *planner) state(v *decide.Verdict) v1alpha1.State {
	switch {
	case p.Settings.Audit:
		return v1alpha1.StateAudited
	case v.Outcome == decide.Unkeep && v.Entry.KeepRemoved:
		return v1alpha1.StateReleased
	case v.Outcome == decide.Unkeep, !v.Object.Tagged():
		return v1alpha1.StatePending
	case object.Unguardable(v.Ref) && !p.removalSkips(v):
		return v1alpha1.StateUnguarded
	case p.Unmanaged(), !v.Own:
		return v1alpha1.StateGuarded
	case p.LeftItsApp(v):
		return v1alpha1.StateOrphaned
	case p.removalSkips(v):
		return v1alpha1.StateSealed
	}
	return v1alpha1.StateGuarded
}

// removalSkips reports whether a removal of the installed app would skip the object.
func (p *planner) removalSkips(v *decide.Verdict) bool {
	return !p.Gone() && v.Entry != nil && v.Entry.Skipped()
}
