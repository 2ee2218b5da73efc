package request

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/graph"
)

// A tool whose deletion the guard has refused tries again, and succeeds the moment that the keep is gone.

// stake is what one such deletion would take.
type stake struct {
	cascade.Retry
	ref object.Ref
	// data names the object with the claims that go along. It is empty if no claim or volume would go.
	data string
}

// checkRetries refuses to let such a deletion take a claim or a volume, or replace anything, and warns of any other that will go through.
func (t *unkeeping) checkRetries(ctx context.Context) error {
	if !t.guard.Enforced() {
		return nil
	}
	var recreated, deleted, remedies []string
	for _, s := range t.stakes(ctx) {
		switch {
		case s.Recreates && t.force:
			t.Warn(fmt.Sprintf("%s: %s.", s.ref, s.Detail))
			continue
		case s.Recreates:
			recreated = append(recreated, fmt.Sprintf("%s: %s", s.ref, s.Detail))
		case s.data == "" || t.force:
			t.Warn(fmt.Sprintf("%s: %s is still trying to delete it, and will take it at once.", cmp.Or(s.data, s.ref.String()), s.Who))
			continue
		default:
			deleted = append(deleted, fmt.Sprintf("%s: %s is still trying to delete it", s.data, s.Who))
		}
		if remedy := cmp.Or(s.Remedy, "Let Keeper's controller and that tool settle the deletion"); !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	var why []string
	if len(recreated) > 0 {
		why = append(why, "these could be deleted at once and created anew, empty:\n  "+strings.Join(recreated, "\n  "))
	}
	if len(deleted) > 0 {
		why = append(why, "that would at once delete data:\n  "+strings.Join(deleted, "\n  "))
	}
	if len(why) == 0 {
		return nil
	}
	return fmt.Errorf("no keep was taken back, because %s\n%s. To free them all the same, give --force", strings.Join(why, "\nand "), strings.Join(remedies, ". "))
}

// stakes asks the cascade about each object that loses its guard. It warns, once, of each deleter that cannot be read.
func (t *unkeeping) stakes(ctx context.Context) (all []stake) {
	containers := t.containersLosingGuard(ctx)
	objects, reader := slices.Concat(t.losingGuard(), containers), graph.New(t.Client, t.guard, nil)
	retries := graph.Ask(ctx, reader, func(g *cascade.Graph) (found [][]cascade.Retry) {
		for _, o := range objects {
			found = append(found, g.Retries(o, true))
		}
		return found
	})
	warn := t.warningOnce().Warn
	for i, o := range objects {
		for _, retry := range retries[i] {
			if retry.State == cascade.RetryUnknown {
				warn(retry.Detail)
			}
		}
		// A tenant can seldom read what applies their Namespace, and no tool replaces one. So only its deletion counts.
		isContainer := slices.Contains(containers, o)
		first := slices.IndexFunc(retries[i], func(r cascade.Retry) bool { return r.State == cascade.RetryUnderWay && (!r.Recreates || !isContainer) })
		if first >= 0 && (!isContainer || !t.staysKept(ctx, o.Ref)) {
			all = append(all, stake{Retry: retries[i][first], ref: o.Ref, data: dataAtStake(ctx, reader, o)})
		}
	}
	return all
}

func dataAtStake(ctx context.Context, reader *graph.Reader, o *object.Object) string {
	if o.HoldsData() {
		return o.Ref.String()
	}
	return graph.Ask(ctx, reader, func(g *cascade.Graph) string {
		switch lost, certain := g.DataAtStake(o); {
		case len(lost) > 0:
			return fmt.Sprintf("%s, with %s", o.Ref, inOrder(lost))
		case !certain:
			return o.Ref.String() + ", with any claims that cannot be traced"
		}
		return ""
	})
}

// losingGuard lists the guarded objects that this command frees, with their volumes.
func (t *unkeeping) losingGuard() []*object.Object {
	objects := slices.DeleteFunc(slices.Clone(t.volumes), func(o *object.Object) bool { return t.was[o.Ref] != nil && t.freed(o.Ref) })
	for ref, o := range t.was {
		if o != nil && t.freed(ref) && t.guard.Keeps(o) {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, object.Compare)
	return objects
}

// containersLosingGuard lists the CRDs and Namespaces that are kept only as dependencies, of those objects and perhaps of others.
func (t *unkeeping) containersLosingGuard(ctx context.Context) []*object.Object {
	crds := t.readDependencies(ctx, slices.DeleteFunc(slices.Clone(t.dependencies), func(ref object.Ref) bool { return ref.GroupKind() != object.CRDKind }))
	return slices.DeleteFunc(append(crds, t.readNamespaces(ctx)...), func(o *object.Object) bool { return !o.KeptAsDependency() || t.was[o.Ref] != nil })
}

// readNamespaces reads the Namespaces that the objects to be freed may have kept.
func (t *unkeeping) readNamespaces(ctx context.Context) (namespaces []*object.Object) {
	names := sets.New(t.namespace)
	for ref := range t.standings {
		if t.letsGo(ref) {
			names.Insert(ref.Namespace)
		}
	}
	for _, ref := range t.dependencies {
		if ref.GroupKind() == object.NamespaceKind {
			names.Insert(ref.Name)
		}
	}
	for _, name := range sets.List(names.Delete("")) {
		if namespace, err := t.readNamespace(ctx, name); err == nil {
			namespaces = append(namespaces, namespace)
		} else if !apierrors.IsNotFound(err) {
			t.Warn(fmt.Sprintf("Namespace %s cannot be read (%s), so it is not known whether a tool is waiting to delete it.", name, phrase.Cause(err)))
		}
	}
	return namespaces
}

// staysKept reports whether a Namespace or a CRD is known to have an object that stays kept for its own sake.
func (t *unkeeping) staysKept(ctx context.Context, container object.Ref) bool {
	contents, _ := t.Client.Live().Contents(ctx, container)
	return slices.ContainsFunc(contents, func(o *object.Object) bool {
		return t.guard.Settings.KeepsDependencies(o) && !o.KeptAsDependency() && !t.letsGo(o.Ref)
	})
}
