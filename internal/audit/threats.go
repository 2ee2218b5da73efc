package audit

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/inventory"
)

// findThreats asks the cascade what each app's removal, and each prune, would take.
func (a *auditor) findThreats(ctx context.Context) {
	apps, seen := map[object.AppKey]*cascade.App{}, map[object.Ref]*object.Object{}
	var keys []object.AppKey
	for _, r := range a.Apps {
		a.apps[r.Key], apps[r.Key] = r, &cascade.App{Snapshot: r.Snapshot}
		if r.Exists() {
			keys = append(keys, r.Key)
		}
		for ref, found := range r.Objects {
			seen[ref] = found.Object
		}
	}
	for _, o := range slices.Concat(a.Scanned, a.installation) {
		seen[o.Ref] = o
	}
	objects := slices.SortedFunc(slices.Values(slices.DeleteFunc(slices.Collect(maps.Values(seen)), func(o *object.Object) bool { return o == nil })), object.Compare)
	a.seen, a.surroundings = seen, a.findSurroundings(ctx)
	a.graph = graph.New(a.View, a.Guard, nil).Within(objects, apps).WithHold(a.hold)
	if a.Namespace == "" {
		a.graph.WholeCluster()
	}
	// A prune of what lies outside the audit matters only if it takes something inside: its Namespace or a CRD.
	inside := sets.New(slices.Concat(a.Objects, a.installation, a.surroundings)...)
	prunable := slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool {
		return !inside.Has(o) && a.Owner(o.Ref) == nil && !slices.Contains(a.containers, o.Ref)
	})
	a.threats = graph.Ask(ctx, a.graph, func(g *cascade.Graph) cascade.Threats { return g.Threats(keys, prunable) })
	a.findStorageRemovals(ctx)
	a.findChains(ctx)
	for _, unread := range a.graph.Unread() {
		if !slices.Contains(a.Unread, unread) {
			a.Unread = append(a.Unread, unread)
		}
	}
}

// findSurroundings returns nothing for the audit of the cluster, which has all objects inside.
func (a *auditor) findSurroundings(ctx context.Context) []*object.Object {
	if a.Namespace == "" {
		return nil
	}
	near := sets.New(namespaceRef(a.Namespace))
	for _, claim := range a.claims {
		owners, _ := a.View.Owners(ctx, claim) // what cannot be read is in Unread since the scan
		near.Insert(owners...)
	}
	return slices.DeleteFunc(slices.Clone(a.Scanned), func(o *object.Object) bool {
		// A CRD may be that of an owner, of a parent, or of a storage system's disks.
		concerns := near.Has(o.Ref) || a.storage[o.Ref].Claim.Namespace == a.Namespace || len(a.claims) > 0 && o.Ref.GroupKind() == object.CRDKind
		return o.Ref.Namespace != "" || !concerns
	})
}

// appOf is the app behind a threat, or nil for a prune.
func (a *auditor) appOf(threat cascade.Threat) *inventory.App {
	if threat.App == nil {
		return nil
	}
	return a.apps[*threat.App]
}

// removalOf finds an app's removal that deletes the object itself.
func (a *auditor) removalOf(ref object.Ref) (cascade.Threat, bool) {
	threats := a.threats.Direct(ref)
	if i := slices.IndexFunc(threats, func(t cascade.Threat) bool { return t.App != nil && t.By.Route == cascade.Listed }); i >= 0 {
		return threats[i], true
	}
	return cascade.Threat{}, false
}
