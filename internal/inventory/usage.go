package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// UseUnknown is what InUse says of an object for which it cannot tell.
const UseUnknown = "what may use it could not be read"

// usage finds out which of the objects that a removed app has left are still needed.
type usage struct {
	*Inventory
	ctx      context.Context
	storage  Storage
	pods     podUsers
	appliers map[schema.GroupKind]kindAppliers
	// unused has the objects for which no use has been found so far.
	unused    map[object.Ref]bool
	claims    []*object.Object
	standings map[*App]map[object.Ref]decide.Standing
}

type kindAppliers struct {
	of       map[object.Ref]string
	complete bool
}

// InUse says why, for each of the objects that is not to be offered for deletion: another tool applies it, pods use
// it, it owns something in use, or something else that stays depends on it. What could not be read counts as a use, and is noted in Unread.
func (inv *Inventory) InUse(ctx context.Context, left []*object.Object, storage Storage) map[object.Ref]string {
	if len(left) == 0 {
		return nil
	}
	u := usage{Inventory: inv, ctx: ctx, storage: storage, pods: inv.readPodUsers(ctx),
		appliers: map[schema.GroupKind]kindAppliers{}, unused: map[object.Ref]bool{}, standings: map[*App]map[object.Ref]decide.Standing{},
		claims: slices.DeleteFunc(slices.Clone(inv.Objects), func(o *object.Object) bool { return o.Ref.GroupKind() != object.ClaimKind || o.Deleting }),
	}
	uses, owners := map[object.Ref]string{}, u.ownersOfUsed()
	for _, o := range left {
		if why := cmp.Or(u.direct(o), owners[o.Ref]); why != "" {
			uses[o.Ref] = why
		} else {
			u.unused[o.Ref] = true
		}
	}
	for found := true; found; {
		found = false
		for _, o := range left {
			if !u.unused[o.Ref] {
				continue
			}
			if why := u.indirect(o); why != "" {
				uses[o.Ref], u.unused[o.Ref], found = why, false, true
			}
		}
	}
	return uses
}

// direct says what uses the object itself.
func (u usage) direct(o *object.Object) string {
	kind := o.Ref.GroupKind()
	if user, used := u.pods.of[o.Ref]; used {
		return user.String() + " uses it"
	}
	if listers := u.Listers(o.Ref); len(listers) > 0 {
		return fmt.Sprintf("%s lists it", listers[0].Key.Title())
	}
	dropped := u.droppedByItsTool(o)
	if pruners := o.Pruners(); len(pruners) > 1 || len(pruners) > 0 && !dropped {
		return pruners[0].Name + " applies it"
	}
	for _, r := range u.Apps {
		if kind == object.ClaimKind && slices.ContainsFunc(r.Content().Pods(), func(pods object.Pods) bool { return pods.Mounts(o.Ref) }) {
			return fmt.Sprintf("%s mounts it", r.Key.Title())
		}
	}
	appliers, read := u.appliers[kind]
	if !read {
		appliers.of, appliers.complete = u.readAppliers(u.ctx, kind)
		u.appliers[kind] = appliers
	}
	switch {
	case appliers.of[o.Ref] != "" && !dropped:
		return appliers.of[o.Ref] + " applies it"
	case !appliers.complete, !u.pods.complete && (kind == object.ClaimKind || kind == object.SecretKind || kind == configMapKind):
		return UseUnknown
	}
	return ""
}

// droppedByItsTool reports whether the object's sign is that of an app which is known to have left it. It is for one that no app lists.
func (u usage) droppedByItsTool(o *object.Object) bool {
	key, ok := o.KeptIn()
	if !ok {
		key, ok = o.LeftBy()
	}
	return ok && !key.IsRelease() && !u.Skipped(key.Name) && !slices.ContainsFunc(o.AppliedBy(), func(by object.AppKey) bool { return !by.Means(key) })
}

// ownersOfUsed says why, for each object whose deletion would take along something in use, or the workload that uses a claim.
// What cannot be read of a chain of owners is in Unread since the scan.
func (u usage) ownersOfUsed() map[object.Ref]string {
	why := map[object.Ref]string{}
	note := func(owned *object.Object, use string) {
		owners, _ := u.View.Owners(u.ctx, owned)
		for _, owner := range owners {
			why[owner] = cmp.Or(why[owner], fmt.Sprintf("it owns %s, which %s", owned.Ref, use))
		}
	}
	for _, o := range u.Objects {
		user, used := u.pods.of[o.Ref]
		isClaim := o.Ref.GroupKind() == object.ClaimKind
		if used || isClaim && len(o.Owners) > 0 && u.direct(o) != "" {
			note(o, "is in use")
		}
		// The claims of an operator's StatefulSet often have no owner.
		if used && isClaim {
			if workload := cluster.LookAt(u.ctx, u.View, user).Object; workload != nil {
				note(workload, "uses "+o.Ref.String())
			}
		}
	}
	return why
}

// indirect names an object that stays and depends on this one.
func (u usage) indirect(o *object.Object) string {
	owner := u.Owner(o.Ref)
	if owner != nil && u.standings[owner] == nil {
		u.standings[owner] = decide.Standings(owner.Snapshot, nil)
	}
	for _, dependent := range u.standings[owner][o.Ref].Dependents {
		if !u.unused[dependent] {
			return dependent.String() + " needs it"
		}
	}
	switch o.Ref.GroupKind() {
	case object.VolumeKind:
		if store, read := u.storage[o.Ref]; !read {
			return UseUnknown
		} else if store.Claim.Name != "" && !store.Released && !u.unused[store.Claim] {
			return store.Claim.String() + " needs it"
		}
	case object.SecretKind:
		// Any Secret that came with a claim may be the key to its data, whether or not Keeper ties the two.
		for _, claim := range u.claims {
			if claim.Ref.Namespace == o.Ref.Namespace && sameApp(claim, o) && u.direct(claim) != "" {
				return claim.Ref.String() + " needs it"
			}
		}
	}
	return ""
}

func sameApp(a, b *object.Object) bool {
	return object.OwningApp(a) == object.OwningApp(b) && object.OwningApp(a).Name != object.Unmanaged
}
