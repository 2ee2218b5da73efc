// Package request carries out what a person asks for with `keeper keep`, `keeper unkeep` and
// `keeper adopt`. It runs the engine itself, so it needs no controller, and it
// is safe beside one, since every write names the version that it was planned from.
package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/guard"
)

const pollInterval = 200 * time.Millisecond

// Session is one command's work on a cluster.
type Session struct {
	Client cluster.Cluster
	DryRun bool
	// Warn is told of what the person should know, at once.
	Warn func(string)
	// Screen shows the progress of scans, if it is a terminal.
	Screen io.Writer

	guard   object.Guard
	inForce app.InForce
}

// Open learns whether the guard is on, and its settings.
func (s *Session) Open(ctx context.Context) (err error) {
	s.guard, err = guard.Try(ctx, s.Client.Live())
	if !s.guard.Installed && s.guard.Assumed != "" {
		s.Warn("This command takes Keeper's guard to be off, since " + s.guard.Assumed + ".")
	}
	// A command cannot change what the controller has compiled, and may be unable to read it. So it takes any object to be there.
	if s.guard.Enforced() && guard.MayHaveCompiled(ctx, s.Client) {
		s.inForce.Registered = func(types.UID) bool { return true }
	}
	return err
}

func (s *Session) engine(refs []object.Ref) *engine.Engine {
	return &engine.Engine{Cluster: s.Client, Settings: s.guard.Settings, InForce: s.inForce, Index: engine.Named(refs)}
}

// observe reads a release, and starts again if Helm or the controller writes meanwhile.
func observe(ctx context.Context, e *engine.Engine, key object.AppKey) (*app.Snapshot, error) {
	for {
		if snapshot, err := e.Observe(ctx, key); !errors.Is(err, app.ErrStale) {
			return snapshot, err
		}
	}
}

// patience says what passUntilDone waits for. Each value includes those before it.
type patience int

const (
	waitForNothing patience = iota
	// waitForRetention waits for the controller to write a Retention that this user may not.
	waitForRetention
	// waitForHelm waits for an install, an upgrade or a rollback to end.
	waitForHelm
)

const ifHelmWasKilled = "Keeper's controller, or this command run again, completes the change once Helm is done. If Helm was killed, helm rollback ends that state."

// converge runs passes until nothing is left to write and Helm is not at work.
func (s *Session) converge(ctx context.Context, job job) (*app.Snapshot, *plan.Report, error) {
	return s.passUntilDone(ctx, job, waitForHelm)
}

// pause waits before the next look, and reports whether there is time left for one.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pollInterval):
		return true
	}
}

func (s *Session) passUntilDone(ctx context.Context, job job, wait patience) (*app.Snapshot, *plan.Report, error) {
	e := s.engine(job.all())
	// A controller may have been told to seal late by a flag that a command cannot see.
	if r, _ := s.Client.Live().Retention(ctx, job.key); r != nil && r.Status.Sealing == v1alpha1.SealLate {
		e.Settings.Sealing = v1alpha1.SealLate
	}
	for pending := errors.New("the cluster has not answered in time"); ; {
		result, err := e.Pass(ctx, job.key)
		switch {
		case ctx.Err() != nil:
			return nil, nil, fmt.Errorf("gave up waiting for %s: %w", job.key.Title(), pending)
		case errors.Is(err, app.ErrStale), err == nil && result.Wrote:
			pending = errors.New("it keeps changing")
			continue
		case wait >= waitForRetention && errors.Is(err, engine.ErrRetentionForbidden):
			pending = fmt.Errorf("%w, and no controller has written it", err)
		case errors.Is(err, engine.ErrIncomplete):
			return result.Snapshot, result.Plan.Report, nil // the report says what that means for each object
		case err != nil:
			return nil, nil, err
		case wait >= waitForHelm && result.Snapshot.Busy():
			pending = fmt.Errorf("it is %s. %s", result.Snapshot.Head().Status, ifHelmWasKilled)
		default:
			return result.Snapshot, s.withOthersObjects(result, job.refs), nil
		}
		pause(ctx)
	}
}

// withOthersObjects adds to the report those of the objects that an app out of this user's sight answers for.
// A mark guards one at once. That it is free again shows only when the controller has taken its tag off.
func (s *Session) withOthersObjects(result engine.Result, refs []object.Ref) *plan.Report {
	report := result.Plan.Report
	for _, ref := range refs {
		seen := result.Snapshot.Objects[ref]
		if !seen.OwnedElsewhere || report.State(ref) != "" || !result.Snapshot.LeadsBack(seen.Object) || !s.guard.Settings.Guards(seen.Object) {
			continue
		}
		status := v1alpha1.ObjectStatus{ObjectReference: ref, State: v1alpha1.StateUnknown}
		if len(s.guard.Settings.Marks(seen.Object)) > 0 {
			status.State = v1alpha1.StateGuarded
		}
		report = cmp.Or(report, &plan.Report{})
		report.Objects = append(report.Objects, status)
	}
	return report
}

// write applies the patch that plan makes of the object, from fresh reads, until it does not conflict.
func (s *Session) write(ctx context.Context, ref object.Ref, plan func(*object.Object) (object.Patch, error)) (changed bool, err error) {
	return s.writeFrom(ctx, ref, nil, plan)
}

// writeFrom is write for an object that has just been read with many others. o is nil if it has not.
func (s *Session) writeFrom(ctx context.Context, ref object.Ref, o *object.Object, plan func(*object.Object) (object.Patch, error)) (changed bool, err error) {
	for ; ; o = nil {
		if o == nil {
			if o, err = s.find(ctx, ref); err != nil {
				return false, err
			}
		}
		patch, err := plan(o)
		if err != nil || patch.Empty() || s.DryRun {
			return !patch.Empty(), err
		}
		if _, err := s.Client.Patch(ctx, patch, o.ResourceVersion); err == nil {
			return true, nil
		} else if !errors.Is(err, app.ErrStale) {
			return false, fmt.Errorf("patch %s: %s", ref, phrase.Cause(err))
		}
	}
}
