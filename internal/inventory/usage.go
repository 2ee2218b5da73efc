package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// usage finds out which of the objects that a removed release has left are still needed.
type usage struct {
	*Inventory
	ctx      context.Context
	storage  Storage
	pods     podUsers
	appliers map[schema.GroupKind]kindAppliers
	// unused has the objects for which no use has been found so far.
	unused    map[core.Ref]bool
	claims    []*core.Object
	standings map[*Release]map[core.Ref]core.Standing
}

type kindAppliers struct {
	of       map[core.Ref]string
	complete bool
}

// InUse says why, for each of the objects that is not to be offered for deletion: another tool applies it, pods use
// it, it owns something in use, or something else that stays depends on it. What could not be read counts as a use, and is noted in Unread.
func (inv *Inventory) InUse(ctx context.Context, left []*core.Object, storage Storage) map[core.Ref]string {
	if len(left) == 0 {
		return nil
	}
	u := usage{Inventory: inv, ctx: ctx, storage: storage, pods: inv.readPodUsers(ctx),
		appliers: map[schema.GroupKind]kindAppliers{}, unused: map[core.Ref]bool{}, standings: map[*Release]map[core.Ref]core.Standing{},
		claims: slices.DeleteFunc(slices.Clone(inv.Objects), func(o *core.Object) bool { return o.Ref.GroupKind() != core.ClaimKind || o.Deleting }),
	}
	uses, owners := map[core.Ref]string{}, u.ownersOfUsed()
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
func (u usage) direct(o *core.Object) string {
	kind := o.Ref.GroupKind()
	if user, used := u.pods.of[o.Ref]; used {
		return user.String() + " uses it"
	}
	if listers := u.Listers(o.Ref); len(listers) > 0 {
		return fmt.Sprintf("release %s lists it", listers[0].Key)
	}
	if pruners := o.Pruners(); len(pruners) > 0 {
		return pruners[0].Name + " applies it"
	}
	for _, r := range u.Releases {
		if kind == core.ClaimKind && slices.ContainsFunc(r.Content().Pods(), func(pods core.Pods) bool { return pods.Mounts(o.Ref) }) {
			return fmt.Sprintf("release %s mounts it", r.Key)
		}
	}
	appliers, read := u.appliers[kind]
	if !read {
		appliers.of, appliers.complete = u.readAppliers(u.ctx, kind)
		u.appliers[kind] = appliers
	}
	switch {
	case appliers.of[o.Ref] != "":
		return appliers.of[o.Ref] + " applies it"
	case !appliers.complete, !u.pods.complete && (kind == core.ClaimKind || kind == core.SecretKind || kind == configMapKind):
		return "what may use it could not be read"
	}
	return ""
}

// ownersOfUsed says why, for each object whose deletion would take along something in use, or the workload that uses a claim.
// What cannot be read of a chain of owners is in Unread since the scan.
func (u usage) ownersOfUsed() map[core.Ref]string {
	why := map[core.Ref]string{}
	note := func(owned *core.Object, use string) {
		owners, _ := u.View.Owners(u.ctx, owned)
		for _, owner := range owners {
			why[owner] = cmp.Or(why[owner], fmt.Sprintf("it owns %s, which %s", owned.Ref, use))
		}
	}
	for _, o := range u.Objects {
		user, used := u.pods.of[o.Ref]
		isClaim := o.Ref.GroupKind() == core.ClaimKind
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
func (u usage) indirect(o *core.Object) string {
	owner := u.Owner(o.Ref)
	if owner != nil && u.standings[owner] == nil {
		u.standings[owner] = owner.Standings(func(v1alpha1.Cause) bool { return false })
	}
	for _, holder := range u.standings[owner][o.Ref].Holders {
		if !u.unused[holder] {
			return holder.String() + " needs it"
		}
	}
	switch o.Ref.GroupKind() {
	case core.VolumeKind:
		if store, read := u.storage[o.Ref]; !read {
			return "what may use it could not be read"
		} else if store.Claim.Name != "" && !store.Released && !u.unused[store.Claim] {
			return store.Claim.String() + " needs it"
		}
	case core.SecretKind:
		// Any Secret that came with a claim may be the key to its data, whether or not Keeper ties the two.
		for _, claim := range u.claims {
			if claim.Ref.Namespace == o.Ref.Namespace && sameRelease(claim, o) && u.direct(claim) != "" {
				return claim.Ref.String() + " needs it"
			}
		}
	}
	return ""
}

func sameRelease(a, b *core.Object) bool {
	return core.Home(a) == core.Home(b) && core.Home(a).Name != core.NoRelease
}
