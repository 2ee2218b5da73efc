package uninstall

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/terminal"
)

// undo is what is left to do to the cluster.
type undo struct {
	patches []object.Patch
	edits   []helm.EditRecord
	// busy has the releases in which Helm is at work. It would write their records again, seals included.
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
			return errors.New("tags or seals keep coming back: stop every `keeper run` outside the cluster"), nil
		case len(left.busy) > 0:
			return fmt.Errorf("release %s has an operation pending: let that finish, or roll it back", left.busy[0]), nil
		case len(left.unread) > 0:
			return nil, fmt.Errorf("tags may be left on %s", strings.Join(left.unread, "; "))
		}
		return nil, nil
	})
}

func (r *Removal) findUndo(ctx context.Context) (undo, error) {
	var left undo
	docs, err := r.findEdits(ctx, &left)
	if err != nil {
		return left, err
	}
	progress := terminal.NewProgress(r.Screen, "Looking for tags")
	defer progress.Close()
	found := r.Client.Live().Survey(ctx, progress, func(o *object.Object) bool {
		return !plan.UndoPatch(o, docs.of(o)).Empty()
	})
	for _, o := range found.Objects {
		left.patches = append(left.patches, plan.UndoPatch(o, docs.of(o)))
	}
	left.unread = found.Unread
	return left, nil
}

// listing is an object in a release, which is named as in Helm's annotations.
type listing struct {
	release object.AppKey
	ref     object.Ref
}

// chartKeeps has the documents of the newest records that say keep.
type chartKeeps map[listing]*app.Entry

// of trusts only the release that the object itself names, since anyone can forge a record.
func (c chartKeeps) of(o *object.Object) *app.Entry {
	release, _ := o.App()
	return c[listing{release, o.Ref}]
}

func (r *Removal) findEdits(ctx context.Context, left *undo) (chartKeeps, error) {
	objects, err := r.Client.Live().FindRecords(ctx, "", "")
	if err != nil {
		return nil, err
	}
	heads, edited := map[object.AppKey]helm.Record{}, map[object.AppKey][]helm.EditRecord{}
	for _, o := range objects {
		record, err := helm.In(r.Client.Tools()).ReadRecord(ctx, r.Client, o)
		if err != nil {
			return nil, err
		}
		key, _, _ := helm.RecordOf(o)
		if record.Revision > heads[key].Revision {
			heads[key] = record
		}
		if record.Content != nil && record.Content.Edited() {
			edited[key] = append(edited[key], helm.EditRecord{Record: record.Object, Edits: make([]manifest.Edit, len(record.Content.Documents))})
		}
	}
	docs := chartKeeps{}
	for _, key := range slices.SortedFunc(maps.Keys(heads), func(a, b object.AppKey) int { return strings.Compare(a.String(), b.String()) }) {
		head := heads[key]
		if len(edited[key]) > 0 && head.Pending() {
			left.busy = append(left.busy, key)
		} else {
			left.edits = append(left.edits, edited[key]...)
		}
		for _, doc := range documents(r.Client, head) {
			if doc.Keep {
				docs[listing{object.AppKey{Namespace: head.Content.Namespace, Name: key.Name}, doc.Ref}] = new(doc.Entry())
			}
		}
	}
	return docs, nil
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
		write(edit.Record.Ref, func() error { return edit.Apply(ctx, r.Client) })
	}
	return failed
}
