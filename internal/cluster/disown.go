package cluster

import (
	"cmp"
	"context"
	"slices"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/manifest"
)

// Disown takes objects out of a record's manifest for good. It writes nothing if the record lists none of them.
func (c *Client) Disown(ctx context.Context, o *core.Object, refs []core.Ref) error {
	stored, release, err := c.openRecord(ctx, o)
	if err != nil {
		return err
	}
	goes := func(entry manifest.Entry) bool {
		ref := entry.Document().Ref
		ref.Namespace = cmp.Or(ref.Namespace, release.Namespace)
		return slices.Contains(refs, ref) || slices.Contains(refs, core.NewRef(ref.GroupKind(), "", ref.Name))
	}
	if !slices.ContainsFunc(release.Manifest.Entries(), goes) {
		return nil
	}
	value, err := release.Without(goes)
	if err != nil {
		return &UneditableError{err.Error()}
	}
	return staleness(stored.write(value))
}
