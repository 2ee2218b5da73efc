package core

import "slices"

// Plan is what to do for one release.
type Plan struct {
	// Actions are to be applied in order, up to the first that fails. It is safe to stop after any.
	Actions []Action
	// Report describes the snapshot, before the actions. It is nil if the release needs no Retention.
	Report *Report
	// Members are the objects of the newest record that lead back to the release,
	// and the kept ones that it still answers for.
	Members []Ref
	// Ignored is true if the settings exclude the release. Its Retention, if any, stays as it is.
	Ignored bool
}

// Risky reports whether any action is.
func (p Plan) Risky() bool { return slices.ContainsFunc(p.Actions, Action.Risky) }

// planner holds what the steps of one plan share.
type planner struct {
	*Snapshot
	verdicts []verdict
	byRef    map[Ref]*verdict
	sealing  sealing
	removal  removal
}

// NewPlan decides and plans. Where nobody asked for anything, the plan is empty.
func NewPlan(s *Snapshot) Plan {
	p := &planner{Snapshot: s, verdicts: decide(s), byRef: map[Ref]*verdict{}}
	for i := range p.verdicts {
		p.byRef[p.verdicts[i].ref] = &p.verdicts[i]
	}
	if p.ignored() {
		return Plan{Ignored: true}
	}
	p.sealing = p.chooseSealing()
	p.removal = p.assessRemoval()

	plan := Plan{Report: p.report(), Members: p.members()}
	if s.Settings.Audit {
		plan.Actions = p.remember(s.memory(), plan.Report)
		return plan
	}
	// What protects comes first. A wish is stored after its tag and forgotten before
	// the tag goes, because a wish without a tag reads as a forced replacement.
	plan.Actions = slices.Concat(
		p.protect(),
		p.editRecords(),
		p.remember(p.nextMemory(), plan.Report),
		p.takeBack(),
		p.finish(),
	)
	plan.Actions = slices.DeleteFunc(plan.Actions, func(action Action) bool {
		patch, ok := action.(Patch)
		return ok && s.Sightings[patch.Object.Ref].Unwritable != ""
	})
	return plan
}

func (p *planner) ignored() bool {
	if target := p.content().Namespace; target != "" {
		return !p.Settings.CoversNamespace(target)
	}
	return !p.Settings.CoversNamespace(p.Key.Namespace) &&
		!slices.ContainsFunc(p.verdicts, func(v verdict) bool { return v.member && v.outcome != uncovered })
}

func (p *planner) members() []Ref {
	var refs []Ref
	for _, v := range p.verdicts {
		if v.member && (v.listed || v.outcome != leave) {
			refs = append(refs, v.ref)
		}
	}
	return refs
}
