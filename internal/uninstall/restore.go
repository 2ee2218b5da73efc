package uninstall

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/terminal"
)

// undo is what is left to do to the cluster.
type undo struct {
	patches []object.Patch
	edits   []app.RecordWrite
	// busy has the apps whose tool is at work. It would write their records again, seals included.
	busy []object.AppKey
	// unread says where there may be more.
	unread []string
}

// restore takes Keeper's tags off objects and its edits out of records, until a fresh reading finds none.
func (r *Removal) restore(ctx context.Context) error {
	return until(ctx, func() (pending, failed error) {
		left, err := r.findUndo(ctx)
		switch {
		case errors.Is(err, app.ErrStale):
			return err, nil
		case err != nil:
			return nil, err
		}
		if err := r.apply(ctx, left); err != nil {
			return nil, err
		}
		switch {
		case r.DryRun:
		case len(left.patches)+len(left.edits) > 0:
			return errors.New("the annotations or the edits of Helm's records that Keeper makes keep coming back: stop every `keeper run` outside the cluster"), nil
		case len(left.busy) > 0:
			return fmt.Errorf("%s has an operation pending: let that finish, or roll it back", left.busy[0].Title()), nil
		case len(left.unread) > 0:
			return nil, fmt.Errorf("some of Keeper's annotations may be left on %s", strings.Join(left.unread, "; "))
		}
		return nil, nil
	})
}

func (r *Removal) findUndo(ctx context.Context) (undo, error) {
	var left undo
	entries, err := r.findEdits(ctx, &left)
	if err != nil {
		return left, err
	}
	progress := terminal.NewProgress(r.Screen, "Looking for Keeper's annotations")
	defer progress.Close()
	found := r.Client.Live().Survey(ctx, progress, func(o *object.Object) bool {
		return !plan.UndoPatch(o, entries.of(o)).Empty()
	})
	for _, o := range found.Objects {
		left.patches = append(left.patches, plan.UndoPatch(o, entries.of(o)))
	}
	left.unread = found.Unread
	return left, nil
}

// listed is an object in an app, which is named as the object would name it.
type listed struct {
	app object.AppKey
	ref object.Ref
}

// chartKeeps has the entries of the newest records that say keep.
type chartKeeps map[listed]*app.Entry

// of trusts only the app that the object itself names, since anyone can forge a record.
func (c chartKeeps) of(o *object.Object) *app.Entry {
	key, _ := o.App()
	return c[listed{key, o.Ref}]
}

func (r *Removal) findEdits(ctx context.Context, left *undo) (chartKeeps, error) {
	all, err := r.Client.Live().FindRecords(ctx, "", "")
	if err != nil {
		return nil, err
	}
	records, entries := r.Client.Tools().ByApp(all), chartKeeps{}
	for _, key := range slices.SortedFunc(maps.Keys(records), object.CompareAppKeys) {
		tool, edits := r.Client.Tools().Of(key).(app.Undoer)
		if !edits {
			continue
		}
		found, err := tool.Undo(ctx, r.Client, r.Client.Scoped, records[key])
		switch {
		case err != nil:
			return nil, err
		case found.Busy && len(found.Records) > 0:
			left.busy = append(left.busy, key)
		default:
			left.edits = append(left.edits, found.Records...)
		}
		for _, entry := range found.Newest.Entries {
			if entry.Keep {
				entries[listed{object.AppKey{Namespace: found.Newest.Namespace, Name: key.Name}, entry.Ref}] = &entry
			}
		}
	}
	return entries, nil
}

// apply patches first: only its record shows that an object has lost its chart's keep.
// What is stale is left to the next reading, and one refusal does not hold up its like.
func (r *Removal) apply(ctx context.Context, left undo) (failed error) {
	stale := false
	write := func(ref object.Ref, do func() error) {
		var err error
		if !r.DryRun {
			err = do()
		}
		switch {
		case err == nil:
			r.Did(Step{Action: actionRestored, Ref: ref})
		case errors.Is(err, app.ErrStale):
			stale = true
		default:
			failed = errors.Join(failed, fmt.Errorf("restore %s: %s", ref, phrase.Cause(err)))
		}
	}
	for _, patch := range left.patches {
		write(patch.Object.Ref, func() error {
			_, err := r.Client.Patch(ctx, patch, patch.Object.ResourceVersion)
			return err
		})
	}
	if stale || failed != nil {
		return failed
	}
	for _, edit := range left.edits {
		write(edit.Record, func() error { return edit.Apply(ctx, r.Client) })
	}
	return failed
}
