package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/deleter"
)

// A tool whose deletion the guard has refused tries again, and succeeds the moment that the keep is gone.

// checkDeleters refuses to let such a deletion take a claim or a volume, and warns of any other that will go through.
func (t *takeBack) checkDeleters(ctx context.Context) error {
	if t.unguarded || t.settings.Audit {
		return nil
	}
	objects := t.losingGuard()
	// These go unguarded too, unless something that stays kept holds them.
	containers := t.dependents(ctx, slices.DeleteFunc(slices.Clone(t.dependencies), func(ref object.Ref) bool { return ref.GroupKind() != object.CRDKind }))
	containers = append(containers, t.readNamespaces(ctx)...)
	containers = slices.DeleteFunc(containers, func(o *object.Object) bool { return !o.KeptAsDependency() || t.was[o.Ref] != nil })
	if len(objects)+len(containers) == 0 {
		return nil
	}
	purges, err := deleter.Purges(ctx, t.Client.Live())
	if err != nil {
		t.Warn(fmt.Sprintf("Fleet's sources cannot be read (%s), so it is not known whether one is waiting to delete a Namespace that is freed.", phrase.Cause(err)))
	}
	var stakes, remedies []string
	for _, o := range slices.Concat(objects, containers) {
		who, remedy := t.deleterOf(ctx, o, purges)
		if who == "" || slices.Contains(containers, o) && t.staysHeld(ctx, o.Ref) {
			continue
		}
		data := t.dataAtStake(ctx, o.Ref)
		if data == "" || t.force {
			t.Warn(fmt.Sprintf("%s: %s is still trying to delete it, and will take it at once.", cmp.Or(data, o.Ref.String()), who))
			continue
		}
		stakes = append(stakes, fmt.Sprintf("%s: %s is still trying to delete it", data, who))
		if !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	if len(stakes) == 0 {
		return nil
	}
	return errors.New("no keep was taken back, because that would at once delete data:\n  " + strings.Join(stakes, "\n  ") +
		"\n" + strings.Join(remedies, ". ") + ". To let the data be deleted, give --force")
}

// losingGuard lists the guarded objects that this command frees, with their volumes.
func (t *takeBack) losingGuard() []*object.Object {
	objects := slices.DeleteFunc(slices.Clone(t.volumes), func(o *object.Object) bool { return t.was[o.Ref] != nil && t.freed(o.Ref) })
	for ref, o := range t.was {
		if o != nil && t.freed(ref) && t.settings.Guards(o) {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b *object.Object) int { return object.CompareRefs(a.Ref, b.Ref) })
	return objects
}

// readNamespaces reads the Namespaces that the objects to be freed may have held.
func (t *takeBack) readNamespaces(ctx context.Context) (namespaces []*object.Object) {
	names := []string{t.namespace}
	for ref := range t.standings {
		if t.letsGo(ref) {
			names = append(names, ref.Namespace)
		}
	}
	for _, ref := range t.dependencies {
		if ref.GroupKind() == object.NamespaceKind {
			names = append(names, ref.Name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name == "" {
			continue
		}
		if namespace, err := t.readNamespace(ctx, name); err == nil {
			namespaces = append(namespaces, namespace)
		} else if !apierrors.IsNotFound(err) {
			t.Warn(fmt.Sprintf("Namespace %s cannot be read (%s), so it is not known whether a tool is waiting to delete it.", name, phrase.Cause(err)))
		}
	}
	return namespaces
}

// deleterOf names what is retrying to delete the object, if anything, and says what to do about that.
func (t *takeBack) deleterOf(ctx context.Context, o *object.Object, purges map[string]deleter.Purge) (who, remedy string) {
	if o.Ref.GroupKind() == object.NamespaceKind {
		if purge, found := purges[o.Ref.Name]; found {
			return purge.String(), purge.Remedy()
		}
		if purges == nil && t.purgeNoticed(ctx, o.Ref.Name) {
			return "Fleet", "Turn deleteNamespace off in the GitRepo that Retention " + object.Unmanaged + " names"
		}
	}
	pruner, err := deleter.PrunedBy(ctx, t.Client.Live(), o, true)
	if err != nil {
		// Most tenants may not read the Kustomization that applies their Namespace.
		t.Warn(fmt.Sprintf("%s cannot be read (%s), so it is not known whether it is waiting to prune %s.", pruner, phrase.Cause(err), o.Ref))
		pruner = ""
	}
	return cmp.Or(t.standingOf(ctx, o).Deleter, pruner), "Let Keeper's controller and that tool settle the deletion"
}

// purgeNoticed asks the controller's report, for a user who may not read Fleet's sources.
// The Retention of no release has that notice only while a GitRepo is stuck on their Namespace.
func (t *takeBack) purgeNoticed(ctx context.Context, namespace string) bool {
	r, _ := t.Client.Live().Retention(ctx, object.AppKey{Namespace: namespace, Name: object.Unmanaged}) // the user has been warned
	return r != nil && slices.ContainsFunc(r.Status.Notices, func(n v1alpha1.Notice) bool { return n.Reason == "DependencyWins" })
}

// standingOf also answers for a dependency, which another release may be uninstalling.
func (t *takeBack) standingOf(ctx context.Context, o *object.Object) decide.Standing {
	standing, surveyed := t.standings[o.Ref]
	if _, named := o.App(); surveyed || !named && len(o.Owners) == 0 {
		return standing
	}
	jobs, err := t.sort(ctx, []*object.Object{o})
	for _, job := range jobs {
		var snapshot *app.Snapshot
		if snapshot, err = observe(ctx, t.engine(job.refs), job.key); err == nil {
			return decide.Standings(snapshot, nil)[o.Ref]
		}
	}
	if err != nil {
		t.Warn(fmt.Sprintf("The release of %s cannot be read (%s), so it is not known whether a tool is waiting to delete it.", o.Ref, phrase.Cause(err)))
	}
	return standing
}

// staysHeld reports whether a Namespace or a CRD is known to have an object that stays kept for its own sake.
func (t *takeBack) staysHeld(ctx context.Context, container object.Ref) bool {
	contents, _ := t.Client.Live().Contents(ctx, container)
	return slices.ContainsFunc(contents, func(o *object.Object) bool {
		return t.settings.KeepsDependencies(o) && !o.KeptAsDependency() && !t.letsGo(o.Ref)
	})
}

// dataAtStake names the object with the claims that its deletion takes along. It is empty if no claim or volume would go.
func (t *takeBack) dataAtStake(ctx context.Context, ref object.Ref) string {
	kind, namespace := ref.GroupKind(), ref.Namespace
	switch kind {
	case object.ClaimKind, object.VolumeKind:
		return ref.String()
	case object.NamespaceKind:
		namespace = ref.Name
	}
	view := t.Client.Listing(namespace)
	claims, err := view.List(ctx, object.ClaimKind, namespace, metav1.ListOptions{})
	if err != nil {
		return ref.String() + ", with any claims that cannot be listed"
	}
	var taken []object.Ref
	for _, claim := range claims {
		if kind == object.NamespaceKind {
			taken = append(taken, claim.Ref)
		} else if owners, complete := view.Owners(ctx, claim); !complete || slices.ContainsFunc(owners, func(owner object.Ref) bool { return t.goesWith(owner, ref) }) {
			taken = append(taken, claim.Ref)
		}
	}
	if len(taken) == 0 {
		return ""
	}
	return fmt.Sprintf("%s, with %s", ref, inOrder(taken))
}

// goesWith reports whether an object is the deleted one, or of the kind that the deleted CRD defines.
func (t *takeBack) goesWith(ref, deleted object.Ref) bool {
	if deleted.GroupKind() != object.CRDKind {
		return ref == deleted
	}
	kind, err := t.Client.Kinds().Defined(deleted.Name)
	return err != nil || kind != nil && kind.GroupKind == ref.GroupKind()
}
