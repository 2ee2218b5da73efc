// Package engine runs one pass over one app: observe, plan, apply, report.
// The controller and the commands share it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/cluster"
)

// Engine is the setting of a pass.
type Engine struct {
	// Cluster is a *cluster.Cache in the controller. A plan that could do harm is then made again from fresh reads.
	Cluster  cluster.Cluster
	Settings object.Settings
	// GuardProblem says why the guard is known not to be enforced.
	GuardProblem string
	InForce      app.InForce
	Index        Index
	// Thorough also traces the claims that nothing keeps back to the app.
	Thorough bool
	// OnlyLooks is for a caller of Observe who writes nothing. Old revisions then stay unread, unless a verdict depends on them.
	OnlyLooks bool
	// Patience is nil in a command.
	Patience *Patience
	// Reporter is nil in a command, which leaves status and events to the controller.
	Reporter Reporter
	// Planned, if set, is told of each plan before that is applied, which can take long.
	Planned func(Result)
	// Register is nil in a command.
	Register Register
}

// Register is the API server's list of kept objects.
type Register interface {
	// Enter asks for an app's part of it to be so. The app gets a pass when the answer would differ.
	// While it is pending, nothing is to be said of the app. The notices tell why some objects are missing from it.
	Enter(key object.AppKey, r plan.Registration) (pending bool, notices []app.Notice)
}

// Index knows what one app's records do not tell.
type Index interface {
	// Unlisted lists objects that may be the app's although nothing lists them.
	Unlisted(key object.AppKey, hasRecords bool) []object.Ref
	// Follow is told of objects before they are read for the app.
	Follow(key object.AppKey, refs []object.Ref)
	// OwnedElsewhere reports whether another app answers for the object.
	OwnedElsewhere(key object.AppKey, o *object.Object) bool
}

// Named is the Index of a command: it knows only the objects that the user has named.
type Named []object.Ref

// Unlisted implements Index.
func (n Named) Unlisted(object.AppKey, bool) []object.Ref { return slices.Clone(n) }

// Follow implements Index.
func (Named) Follow(object.AppKey, []object.Ref) {}

// OwnedElsewhere implements Index. It knows only what a tag says of an app that nothing else on the object has to name.
func (Named) OwnedElsewhere(key object.AppKey, o *object.Object) bool {
	keptIn, ok := o.KeptIn()
	return ok && keptIn != key && !keptIn.IsRelease()
}

// Result is what a pass saw and did.
type Result struct {
	Snapshot *app.Snapshot
	Plan     plan.Plan
	// Followed has all that the pass read.
	Followed []object.Ref
	// Unread is why a fresh read has failed, so that the plan may have left something out.
	Unread error
	// Wrote is true if an action was applied, so that the snapshot is out of date.
	Wrote bool
	// Pending is true if the Retention's status has to wait for the register.
	Pending bool
}

// Pass does what is due for one app. It is safe to stop after any write. An
// error that wraps app.ErrStale only asks for another pass.
func (e *Engine) Pass(ctx context.Context, key object.AppKey) (Result, error) {
	// What cannot be written must not hold up the rest, so the plan is made again without it.
	refused := refusals{}
	var result Result
	for view := e.firstView(); ; {
		next, err := e.plan(ctx, view, key, refused)
		if err != nil {
			return result, app.InStep(err, "observe %s", key.Title())
		}
		next.Wrote = result.Wrote
		result = next
		if result.Plan.Ignored {
			e.register(&result)
			return result, e.settleIgnored(ctx, result.Snapshot)
		}
		if e.Planned != nil {
			e.Planned(result)
		}
		run := application{Engine: e, snapshot: result.Snapshot, refused: refused}
		err = run.apply(ctx, result.Plan.Actions)
		result.Wrote = result.Wrote || len(run.done) > 0
		e.announce(ctx, result.Snapshot, run.retention, run.done)
		switch {
		case errors.Is(err, errRefused), err == nil && len(refused) > 0 && len(run.done) > 0:
			view = e.Cluster.Live()
			continue
		case err != nil:
			return result, fmt.Errorf("%s: %w", key.Title(), err)
		case len(run.done) > 0:
			return result, nil
		}
		if e.register(&result); result.Pending {
			return result, nil
		}
		return result, cmp.Or(e.settle(ctx, result), refused.err())
	}
}

// register comes before the status, so that a Retention which is Ready has its objects there.
func (e *Engine) register(result *Result) {
	if e.Register == nil {
		return
	}
	var notices []app.Notice
	if result.Pending, notices = e.Register.Enter(result.Snapshot.Key, result.Plan.Registration); result.Plan.Report != nil {
		result.Plan.Report.Add(notices...)
	}
}

// firstView is where a pass begins. A Live remembers what has failed, so each pass gets a new one.
func (e *Engine) firstView() cluster.Cluster {
	if live, ok := e.Cluster.(*cluster.Live); ok {
		return live.Live()
	}
	return e.Cluster
}

// plan observes and plans. A plan that could do harm is never taken from a cache:
// it is made again, and cached is then what the cache could not read.
func (e *Engine) plan(ctx context.Context, view cluster.Cluster, key object.AppKey, refused refusals, cached ...app.Unread) (Result, error) {
	seen, err := e.observe(ctx, view, key)
	if err != nil {
		return Result{}, err
	}
	refused.note(seen.Snapshot)
	seen.unwatched(cached)
	result := Result{Snapshot: seen.Snapshot, Plan: plan.New(seen.Snapshot), Followed: seen.followed}
	if live, ok := view.(*cluster.Live); ok {
		result.Unread = live.Failure()
	} else if result.Plan.Risky() {
		return e.plan(ctx, e.Cluster.Live(), key, refused, seen.Unread...)
	}
	return result, nil
}
