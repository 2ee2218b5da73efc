package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
)

// handOver moves the objects of one stage, and returns once the new release answers for them.
func (a *adoption) handOver(ctx context.Context, moves []*move) (done []Outcome, err error) {
	// The records come first: afterwards the objects no longer say which release they left.
	if err := a.disown(ctx, moves); err != nil {
		return nil, err
	}
	var keys []object.AppKey
	outcomes := map[object.AppKey][]Outcome{}
	for _, m := range moves {
		outcome, err := a.patch(ctx, m)
		if err != nil {
			return nil, err
		}
		if outcomes[m.into] = append(outcomes[m.into], outcome); !slices.Contains(keys, m.into) {
			keys = append(keys, m.into)
		}
	}
	for _, key := range keys {
		verified, _, failed := a.verify(ctx, a.job(key, a.refs()), outcomes[key], func(o Outcome, report *plan.Report) error {
			if o.Kept && o.State == "" {
				return fmt.Errorf("%s has moved, but %s does not keep it. Run: keeper keep.%s", o.ObjectReference, key.Title(), firstNotice(report))
			}
			return nil
		})
		done, err = append(done, verified...), errors.Join(err, failed)
	}
	return done, err
}

func (a *adoption) patch(ctx context.Context, m *move) (outcome Outcome, err error) {
	outcome = newOutcome(a.to, m.object.Ref, false, false)
	outcome.Derived = m.Derived
	if named, ok := m.object.App(); ok && named != a.to {
		outcome.From = named.String()
	} else if m.Derived && m.from != nil && m.from.Key.Name != object.Unmanaged && m.from.Key != a.to {
		outcome.From = m.from.Key.String()
	}
	marked, err := a.write(ctx, m.object.Ref, func(o *object.Object) (object.Patch, error) {
		if outcome.MarkedBecause = m.NeedsMark(a.guard.Settings, o); outcome.MarkedBecause == "" {
			return object.Patch{}, nil
		}
		return object.MarkPatch(o, object.Marking{})
	})
	if err != nil {
		return outcome, err
	}
	moved, err := a.write(ctx, m.object.Ref, func(o *object.Object) (object.Patch, error) {
		outcome.Kept = marked || a.guard.Settings.Guards(o) && a.guard.Settings.KeepsDependencies(o)
		return m.Patch(a.guard.Settings, o), nil
	})
	outcome.Changed = marked || moved || len(m.listers) > 0 && m.StillListed == nil
	return outcome, err
}

// disown takes the objects out of every revision of the old releases, so that no uninstall, upgrade or rollback touches them.
func (a *adoption) disown(ctx context.Context, moves []*move) error {
	var refs []object.Ref
	for _, m := range moves {
		refs = append(refs, m.object.Ref)
	}
	for _, old := range a.oldReleases() {
		if a.DryRun || old.Exists() && uneditable(old) {
			continue
		}
		err := app.ErrStale
		for errors.Is(err, app.ErrStale) {
			err = a.disownOnce(ctx, old.Key, refs)
		}
		if err != nil {
			return fmt.Errorf("take %s out of release %s: %s", inOrder(refs), old.Key, phrase.Cause(err))
		}
	}
	return nil
}

func (a *adoption) disownOnce(ctx context.Context, key object.AppKey, refs []object.Ref) error {
	records, err := a.Client.Live().Records(ctx, key)
	if err != nil {
		return err
	}
	// The newest goes last: while it lists an object, running the command again finds the release.
	slices.SortFunc(records, func(x, y *object.Object) int {
		return helm.UnreadRecord(x).Revision - helm.UnreadRecord(y).Revision
	})
	if len(records) > 0 && helm.UnreadRecord(records[len(records)-1]).Pending() {
		return errors.New("an install or upgrade is under way; run this again when that is done")
	}
	for _, record := range records {
		if err := helm.Disown(ctx, a.Client, record, refs); err != nil {
			return err
		}
	}
	return nil
}
