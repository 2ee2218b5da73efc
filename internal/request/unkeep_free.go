package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// free unmarks all objects first, since the keep of one may rest on another's, and then lets the engine follow up.
// No write is undone by a later one, so an interruption leaves at most a keep behind.
func (t *unkeeping) free(ctx context.Context) (done []Outcome, err error) {
	outcomes := make([][]Outcome, len(t.jobs))
	for i, job := range t.jobs {
		seen := t.Client.Live().Look(ctx, job.refs)
		for _, ref := range job.refs {
			outcome, failed := t.unmark(ctx, job.key, ref, seen[ref].Object)
			if ctx.Err() != nil {
				return nil, fmt.Errorf("stopped before %s was freed: %w. The same command does the rest", ref, ctx.Err())
			}
			if err = errors.Join(err, failed); failed == nil {
				outcomes[i] = append(outcomes[i], outcome)
			}
		}
	}
	if t.DryRun {
		return slices.Concat(outcomes...), err
	}
	for _, job := range t.jobs {
		if _, _, failed := t.passUntilDone(ctx, job, waitForRetention); failed != nil {
			return nil, errors.Join(err, failed)
		}
	}
	t.freeDependencies(ctx)
	for i, job := range t.jobs {
		verified, failed := t.verifyFree(ctx, job, outcomes[i])
		done, err = append(done, verified...), errors.Join(err, failed)
	}
	return done, err
}

// unmark removes an object's marks, and has the engine forget a keep that only the Retention remembers. now is nil if the object has yet to be read.
func (t *unkeeping) unmark(ctx context.Context, key object.AppKey, ref object.Ref, now *object.Object) (outcome Outcome, err error) {
	standing, was := t.standings[ref], t.was[ref]
	outcome = newOutcome(key, ref, !t.freed(ref), false)
	if outcome.Kept {
		outcome.KeptBecause = stillKeeps(standing)
	} else {
		outcome.Overruled = stillKeeps(standing)
		outcome.Leftover = standing.Forgotten
	}
	kept := was != nil && (t.guard.Settings.Guards(was) || t.guard.Settings.KeepsDependencies(was))
	var patch object.Patch
	outcome.Changed, err = t.writeFrom(ctx, ref, now, func(o *object.Object) (object.Patch, error) {
		patch = t.guard.Settings.UnmarkPatch(o, standing.LeftItsApp, outcome.Overruled != "")
		return patch, nil
	})
	switch outcome.Changed = outcome.Changed || kept && !outcome.Kept; {
	case err != nil:
		return outcome, err
	case outcome.Overruled != "":
		outcome.OverruledBy = patch.OverruledBy()
		return outcome, nil
	}
	outcome.MarkedAgainBy = t.warnOfComebacks(patch, standing.LeftItsApp)
	if !patch.Empty() || patch.Object != now {
		now = nil // it is out of date
	}
	if standing.Remembered {
		_, err = t.writeFrom(ctx, ref, now, func(o *object.Object) (object.Patch, error) {
			if !o.Tagged() {
				return object.Patch{}, nil // the controller was faster
			}
			return object.ForgetPatch(o), nil
		})
	}
	return outcome, err
}

// stillKeeps says what keeps an object once its marks are gone.
func stillKeeps(standing decide.Standing) string {
	if len(standing.Dependents) > 0 {
		return cmp.Or(standing.Asking, "it is "+app.NeededBy(standing.Dependents[0]))
	}
	return standing.Asking
}

// warnOfComebacks returns the first program that is known to undo the patch, if any.
func (t *unkeeping) warnOfComebacks(patch object.Patch, left bool) (writer string) {
	for _, back := range patch.Comebacks(left) {
		when := "will put it back if it applies the object again"
		if back.Certain {
			when, writer = "will put it back with its next apply", cmp.Or(writer, back.Writer)
		}
		t.Warn(fmt.Sprintf("%s has %s from %s, which %s. To end the keep for good, remove that in Git, or wherever else it is written.",
			patch.Object.Ref, back.Key, back.Writer, when))
	}
	return writer
}

// verifyFree returns the outcomes that came true. It waits for the controller to decide what this user cannot read enough for.
func (t *unkeeping) verifyFree(ctx context.Context, job job, outcomes []Outcome) ([]Outcome, error) {
	var (
		snapshot *app.Snapshot
		report   *plan.Report
		err      error
	)
	for {
		if snapshot, report, err = t.passUntilDone(ctx, job, waitForRetention); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(outcomes, func(o Outcome) bool { return !o.Kept && report.State(o.ObjectReference) == v1alpha1.StateUnknown })
		if i < 0 {
			break
		}
		if !t.guard.Enforced() || !pause(ctx) {
			return nil, fmt.Errorf("%s is unmarked, but stays kept until Keeper's controller has read what may depend on it.%s", outcomes[i].ObjectReference, firstNotice(report))
		}
	}
	done, err := t.judge(outcomes, report, func(o Outcome, report *plan.Report) error {
		if isFree(o.State) || !t.named(o.ObjectReference) || snapshot.Busy() && o.Overruled != "" {
			return nil
		}
		return fmt.Errorf("%s is unmarked but still kept.%s", o.ObjectReference, firstNotice(report))
	})
	var skipped []object.Ref
	for i, o := range done {
		done[i].Kept = o.Kept || o.Overruled == "" && !isFree(o.State)
		if now := snapshot.Objects[o.ObjectReference].Object; now != nil && !done[i].Kept {
			_, done[i].Leftover = now.LeftBy()
		}
		if !done[i].Kept && slices.ContainsFunc(snapshot.Content().Entries, func(doc app.Entry) bool { return doc.Ref == o.ObjectReference && doc.Skipped() }) {
			skipped = append(skipped, o.ObjectReference)
		}
	}
	if len(skipped) > 0 && snapshot.Busy() {
		t.Warn(fmt.Sprintf("Release %s is %s, so its record cannot be edited, and an uninstall still skips %s. kubectl can delete that. %s",
			job.key, snapshot.Head().Status, inOrder(skipped), ifHelmWasKilled))
	}
	return done, err
}

func isFree(state v1alpha1.State) bool {
	return state == "" || state == v1alpha1.StateReleased || state == v1alpha1.StateAudited
}
