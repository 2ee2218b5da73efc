package audit

import (
	"context"
	"slices"

	storagev1 "k8s.io/api/storage/v1"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/graph"
)

const (
	trashNeedsStorage    Code = "TrashNeedsStorage"
	removalWaitsForTrash Code = "RemovalWaitsForTrash"
)

// findStorageRemovals asks the cascade which objects the trash rests on. Each volume has a class, so that and a driver count only if something would delete them.
func (a *auditor) findStorageRemovals(ctx context.Context) {
	objects := slices.DeleteFunc(slices.SortedFunc(slices.Values(a.Objects), object.Compare), func(o *object.Object) bool {
		return o.Ref.Group == storagev1.GroupName && !o.Deleting && len(a.threats[o.Ref]) == 0
	})
	a.removals = graph.Ask(ctx, a.graph, func(g *cascade.Graph) []cascade.StorageRemoval { return g.StorageRemovals(objects) })
}

func (a *auditor) checkStorageRemovals() {
	for _, r := range a.removals {
		remedy := fix{r.Fix, r.Command}
		switch underWay := slices.ContainsFunc(a.Objects, func(o *object.Object) bool { return o.Ref == r.Ref && o.Deleting }); {
		case r.InTrash == 0:
		case underWay && r.Effect == cascade.Waits:
			a.report(removalWaitsForTrash, nil, &r.Ref, remedy, "%s", r.Message)
		default:
			a.note(trashNeedsStorage, &r.Ref, remedy, "%s", r.Message)
		}
	}
}
