package audit

import (
	"context"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

func (a *auditor) checkLeftovers(ctx context.Context) {
	var suspects []*object.Object
	for _, o := range a.Objects {
		// What has an owner, or is in the trash, is looked after, and Keeper outlasts its own app on purpose.
		if o.Deleting || len(o.Owners) > 0 || a.inTrash[o.Ref] || o.PartOfKeeper() {
			continue
		}
		owner := a.Owner(o.Ref)
		_, forgotten := o.LeftBy()
		if _, named := o.App(); forgotten || named && !a.MayExist(o) || o.LooksTemplated() && (owner == nil || !owner.Exists()) {
			suspects = append(suspects, o)
		}
	}
	uses := a.InUse(ctx, suspects, a.storage)
	for _, o := range suspects {
		if uses[o.Ref] == "" {
			a.reportLeftover(o)
		}
	}
}

func (a *auditor) reportLeftover(o *object.Object) {
	ref := o.Ref
	key, named := o.App()
	origin, code := "is from a StatefulSet that no longer exists", leftoverClaim
	reuse := "A StatefulSet of the same name would mount it again."
	if leftBy, forgotten := o.LeftBy(); forgotten {
		key, named = leftBy, true
		origin, code = "has left "+phrase.OneLine(key.Title())+", whose tool has skipped it and forgotten it", leftover
		reuse = "Put back into Git, it is the app's again."
	} else if named {
		origin, code = "names "+phrase.OneLine(key.Title())+", which does not exist", leftover
		reuse = "An install under that name takes it over, and keeper adopt hands it to another."
	}
	remedy := fix{reuse + " If it is not wanted:", a.on(ref, "keeper", "discard")}
	if o.HoldsData() {
		remedy.text = reuse + " If its data is not wanted:"
	}
	kept := a.Guard.Keeps(o)
	if kept {
		code, origin = keptLeftover, origin+", and is kept"
	}
	// keeper discard deletes no volume, and takes a parent's name for its app.
	switch {
	case ref.GroupKind() != object.VolumeKind && !a.isParent[ref]:
	case kept:
		remedy = fix{reuse + " To let it be deleted:", a.on(ref, "keeper", "unkeep")}
	default:
		remedy.command = a.deletion(ref)
	}
	a.report(code, nil, &ref, remedy, "%s %s.", a.sized(ref), origin)
	if named {
		a.findings[len(a.findings)-1].Release = key.String()
	}
}

func (a *auditor) checkVolumes(ctx context.Context) {
	// Without the rest of its claimRef, the volume would go to any claim that fits.
	const rebind = "To bind it to the next claim of that name, remove uid and resourceVersion from its spec.claimRef."
	for ref, store := range a.storage {
		if !store.Released || a.inTrash[ref] || a.Namespace != "" && store.Claim.Namespace != a.Namespace {
			continue
		}
		remedy := fix{rebind + " If its data is not wanted, delete it, and then its disk if that is left:", a.deletion(ref)}
		if volume := cluster.LookAt(ctx, a.View, ref).Object; volume != nil && a.Guard.Keeps(volume) {
			remedy = fix{rebind + " To let it be deleted:", a.on(ref, "keeper", "unkeep")}
		}
		a.report(releasedVolume, nil, &ref, remedy, "%s is Released: %s is gone, and no other claim can bind it.", a.sized(ref), store.Claim)
	}
}
