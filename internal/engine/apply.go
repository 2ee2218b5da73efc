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
	"keeper.dev/keeper/core"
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
type refusals map[core.Ref]error

// note tells the planner of the refusals.
func (r refusals) note(s *core.Snapshot) {
	for i, record := range s.Records {
		s.Records[i].Uneditable = core.Cause(r[record.Object.Ref])
	}
	for ref, err := range r {
		if sighting, ok := s.Sightings[ref]; ok {
			sighting.Unwritable = core.Cause(err)
			s.Sightings[ref] = sighting
		}
	}
}

func (r refusals) err() error {
	if len(r) == 0 {
		return nil
	}
	ref := slices.MinFunc(slices.Collect(maps.Keys(r)), core.CompareRefs)
	// The API server's own words can quote the object, which may be a Secret.
	return fmt.Errorf("%w: %s: %s", ErrIncomplete, ref, core.Cause(r[ref]))
}

// application is one run through a plan's actions.
type application struct {
	*Engine
	snapshot *core.Snapshot
	refused  refusals
	// done are the actions that took effect, and retention is the Retention after them.
	done      []core.Action
	retention *v1alpha1.Retention
	// versions has the resource version of each object that has been patched.
	versions map[core.Ref]string
}

func (a *application) apply(ctx context.Context, actions []core.Action) error {
	a.retention, a.versions = a.snapshot.Retention, map[core.Ref]string{}
	known := len(a.refused)
	for _, action := range actions {
		// Patches of different objects do not depend on each other; all else depends on them.
		if _, isPatch := action.(core.Patch); !isPatch && len(a.refused) > known {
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
	return nil
}

func (a *application) applyOne(ctx context.Context, action core.Action) error {
	switch action := action.(type) {
	case core.Patch:
		return a.patch(ctx, action)
	case core.EditRecord:
		return a.edited(action.Record.Ref, a.Client.EditRecord(ctx, action))
	case core.MarkUninstalled:
		return a.edited(action.Record.Ref, a.Client.MarkUninstalled(ctx, action.Record))
	case core.EditCopy:
		return wrap(a.Client.EditCopy(ctx, action), "edit the manifest in the status of %s", action.Object.Ref)
	case core.Remember:
		next, err := a.Client.Remember(ctx, a.snapshot.Key, a.retention, action.Spec)
		if err == nil {
			a.retention = next
		} else if apierrors.IsForbidden(err) {
			return ErrRetentionForbidden
		}
		return wrap(err, "write Retention %s", a.snapshot.Key)
	case core.RemoveRecords:
		for _, record := range action.Records {
			if err := a.Client.RemoveRecord(ctx, record); err != nil {
				return wrap(err, "remove %s", record.Ref)
			}
		}
		return nil
	}
	return fmt.Errorf("unknown action %T", action)
}

// edited takes the outcome of a write to a record.
func (a *application) edited(record core.Ref, err error) error {
	if _, ok := errors.AsType[*cluster.UneditableError](err); ok {
		a.refused[record] = err
		return errRefused
	}
	return wrap(err, "edit %s", record)
}

func (a *application) patch(ctx context.Context, patch core.Patch) error {
	ref := patch.Object.Ref
	if a.refused[ref] != nil {
		return errRefused
	}
	if a.Patience.spent(a.snapshot, patch) {
		a.refused[ref] = errContested
		return errRefused
	}
	version, err := a.Client.Patch(ctx, patch, cmp.Or(a.versions[ref], patch.Object.ResourceVersion))
	if err == nil {
		a.Patience.spend(a.snapshot, patch)
	}
	if err != nil && !errors.Is(err, cluster.ErrStale) && ctx.Err() == nil {
		a.refused[ref] = err
		return errRefused
	}
	a.versions[ref] = version
	return wrap(err, "patch %s", ref)
}
