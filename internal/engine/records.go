package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// newest reads the newest record, and the objects that it, the Retention or the index names.
func (o *observation) newest(ctx context.Context) error {
	objects, err := o.view.Records(ctx, o.Key)
	if err != nil {
		return err
	}
	o.Records = revisions(objects)
	refs := o.Index.Strays(o.Key, len(o.Records) > 0)
	for _, wish := range slices.Concat(o.Memory().Wishes, o.Memory().Leaks) {
		refs = append(refs, wish.ObjectReference)
		for _, cause := range wish.Causes {
			if cause.Holder != nil {
				refs = append(refs, *cause.Holder)
			}
		}
	}
	return o.readHead(ctx, "", refs...)
}

// readHead looks at the objects of the newest record, and at more in the same go.
func (o *observation) readHead(ctx context.Context, namespace string, more ...core.Ref) error {
	if head := o.Head(); head != nil {
		if err := o.read(ctx, head, namespace); err != nil {
			return err
		}
	}
	refs := slices.Concat(more, o.Content().Hooks.Claims)
	for _, doc := range o.Content().Documents {
		refs = append(refs, doc.Ref)
	}
	o.look(ctx, refs...)
	return nil
}

// history reads the older records too, but only where Keeper may have edited them or they may explain a leak.
func (o *observation) history(ctx context.Context) error {
	tagged := slices.ContainsFunc(slices.Collect(maps.Values(o.Sightings)), func(s core.Sighting) bool {
		return s.Object != nil && (s.Object.Tagged() || s.Object.Released())
	})
	// Helm writes the revision that it supersedes back from memory, with any seal that was taken out meanwhile.
	edited := slices.ContainsFunc(o.Records, o.Client.OnceEdited)
	if o.Head() == nil || !tagged && o.Retention == nil && !edited && o.Parent.Unasked == nil {
		return nil
	}
	var refs []core.Ref
	for i := range o.Records[:len(o.Records)-1] {
		old := &o.Records[i]
		if err := o.read(ctx, old, ""); err != nil {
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
		if o.Parent.Unasked != nil {
			refs = append(refs, o.Parent.Unasked(old.Content)...)
		}
	}
	o.look(ctx, refs...)
	return nil
}

// read fills in a record. Documents that name no namespace get the given one, or else the release's, as from Helm.
func (o *observation) read(ctx context.Context, record *core.Record, namespace string) (err error) {
	if *record, err = o.Client.ReadRecord(ctx, record.Object); err != nil || record.Content == nil {
		return err
	}
	content := *record.Content
	record.Content = &content
	content.Documents, content.Hooks.Claims = slices.Clone(content.Documents), slices.Clone(content.Hooks.Claims)
	for i := range content.Documents {
		doc := &content.Documents[i]
		doc.Ref.Namespace = cmp.Or(doc.Ref.Namespace, namespace, content.Namespace)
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
