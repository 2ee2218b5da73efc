package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// dependencies reads what the kept objects depend on, and what depends on the
// release's objects. It returns the objects that the release keeps.
func (o *observation) dependencies(ctx context.Context) []*core.Object {
	settings := o.Snapshot.Settings
	o.users(ctx)
	if settings.Depends(core.DependSecrets) {
		o.mounted(ctx)
		o.formerHolders(ctx)
	}
	if settings.Depends(core.DependCRD) && o.Known != nil {
		o.watchDefined(ctx)
	}
	holders, kept := o.Holders()
	dependents := o.dependents()
	if len(holders)+len(dependents) == 0 {
		return kept
	}
	if settings.Depends(core.DependVolume) && o.volumes(ctx, slices.Concat(holders, dependents)) {
		holders, _ = o.Holders()
	}
	o.containers(ctx, holders)
	for _, container := range dependents {
		if kind := container.Ref.GroupKind(); kind == core.NamespaceKind && settings.Depends(core.DependNamespace) ||
			kind == core.CRDKind && settings.Depends(core.DependCRD) {
			o.findHolder(ctx, container.Ref)
		}
	}
	_, kept = o.Holders()
	return kept
}

// mounted looks at the claims that the release's pods use, whoever installed them.
func (o *observation) mounted(ctx context.Context) {
	var refs []core.Ref
	for _, pods := range o.Content().Pods() {
		for _, name := range pods.Claims {
			refs = append(refs, core.NewRef(core.ClaimKind, pods.Namespace, name))
		}
	}
	o.look(ctx, refs...)
}

// formerHolders looks at the claims that a Secret may have been kept for, once its Retention is lost.
func (o *observation) formerHolders(ctx context.Context) {
	for _, secret := range o.UntiedSecrets() {
		claims, err := o.view.Claims(ctx, secret.Ref.Namespace, o.Key.Name)
		if err != nil {
			o.doubt(secret.Ref)
		}
		for _, claim := range claims {
			if o.Snapshot.Settings.Holds(claim) {
				o.look(ctx, claim.Ref)
			}
		}
	}
}

// watchDefined has the controller watch the kinds that the release's CRDs define. An uninstall
// would take their objects past the guard, so a mark on one has to be seen although nothing lists it.
func (o *observation) watchDefined(ctx context.Context) {
	var defined []core.Ref
	for _, doc := range o.Content().Documents {
		if doc.Ref.GroupKind() != core.CRDKind {
			continue
		}
		o.follow(cluster.Any(core.CRDKind, "")) // the kind may be served only later
		if kind, _ := o.Client.Kinds.Table().Defined(doc.Ref.Name); kind != nil {
			defined = append(defined, cluster.Any(kind.GroupKind, ""))
		}
	}
	o.Known.Look(ctx, defined)
}

// dependents lists the release's objects that are or were kept, and the CRDs that
// its parent wants deleted: something outside the release may depend on them.
func (o *observation) dependents() []*core.Object {
	chosen := map[core.Ref]bool{}
	for _, wish := range o.Memory().Wishes {
		chosen[wish.ObjectReference] = true
	}
	for _, doc := range o.Content().Documents {
		if deletes := o.Parent.DeleteCRDs; deletes != nil && *deletes && doc.Ref.GroupKind() == core.CRDKind {
			chosen[doc.Ref] = true
		}
	}
	var objects []*core.Object
	for _, ref := range slices.SortedFunc(maps.Keys(o.Sightings), core.CompareRefs) {
		if object := o.Sightings[ref].Object; object != nil && (object.Tagged() || chosen[ref]) && o.LeadsBack(object) {
			objects = append(objects, object)
		}
	}
	return objects
}

// containers adds the Namespace and the CRD of each holder.
func (o *observation) containers(ctx context.Context, holders []*core.Object) {
	var refs []core.Ref
	need := func(holder *core.Object, needed core.Ref) {
		o.Needs, refs = append(o.Needs, core.Need{Holder: holder.Ref, Needed: needed}), append(refs, needed)
	}
	for _, holder := range holders {
		if holder.Ref.Namespace != "" && o.Snapshot.Settings.Depends(core.DependNamespace) {
			need(holder, core.NewRef(core.NamespaceKind, "", holder.Ref.Namespace))
		}
		// A group without a dot cannot be a CRD's.
		if strings.Contains(holder.Ref.Group, ".") && holder.Ref.GroupKind() != core.CRDKind && o.Snapshot.Settings.Depends(core.DependCRD) {
			if kind, _ := o.view.Kind(holder.Ref.GroupKind()); kind != nil {
				need(holder, core.NewRef(core.CRDKind, "", kind.CRDName()))
			}
		}
	}
	o.look(ctx, refs...)
}

// findHolder searches the cluster for one kept object that would go with a Namespace or a CRD.
func (o *observation) findHolder(ctx context.Context, container core.Ref) {
	if slices.ContainsFunc(o.Needs, func(need core.Need) bool { return need.Needed == container }) {
		return
	}
	view := o.view
	if o.Known != nil && container.GroupKind() == core.NamespaceKind && len(o.Client.Kinds.Table().Failed()) > 0 {
		view = o.Known // a list of every kind would not be complete either
	}
	objects, complete := view.Contents(ctx, container)
	slices.SortFunc(objects, func(a, b *core.Object) int { return core.CompareRefs(a.Ref, b.Ref) })
	if container.GroupKind() == core.CRDKind && o.Content().Lists(container) {
		o.findSpared(container, objects)
	}
	for _, object := range slices.DeleteFunc(objects, func(object *core.Object) bool { return !o.Snapshot.Settings.Holds(object) }) {
		o.look(ctx, object.Ref)
		if o.Known != nil {
			o.Known.Look(ctx, []core.Ref{object.Ref}) // from now on its kind is watched
		}
		o.Needs = append(o.Needs, core.Need{Holder: object.Ref, Needed: container})
		// One of the release's own may be about to lose its keep.
		if holder := o.Sightings[object.Ref].Object; holder != nil && (o.Sightings[object.Ref].Elsewhere || !o.LeadsBack(holder)) {
			return
		}
	}
	if !complete {
		o.doubt(container)
	}
}

// findSpared notes the first object of a CRD that has Helm's keep.
func (o *observation) findSpared(crd core.Ref, objects []*core.Object) {
	if kind, _ := o.Client.Kinds.Table().Defined(crd.Name); kind != nil {
		o.follow(cluster.Any(kind.GroupKind, ""))
	}
	if i := slices.IndexFunc(objects, o.Snapshot.Settings.Spares); i >= 0 {
		sighting := o.Sightings[crd]
		sighting.Spared = &objects[i].Ref
		o.Sightings[crd] = sighting
	}
}

func (o *observation) doubt(ref core.Ref) {
	sighting := o.Sightings[ref]
	sighting.HoldersUnknown = true
	o.Sightings[ref] = sighting
}

// owners looks at the owners of kept objects.
func (o *observation) owners(ctx context.Context, kept []*core.Object) {
	var refs []core.Ref
	for _, object := range kept {
		for _, owner := range object.Owners {
			refs = append(refs, o.scoped(core.OwnerRef(object, owner)))
		}
	}
	o.look(ctx, refs...)
}
