package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/policy"
)

// failed is true if a pass has ended without writing the app's status.
func failed(err error) bool { return err != nil && !errors.Is(err, engine.ErrIncomplete) }

// unrecorded is true if a finished pass keeps objects, and has found no place for their Retention although its namespace has to be there.
func unrecorded(result engine.Result) bool {
	s, report := result.Snapshot, result.Plan.Report
	if report == nil || report.Kept() == 0 || s.Retention != nil {
		return false
	}
	namespace := s.Objects[object.NewRef(object.NamespaceKind, "", s.Key.Namespace)].Object
	return s.Head() != nil || namespace != nil && !namespace.Deleting
}

// gapsOf lists, in order, what a finished pass could not do of what a policy may ask for.
func gapsOf(result engine.Result, err error) (gaps []policy.Gap) {
	switch {
	case failed(err):
		return []policy.Gap{{Why: engine.Explain(err)}}
	case result.Plan.Ignored:
		return nil
	case unrecorded(result):
		return []policy.Gap{{Why: cluster.ErrNoPlace.Error()}}
	}
	for _, unread := range result.Snapshot.Unread {
		if !unread.OfParent {
			gaps = append(gaps, policy.Gap{Kind: unread.Kind, Why: unread.Text})
		}
	}
	for ref, seen := range result.Snapshot.Objects {
		if why := result.Snapshot.Refused[ref]; why != "" {
			gaps = append(gaps, policy.Gap{Object: seen.Object, Why: fmt.Sprintf("the labels and annotations of %s cannot be changed: %s", ref, why)})
		}
	}
	slices.SortFunc(gaps, func(a, b policy.Gap) int { return cmp.Compare(a.Why, b.Why) })
	return gaps
}

// lagging lists, in order, the apps that are not known to be in line, and where their objects are.
func (r *reconciler) lagging(ctx context.Context, settings object.Settings) []policy.LaggingApp {
	all := r.progress.lagging()
	for i := range all {
		l := &all[i]
		names, passed := r.index.namespaces(l.Key)
		if l.Anywhere = !passed; l.Anywhere {
			continue
		}
		if len(names) == 0 && l.Key.Name != object.Unmanaged {
			// Its record could not be read. It must not hold up the policies of all namespaces, so its claims stand in.
			for _, claim := range r.cache.ClaimsNaming(l.Key.Name) {
				if !r.index.OwnedElsewhere(l.Key, claim) {
					names = append(names, claim.Ref.Namespace)
				}
			}
		}
		for _, name := range append(names, l.Key.Namespace) {
			if settings.CoversNamespace(name) {
				seen := cluster.LookAt(ctx, r.cache, object.NewRef(object.NamespaceKind, "", name))
				l.Namespaces = append(l.Namespaces, policy.Namespace{Name: name, Object: seen.Object})
			}
		}
	}
	slices.SortFunc(all, func(a, b policy.LaggingApp) int {
		return cmp.Or(cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	return all
}
