package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/cluster"
)

var (
	// ErrIncomplete means that a pass has done all but some writes that were refused. Its report tells of them.
	ErrIncomplete = errors.New("a write is refused")
	// ErrRetentionForbidden means that the rest of a plan has to wait for someone who may write Retentions.
	ErrRetentionForbidden = errors.New("writing its Retention is forbidden")
)

// errRefused means that the plan has to be made again, without a write that failed.
var errRefused = errors.New("plan again")

// refusals has the writes that failed in this pass, by object.
type refusals map[object.Ref]error

// note tells the planner of the refusals.
func (r refusals) note(s *app.Snapshot) {
	s.Refused = make(map[object.Ref]string, len(r))
	for ref, err := range r {
		s.Refused[ref] = phrase.Cause(err)
	}
}

func (r refusals) err() error {
	if len(r) == 0 {
		return nil
	}
	ref := slices.MinFunc(slices.Collect(maps.Keys(r)), object.CompareRefs)
	// The API server's own words can quote the object, which may be a Secret.
	return fmt.Errorf("%w: %s: %s", ErrIncomplete, ref, phrase.Cause(r[ref]))
}

// application is one run through a plan's actions.
type application struct {
	*Engine
	snapshot *app.Snapshot
	refused  refusals
	// done are the actions that took effect, and retention is the Retention after them.
	done      []plan.Action
	retention *v1alpha1.Retention
	// versions has the resource version of each object that has been patched.
	versions map[object.Ref]string
}

func (a *application) apply(ctx context.Context, actions []plan.Action) error {
	a.retention, a.versions = a.snapshot.Retention, map[object.Ref]string{}
	known := len(a.refused)
	for _, action := range actions {
		// After a refusal, go on with the patches of other objects. Stop at the list of unfrozen Secrets and at any other write: they rely on those patches.
		if patch, isPatch := action.(object.Patch); (!isPatch || patch.Purpose == object.PurposeListUnfrozen) && len(a.refused) > known {
			break
		}
		switch err := a.applyOne(ctx, action); {
		case err == nil:
			a.done = append(a.done, action)
		case !errors.Is(err, errRefused) && !errors.Is(err, cluster.ErrNoPlace):
			return err
		}
	}
	if len(a.refused) > known {
		return errRefused
	}
	a.Patience.forgive(a.snapshot, a.done)
	return nil
}

func (a *application) applyOne(ctx context.Context, action plan.Action) error {
	switch action := action.(type) {
	case object.Patch:
		return a.patch(ctx, action)
	case plan.Remember:
		next, err := a.Cluster.Remember(ctx, a.snapshot.Key, a.retention, action.Spec)
		if err == nil {
			a.retention = next
		} else if apierrors.IsForbidden(err) {
			return ErrRetentionForbidden
		}
		return app.InStep(err, "write Retention %s", a.snapshot.Key)
	case app.Write:
		err := action.Apply(ctx, a.Cluster)
		if refusal, ok := errors.AsType[*app.RefusedError](err); ok {
			a.refused[refusal.Object] = refusal
			return errRefused
		}
		return err
	}
	return fmt.Errorf("unknown action %T", action)
}

func (a *application) patch(ctx context.Context, patch object.Patch) error {
	ref := patch.Object.Ref
	if a.refused[ref] != nil {
		return errRefused
	}
	if a.Patience.spent(a.snapshot, patch) {
		a.refused[ref] = errContested
		return errRefused
	}
	version, err := a.Cluster.Patch(ctx, patch, cmp.Or(a.versions[ref], patch.Object.ResourceVersion))
	if err == nil {
		a.Patience.spend(a.snapshot, patch)
	}
	if err != nil && !errors.Is(err, app.ErrStale) && ctx.Err() == nil {
		a.refused[ref] = err
		return errRefused
	}
	a.versions[ref] = version
	return app.InStep(err, "patch %s", ref)
}
