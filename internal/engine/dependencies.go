package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// dependencies reads what the kept objects depend on, and what depends on the
// app's objects. It returns the objects that the app keeps.
func (o *observation) dependencies(ctx context.Context) []*object.Object {
	settings := o.Snapshot.Settings
	o.timedUsers(ctx)
	if settings.Depends(object.DependSecrets) {
		o.mounted(ctx)
		o.formerDependents(ctx)
		o.holders(ctx)
	}
	if settings.Depends(object.DependCRD) && o.cache != nil {
		o.watchDefined(ctx)
	}
	verdicts := decide.New(o.Snapshot)
	dependents := verdicts.WithDependencies()
	needed := o.possiblyNeeded()
	if len(dependents)+len(needed) == 0 {
		return verdicts.Kept()
	}
	if settings.Depends(object.DependVolume) && o.volumes(ctx, slices.Concat(dependents, needed)) {
		dependents = decide.New(o.Snapshot).WithDependencies()
	}
	if settings.Depends(object.DependSecrets) && o.podSecrets(ctx, dependents, needed) {
		dependents = decide.New(o.Snapshot).WithDependencies()
	}
	o.containers(ctx, dependents)
	for _, container := range needed {
		if o.keepsContainer(container.Ref) {
			o.findDependent(ctx, container.Ref)
		}
	}
	return decide.New(o.Snapshot).Kept()
}

// mounted looks at the claims that the app's pods use, whoever installed them.
func (o *observation) mounted(ctx context.Context) {
	var refs []object.Ref
	for _, pods := range o.Content().Pods() {
		for _, name := range pods.Claims {
			refs = append(refs, object.NewRef(object.ClaimKind, pods.Namespace, name))
		}
	}
	o.look(ctx, refs...)
}

// formerDependents looks at the claims that a Secret may have been kept for, once its Retention is lost.
func (o *observation) formerDependents(ctx context.Context) {
	for _, secret := range decide.SecretsOfForgottenClaims(o.Snapshot) {
		claims, err := o.view.Claims(ctx, secret.Ref.Namespace, o.Key.Name)
		if err != nil {
			o.noteDependentsUnknown(secret.Ref)
		}
		for _, claim := range claims {
			if o.Snapshot.Settings.KeepsDependencies(claim) {
				o.look(ctx, claim.Ref)
			}
		}
	}
}

// watchDefined has the controller watch the kinds that the app's CRDs define. An uninstall
// would take their objects past the guard, so a mark on one has to be seen although nothing lists it.
func (o *observation) watchDefined(ctx context.Context) {
	var defined []object.Ref
	for _, doc := range o.Content().Entries {
		if doc.Ref.GroupKind() != object.CRDKind {
			continue
		}
		o.follow(cluster.Any(object.CRDKind, "")) // the kind may be served only later
		if kind, _ := o.Cluster.Kinds().Defined(doc.Ref.Name); kind != nil {
			defined = append(defined, cluster.Any(kind.GroupKind, ""))
		}
	}
	o.cache.Look(ctx, defined)
}

// possiblyNeeded lists the app's objects that are or were kept, and the CRDs that
// its parent wants deleted: something outside the app may depend on them.
func (o *observation) possiblyNeeded() []*object.Object {
	chosen := map[object.Ref]bool{}
	for _, remembered := range o.Memory().Kept {
		chosen[remembered.ObjectReference] = true
	}
	for _, doc := range o.Content().Entries {
		if o.Parent.DeletesCRDs() && doc.Ref.GroupKind() == object.CRDKind {
			chosen[doc.Ref] = true
		}
	}
	var objects []*object.Object
	for _, ref := range slices.SortedFunc(maps.Keys(o.Objects), object.CompareRefs) {
		if obj := o.Objects[ref].Object; obj != nil && (obj.Tagged() || chosen[ref]) && o.LeadsBack(obj) {
			objects = append(objects, obj)
		}
	}
	return objects
}

// containers adds the Namespace and the CRD of each dependent.
func (o *observation) containers(ctx context.Context, dependents []*object.Object) {
	var refs []object.Ref
	for _, dependent := range dependents {
		for _, container := range cascade.Containers(dependent.Ref, reader{o}.Served) {
			if o.keepsContainer(container) {
				o.Needs, refs = append(o.Needs, app.Need{Dependent: dependent.Ref, Needed: container}), append(refs, container)
			}
		}
	}
	o.look(ctx, refs...)
}

// keepsContainer reports whether the object is a Namespace or a CRD, and the settings have that kept for its contents.
func (o *observation) keepsContainer(ref object.Ref) bool {
	settings, kind := o.Snapshot.Settings, ref.GroupKind()
	return kind == object.NamespaceKind && settings.Depends(object.DependNamespace) || kind == object.CRDKind && settings.Depends(object.DependCRD)
}

// findDependent searches the cluster for one kept object that would go with a Namespace or a CRD.
func (o *observation) findDependent(ctx context.Context, container object.Ref) {
	if slices.ContainsFunc(o.Needs, func(need app.Need) bool { return need.Needed == container }) {
		o.findLockedDependent(ctx, container)
		return
	}
	if o.findLikelyDependent(ctx, container) {
		return
	}
	view := o.view
	if o.cache != nil && container.GroupKind() == object.NamespaceKind && len(o.Cluster.Kinds().Failed()) > 0 {
		view = o.cache // a list of every kind would not be complete either
	}
	objects, complete := view.Contents(ctx, container)
	slices.SortFunc(objects, lockedFirst)
	if container.GroupKind() == object.CRDKind && o.Content().Lists(container) {
		o.findSpared(container, objects)
	}
	for _, obj := range slices.DeleteFunc(objects, func(obj *object.Object) bool { return !o.Snapshot.Settings.KeepsDependencies(obj) }) {
		o.look(ctx, obj.Ref)
		if o.cache != nil {
			o.cache.Look(ctx, []object.Ref{obj.Ref}) // from now on its kind is watched
		}
		o.Needs = append(o.Needs, app.Need{Dependent: obj.Ref, Needed: container})
		// One of the app's own may be about to lose its keep.
		if dependent := o.Objects[obj.Ref].Object; dependent != nil && (o.Objects[obj.Ref].OwnedElsewhere || !o.LeadsBack(dependent)) {
			return
		}
	}
	if !complete {
		o.noteDependentsUnknown(container)
	}
}

// findLikelyDependent spares a fresh reading the list of every kind, for each of the many Namespaces that a Kustomization may have.
// It reports whether one of the objects that the cache knows, or in a command one of the claims, still depends on the Namespace.
func (o *observation) findLikelyDependent(ctx context.Context, namespace object.Ref) bool {
	live, fresh := o.view.(*cluster.Live)
	if !fresh || namespace.GroupKind() != object.NamespaceKind || o.Objects[namespace].Object.LockedBy() != "" {
		return false
	}
	var likely []*object.Object
	if o.cache != nil {
		likely, _ = o.cache.Contents(ctx, namespace)
	} else {
		likely, _ = live.List(ctx, object.ClaimKind, namespace.Name, metav1.ListOptions{}) // the search of every kind tells of a failure
	}
	depends := func(obj *object.Object) bool {
		return obj != nil && o.Snapshot.Settings.KeepsDependencies(obj) && (o.Index.OwnedElsewhere(o.Key, obj) || !o.LeadsBack(obj))
	}
	if likely = slices.DeleteFunc(likely, func(obj *object.Object) bool { return !depends(obj) }); len(likely) == 0 {
		return false
	}
	ref := slices.MinFunc(likely, lockedFirst).Ref
	if o.look(ctx, ref); !depends(o.Objects[ref].Object) {
		return false
	}
	o.Needs = append(o.Needs, app.Need{Dependent: ref, Needed: namespace})
	return true
}

// lockedFirst puts the objects whose lock passes on to their dependencies before all others.
func lockedFirst(a, b *object.Object) int {
	return cmp.Or(cmp.Compare(b.LockedBy(), a.LockedBy()), object.Compare(a, b))
}

// findLockedDependent looks for what has locked a container, although it has a dependent already.
func (o *observation) findLockedDependent(ctx context.Context, container object.Ref) {
	if o.Objects[container].Object.LockedBy() == "" {
		return
	}
	view := o.view
	if o.cache != nil {
		view = o.cache
	}
	objects, _ := view.Contents(ctx, container) // the dependent's app puts the lock back if this misses it
	objects = slices.DeleteFunc(objects, func(obj *object.Object) bool {
		_, seen := o.Objects[obj.Ref]
		return obj.LockedBy() == "" || seen && o.LeadsBack(obj)
	})
	if len(objects) > 0 {
		locked := slices.MinFunc(objects, lockedFirst).Ref
		o.look(ctx, locked)
		o.Needs = append(o.Needs, app.Need{Dependent: locked, Needed: container})
	}
}

// findSpared notes the first object of a CRD that has Helm's keep.
func (o *observation) findSpared(crd object.Ref, objects []*object.Object) {
	if kind, _ := o.Cluster.Kinds().Defined(crd.Name); kind != nil {
		o.follow(cluster.Any(kind.GroupKind, ""))
	}
	if i := slices.IndexFunc(objects, o.Snapshot.Settings.ReliesOnHelmKeep); i >= 0 {
		found := o.Objects[crd]
		found.Spared = &objects[i].Ref
		o.Objects[crd] = found
	}
}

func (o *observation) noteDependentsUnknown(ref object.Ref) {
	found := o.Objects[ref]
	found.DependentsUnknown = true
	o.Objects[ref] = found
}

// owners looks at the owners of kept objects.
func (o *observation) owners(ctx context.Context, kept []*object.Object) {
	var refs []object.Ref
	for _, obj := range kept {
		for _, owner := range obj.Owners {
			refs = append(refs, o.scoped(object.OwnerRef(obj, owner)))
		}
	}
	o.look(ctx, refs...)
}
