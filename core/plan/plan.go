// Package plan turns the verdicts on an app's objects into the writes that make them hold, and into a report.
// The controller, the commands and dry runs all share New.
package plan

import (
	"slices"
	"time"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// Plan is what to do for one app.
type Plan struct {
	// Actions are to be applied in order, up to the first that fails. It is safe to stop after any.
	Actions []Action
	// Report describes the snapshot, before the actions. It is nil if the app needs no Retention.
	Report *Report
	// Members are the objects of the newest revision that lead back to the app,
	// and the kept ones that it still answers for.
	Members []object.Ref
	// Unlisted are those of them that the newest revision does not account for.
	Unlisted []object.Ref
	// Registration is empty in audit mode.
	Registration Registration
	// Due is when the next countdown ends; zero if none is running.
	Due time.Time
	// Ignored is true if the settings exclude the app. Its Retention, if any, stays as it is.
	Ignored bool
}

// Action is one write: an object.Patch, a Remember, or an adapter's app.Write.
type Action interface {
	// Describe gives the reason and the message of the action's event; none if the reason is empty.
	Describe() (reason, message string)
	// Risky is true if the action could do harm when planned from a stale cache.
	// Such a plan is made again from fresh reads before it is applied.
	Risky() bool
}

// Risky reports whether one of the actions is.
func (p Plan) Risky() bool { return slices.ContainsFunc(p.Actions, Action.Risky) }

// planner holds what the steps of one plan share.
type planner struct {
	*decide.Decision
	tool ToolPlan
}

// New decides and plans. Where nobody asked for anything, the plan is empty.
func New(s *app.Snapshot) Plan {
	p := &planner{Decision: decide.New(s)}
	if p.ignored() {
		return Plan{Ignored: true}
	}
	if tool, ok := s.Detail.(ToolPlanner); ok {
		p.tool = tool.Plan(p.Decision)
	}
	plan := Plan{Report: p.report()}
	plan.Members, plan.Unlisted = p.members()
	if s.Settings.Audit {
		plan.Actions = p.remember(s.Memory(), plan.Report)
		return plan
	}
	plan.Due, plan.Registration = p.due(), p.registration()
	plan.Actions = slices.DeleteFunc(p.actions(plan.Report), func(action Action) bool {
		patch, ok := action.(object.Patch)
		return ok && s.Refused[patch.Object.Ref] != ""
	})
	return plan
}

// actions puts what protects first.
func (p *planner) actions(report *Report) []Action {
	spec := p.nextMemory()
	saves := p.takeSaves(&spec)
	remember := p.remember(spec, report, saves...)
	untagEarly, untagLate := p.untag()
	detach := p.detach()
	// The record of a save protects nothing, so no removal may wait for it. A command leaves it to the controller.
	var last []Action
	if len(remember) > 0 && len(detach) == 0 && p.changesOnlySaves(spec) {
		if p.InController {
			last = remember
		}
		remember = nil
	}
	middle := slices.Concat(p.tool.Seal, untagEarly, remember)
	if len(detach) > 0 {
		// A seal lets the parent go, and its garbage with it, so the detaching comes before that. And the owner
		// reference may be the last thing that leads to the parent, so the Retention is written first.
		middle = slices.Concat(untagEarly, remember, detach, p.tool.Seal)
	}
	return slices.Concat(AppendPatches(p.protect(), p.listUnfrozen()), middle, untagLate, p.tool.Finish, p.wakeUps(), last, p.expire())
}

func (p *planner) ignored() bool {
	if target := p.Content().Namespace; target != "" {
		return !p.Settings.CoversNamespace(target)
	}
	return !p.Settings.CoversNamespace(p.Key.Namespace) &&
		!slices.ContainsFunc(p.Verdicts, func(v *decide.Verdict) bool { return v.Own && v.Outcome != decide.Uncovered })
}

func (p *planner) members() (all, unlisted []object.Ref) {
	for _, v := range p.Verdicts {
		if !v.Own || !v.Listed && v.Outcome == decide.Leave && !v.KeptForItself {
			continue
		}
		if all = append(all, v.Ref); !v.Listed {
			unlisted = append(unlisted, v.Ref)
		}
	}
	return all, unlisted
}

func (p *planner) due() time.Time {
	ends := []time.Time{p.tool.Due}
	if until := p.Memory().KeepUntil; until != nil {
		ends = append(ends, until.Time)
	}
	for _, v := range p.Verdicts {
		ends = append(ends, p.Ends(v)...)
	}
	if ends = slices.DeleteFunc(ends, time.Time.IsZero); len(ends) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(ends, time.Time.Compare)
}

func (p *planner) wakeUps() (actions []Action) {
	for _, w := range p.Parent.WakeUps {
		patch := object.Patch{Object: w.Object, Purpose: object.PurposeWake, Manager: object.TagManager, Message: w.Message}
		patch.Set(object.Annotation(w.Key), w.Value)
		actions = append(actions, patch)
	}
	return actions
}

// AppendPatches adds those of the patches that change something.
func AppendPatches(actions []Action, patches ...object.Patch) []Action {
	for _, patch := range patches {
		if !patch.Empty() {
			actions = append(actions, patch)
		}
	}
	return actions
}
