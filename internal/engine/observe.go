package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// observation is one reading of a release.
type observation struct {
	*Engine
	*core.Snapshot
	view cluster.View
}

// Observe reads all that a plan for the release depends on. It writes nothing.
func (e *Engine) Observe(ctx context.Context, view cluster.View, key core.ReleaseKey) (*core.Snapshot, error) {
	o := observation{Engine: e, view: view, Snapshot: &core.Snapshot{
		Key: key, Now: time.Now(), Settings: e.Settings, GuardProblem: e.GuardProblem, Sightings: map[core.Ref]core.Sighting{},
	}}
	for _, step := range []func(context.Context) error{o.retention, o.newest, o.history, o.parent, o.retentionAgain} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return o.Snapshot, nil
}

func (o observation) retention(ctx context.Context) (err error) {
	o.Retention, err = o.view.Retention(ctx, o.Key)
	return err
}

// retentionAgain makes sure that the wishes are no older than the objects. A wish
// that was forgotten meanwhile, beside an object that has lost its tag since, would
// read as a forced replacement.
func (o observation) retentionAgain(ctx context.Context) error {
	if o.Retention == nil {
		return nil
	}
	now, err := o.view.Retention(ctx, o.Key)
	if err != nil {
		return err
	}
	if now == nil || now.UID != o.Retention.UID || now.Generation != o.Retention.Generation {
		return cluster.ErrStale
	}
	o.Retention = now
	return nil
}

// newest reads the newest record, and the objects that it, the Retention or the index names.
func (o observation) newest(ctx context.Context) error {
	objects, err := o.view.Records(ctx, o.Key)
	if err != nil {
		return err
	}
	o.Records = revisions(objects)
	refs := o.Index.Strays(o.Key, len(o.Records) > 0)
	if head := o.Head(); head != nil {
		if err := o.read(ctx, head); err != nil {
			return err
		}
		if head.Content != nil {
			refs = append(refs, head.Content.Hooks.Claims...)
			for _, doc := range head.Content.Documents {
				refs = append(refs, doc.Ref)
			}
		}
	}
	for _, wish := range wishes(o.Retention) {
		refs = append(refs, wish.ObjectReference)
	}
	o.look(ctx, refs)
	return nil
}

// history reads the older records too, but only where Keeper may have edited them.
func (o observation) history(ctx context.Context) error {
	head := o.Head()
	if head == nil {
		return nil
	}
	tagged := slices.ContainsFunc(slices.Collect(maps.Values(o.Sightings)), func(s core.Sighting) bool {
		return s.Object != nil && (s.Object.Tagged() || s.Object.Released())
	})
	if !tagged && o.Retention == nil && (head.Content == nil || !head.Content.Edited()) {
		return nil
	}
	var refs []core.Ref
	for i := range o.Records[:len(o.Records)-1] {
		old := &o.Records[i]
		if err := o.read(ctx, old); err != nil {
			return err
		}
		if old.Content == nil {
			continue
		}
		for _, doc := range old.Content.Documents {
			if doc.Edit != (core.Edit{}) {
				refs = append(refs, doc.Ref)
			}
		}
	}
	o.look(ctx, refs)
	return nil
}

func (o observation) parent(ctx context.Context) error {
	for _, adapter := range o.Adapters {
		parent, err := adapter.Parent(ctx, o.view, o.Snapshot)
		if err != nil {
			return err
		}
		if parent != nil {
			o.Parent = *parent
			break
		}
	}
	return nil
}

// look adds a sighting for each object that has none yet.
func (o observation) look(ctx context.Context, refs []core.Ref) {
	refs = slices.DeleteFunc(refs, func(ref core.Ref) bool { _, seen := o.Sightings[ref]; return seen })
	slices.SortFunc(refs, core.CompareRefs)
	refs = slices.Compact(refs)
	o.Index.Follow(o.Key, refs)
	for ref, sighting := range o.view.Look(ctx, refs) {
		sighting.Elsewhere = o.Index.Elsewhere(o.Key, ref)
		o.Sightings[ref] = sighting
	}
}

// read fills in a record, with each object in the namespace that Helm would give it.
func (o observation) read(ctx context.Context, record *core.Record) (err error) {
	if *record, err = o.Client.ReadRecord(ctx, record.Object); err != nil || record.Content == nil {
		return err
	}
	content := *record.Content
	record.Content = &content
	content.Documents, content.Hooks.Claims = slices.Clone(content.Documents), slices.Clone(content.Hooks.Claims)
	for i := range content.Documents {
		doc := &content.Documents[i]
		doc.Ref.Namespace = cmp.Or(doc.Ref.Namespace, content.Namespace)
		kind, unknown := o.view.Kind(doc.Ref.GroupKind())
		if kind != nil && !kind.Namespaced {
			doc.Ref.Namespace = ""
		}
		doc.Unserved = unknown == nil && (kind == nil || !slices.Contains(kind.Versions, doc.Version))
	}
	for i := range content.Hooks.Claims {
		content.Hooks.Claims[i].Namespace = content.Namespace
	}
	return nil
}

// revisions orders a release's records, oldest first. If both drivers have some,
// they are two releases of one name, and the one that was written last counts.
func revisions(objects []*core.Object) []core.Record {
	if len(objects) == 0 {
		return nil
	}
	latest := slices.MaxFunc(objects, func(a, b *core.Object) int {
		return cmp.Or(a.Created.Compare(b.Created.Time), core.CompareRefs(a.Ref, b.Ref))
	})
	var records []core.Record
	for _, o := range objects {
		if o.Ref.Kind == latest.Ref.Kind {
			records = append(records, cluster.UnreadRecord(o))
		}
	}
	slices.SortFunc(records, func(a, b core.Record) int { return cmp.Compare(a.Revision, b.Revision) })
	return records
}

func wishes(r *v1alpha1.Retention) []v1alpha1.Wish {
	if r == nil {
		return nil
	}
	return r.Spec.Wishes
}
