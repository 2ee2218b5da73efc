package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// chooseRecords reads the records that matter, and names their releases: those stored in the
// namespace, and those that its objects name. Older revisions matter only for Fleet's leaked keeps.
func (inv *Inventory) chooseRecords(ctx context.Context, records []*core.Object, progress cluster.Progress) []core.ReleaseKey {
	all := map[core.ReleaseKey][]*core.Object{}
	for _, record := range records {
		key, _, _ := cluster.RecordOf(record)
		all[key] = append(all[key], record)
	}
	away := map[string]bool{}
	for _, o := range inv.Objects {
		if key, named := o.Release(); named && (all[key] == nil || key.Namespace != inv.Namespace) {
			away[key.Name] = true
		}
	}
	chosen := map[core.ReleaseKey][]*core.Object{}
	for key, revisions := range all {
		if inv.Namespace == "" || key.Namespace == inv.Namespace || away[key.Name] {
			chosen[key] = []*core.Object{slices.MaxFunc(revisions, compareRecords)}
		}
	}
	inv.preload(ctx, slices.Concat(slices.Collect(maps.Values(chosen))...), progress)

	var older []*core.Object
	for key, newest := range chosen {
		head, _ := inv.View.ReadRecord(ctx, newest[0]) // the engine tells of a failure
		if head.Content != nil && head.Content.ChartAnnotations[fleet.BundleIDKey] != "" {
			chosen[key] = all[key]
			older = append(older, slices.DeleteFunc(slices.Clone(all[key]), func(o *core.Object) bool { return o == newest[0] })...)
		}
	}
	inv.preload(ctx, older, progress)
	// A release that only a stray object names is read as well, one record at a time.
	inv.View.Revisions = maps.Clone(chosen)
	for key, revisions := range all {
		if chosen[key] == nil {
			inv.View.Revisions[key] = []*core.Object{slices.MaxFunc(revisions, compareRecords)}
		}
	}
	return slices.Collect(maps.Keys(chosen))
}

func (inv *Inventory) preload(ctx context.Context, records []*core.Object, progress cluster.Progress) {
	var here, elsewhere []*core.Object
	for _, record := range records {
		if record.Ref.Namespace == inv.Namespace {
			here = append(here, record)
		} else {
			elsewhere = append(elsewhere, record)
		}
	}
	inv.View.PreloadRecords(ctx, inv.Namespace, here, progress)
	inv.View.PreloadRecords(ctx, "", elsewhere, progress)
}

// compareRecords goes by revision, and between Helm's two drivers by age.
func compareRecords(a, b *core.Object) int {
	if a.Ref.Kind != b.Ref.Kind {
		return cmp.Or(a.Created.Compare(b.Created.Time), core.CompareRefs(a.Ref, b.Ref))
	}
	return cmp.Compare(cluster.UnreadRecord(a).Revision, cluster.UnreadRecord(b).Revision)
}
