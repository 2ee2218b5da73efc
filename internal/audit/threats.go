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
	a.graph = graph.New(a.View, a.Guard, nil).Within(objects, apps).WithHold(a.hold)
	if a.Namespace == "" {
		a.graph.WholeCluster()
	}
	// A prune of what lies outside the audit matters only if it takes something inside: its Namespace or a CRD.
	inside := sets.New(slices.Concat(a.Objects, a.installation)...)
	prunable := slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool {
		return !inside.Has(o) && a.Owner(o.Ref) == nil && !slices.Contains(a.containers, o.Ref) && o.Ref != object.NewRef(object.NamespaceKind, "", a.Namespace)
	})
	a.threats = graph.Ask(ctx, a.graph, func(g *cascade.Graph) cascade.Threats { return g.Threats(keys, prunable) })
	a.findStorageRemovals(ctx)
	for _, unread := range a.graph.Unread() {
		if !slices.Contains(a.Unread, unread) {
			a.Unread = append(a.Unread, unread)
		}
	}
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

// checkClaims notes each claim that nobody has asked to keep, and that a removal or a prune would take.
func (a *auditor) checkClaims() {
	for ref, threats := range a.threats {
		o := threats[0].Object
		if !o.IsClaim() || o.Deleting || a.isKept[ref] || o.SaysNo() || len(a.Guard.Settings.Asked(o)) > 0 {
			continue
		}
		if r := a.appOf(threats[0]); a.Namespace == "" || ref.Namespace == a.Namespace || r != nil && a.inScope(r) {
			var disk string
			if outlook, known := a.outlook(o); known && outlook.Exposure == "" {
				disk = " Its disk would go to the trash."
			}
			a.report(claimWouldGo, r, &ref, a.keepFix(threats[0], o), "%s would be deleted %s.%s", a.sized(ref), threats[0].When(), disk)
		}
	}
}
