package core

import (
	"slices"
	"time"
)

// Plan is what to do for one release.
type Plan struct {
	// Actions are to be applied in order, up to the first that fails. It is safe to stop after any.
	Actions []Action
	// Report describes the snapshot, before the actions. It is nil if the release needs no Retention.
	Report *Report
	// Members are the objects of the newest record that lead back to the release,
	// and the kept ones that it still answers for.
	Members []Ref
	// Due is when the next countdown ends; zero if none is running.
	Due time.Time
	// Ignored is true if the settings exclude the release. Its Retention, if any, stays as it is.
	Ignored bool
}

// Risky reports whether an action could do harm if the snapshot is stale.
func (p Plan) Risky() bool { return slices.ContainsFunc(p.Actions, Action.risky) }

// planner holds what the steps of one plan share.
type planner struct {
	*judge
	sealing sealing
	removal removal
}

// NewPlan decides and plans. Where nobody asked for anything, the plan is empty.
func NewPlan(s *Snapshot) Plan {
	p := &planner{judge: decide(s)}
	if p.ignored() {
		return Plan{Ignored: true}
	}
	p.sealing = p.chooseSealing()
	p.removal = p.assessRemoval()

	plan := Plan{Report: p.report(), Members: p.members(), Due: p.due()}
	if s.Settings.Audit {
		plan.Actions, plan.Due = p.remember(s.Memory(), plan.Report), time.Time{}
		return plan
	}
	plan.Actions = slices.DeleteFunc(p.actions(plan.Report), func(action Action) bool {
		patch, ok := action.(Patch)
		return ok && s.Sightings[patch.Object.Ref].Unwritable != ""
	})
	return plan
}

// actions puts what protects first.
func (p *planner) actions(report *Report) []Action {
	remember := p.remember(p.nextMemory(), report)
	before, after := p.takeBack()
	// Detaching precedes sealing, which lets the parent go.
	detach, seal := p.detach(), slices.Concat(p.sealCopy(), p.editRecords())
	middle := slices.Concat(seal, before, remember)
	if len(detach) > 0 {
		// The owner reference may be the last thing that leads to the parent.
		middle = slices.Concat(before, remember, detach, seal)
	}
	return slices.Concat(p.protect(), middle, after, p.finish(), p.wakeUp())
}

func (p *planner) ignored() bool {
	if target := p.Content().Namespace; target != "" {
		return !p.Settings.CoversNamespace(target)
	}
	return !p.Settings.CoversNamespace(p.Key.Namespace) &&
		!slices.ContainsFunc(p.verdicts, func(v *verdict) bool { return v.member && v.outcome != uncovered })
}

func (p *planner) members() []Ref {
	var refs []Ref
	for _, v := range p.verdicts {
		if v.member && (v.listed || v.outcome != leave || v.root) {
			refs = append(refs, v.ref)
		}
	}
	return refs
}

func (p *planner) due() time.Time {
	due := p.sealDue()
	if p.awaitsDeletion() {
		due = p.Parent.Uninstall.WaitsUntil
	}
	for _, v := range p.verdicts {
		for _, cause := range v.causes {
			if end := p.endOf(v, cause); !end.IsZero() && (due.IsZero() || end.Before(due)) {
				due = end
			}
		}
	}
	return due
}
