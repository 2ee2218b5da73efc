package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// free unmarks all objects first, since the keep of one may rest on another's, and then lets the engine follow up.
func (t *takeBack) free(ctx context.Context) (done []Outcome, err error) {
	outcomes := make([][]Outcome, len(t.jobs))
	var passing []core.Ref
	for i, job := range t.jobs {
		for _, ref := range job.refs {
			outcome, briefly, failed := t.unmark(ctx, job.key, ref)
			if err = errors.Join(err, failed); failed == nil {
				outcomes[i] = append(outcomes[i], outcome)
			}
			if briefly {
				passing = append(passing, ref)
			}
		}
	}
	if t.DryRun {
		return slices.Concat(outcomes...), err
	}
	var unfinished error
	for _, job := range t.jobs {
		if _, _, unfinished = t.converge(ctx, job); unfinished != nil {
			break
		}
	}
	if err = errors.Join(err, unfinished, t.reset(ctx, passing)); unfinished != nil {
		return nil, err
	}
	t.freeDependencies(ctx)
	for i, job := range t.jobs {
		verified, _, failed := t.verify(ctx, job, outcomes[i], t.isFree)
		done, err = append(done, verified...), errors.Join(err, failed)
	}
	for i, o := range done {
		done[i].Kept = !free(o.State)
	}
	return done, err
}

// unmark removes an object's marks. A keep that only the Retention remembers ends with a
// keeper.dev/keep: "false" that stands briefly, until the engine has seen it.
func (t *takeBack) unmark(ctx context.Context, key core.ReleaseKey, ref core.Ref) (outcome Outcome, briefly bool, err error) {
	standing, was := t.standings[ref], t.was[ref]
	if len(standing.Holders) > 0 {
		standing.Asking = cmp.Or(standing.Asking, "it holds "+standing.Holders[0].String())
	}
	outcome = newOutcome(key, ref, standing.Asking != "" && !t.named(ref), false)
	if outcome.Kept {
		outcome.KeptBecause = standing.Asking
	} else {
		outcome.Overruled = standing.Asking
	}
	guarded := was != nil && t.settings.Guards(was)
	if standing.Deleter != "" && guarded && !outcome.Kept {
		t.Warn(fmt.Sprintf("%s is still trying to delete %s, and will take it at once.", standing.Deleter, ref))
	}
	briefly = standing.Asking == "" && standing.Remembered
	outcome.Changed, err = t.write(ctx, ref, func(o *core.Object) (core.Patch, error) {
		return t.settings.UnmarkPatch(o, standing.Left, briefly || outcome.Overruled != ""), nil
	})
	outcome.Changed = outcome.Changed || guarded && !outcome.Kept
	return outcome, briefly, err
}

// reset runs also after a timeout or Ctrl-C, since a "false" that stays would overrule every later
// keep. It does not mind an object that a deleter has taken meanwhile.
func (t *takeBack) reset(ctx context.Context, refs []core.Ref) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	for _, ref := range refs {
		if _, failed := t.write(ctx, ref, func(o *core.Object) (core.Patch, error) { return core.ResetPatch(o), nil }); failed == nil {
			continue
		}
		if seen := cluster.LookAt(ctx, t.Client.Live(), ref); seen.Object != nil || seen.Unreadable != "" {
			err = errors.Join(err, fmt.Errorf("%s may still say %s=false; remove that annotation", ref, core.KeepKey))
		}
	}
	return err
}

// freeDependencies does what the controller would do a moment later, so it does not mind a refusal.
func (t *takeBack) freeDependencies(ctx context.Context) {
	var objects []*core.Object
	for _, seen := range t.Client.Live().Look(ctx, t.dependencies) {
		if seen.Object != nil && seen.Object.Dependent() {
			objects = append(objects, seen.Object)
		}
	}
	// A claim may be what holds a Namespace.
	slices.SortFunc(objects, func(a, b *core.Object) int {
		return cmp.Or(cmp.Compare(b.Ref.Namespace, a.Ref.Namespace), core.CompareRefs(a.Ref, b.Ref))
	})
	jobs, _ := t.sort(ctx, objects)
	for _, job := range jobs {
		_, _, _ = t.passUntilDone(ctx, job, false)
	}
}

func free(state v1alpha1.State) bool {
	return state == "" || state == v1alpha1.StateReleased || state == v1alpha1.StateAudited
}

func (t *takeBack) isFree(o Outcome, report *core.Report) error {
	if free(o.State) || !t.named(o.ObjectReference) {
		return nil
	}
	return fmt.Errorf("%s is unmarked but still kept.%s", o.ObjectReference, firstNotice(report))
}
