package discard

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/inventory"
)

// judge gives each leftover that has to stay its objection, and previews the deletion of the others.
// One that stays may need another, so it goes round until no more do.
func (s *survey) judge(ctx context.Context) []*cascade.Result {
	if len(s.leftovers) == 0 {
		return nil
	}
	storage, volumes := s.Storage(ctx), map[object.Ref]*trash.Volume{}
	inventory.Each(ctx, s.Inventory, object.VolumeKind, "", func(whole *corev1.PersistentVolume) {
		volume := trash.ReadVolume(s.client.Tools().Vocabulary, whole)
		volumes[volume.Ref()] = volume
	})
	for _, l := range s.leftovers {
		l.volume = volumes[l.Ref]
		l.holdBack(cmp.Or(s.offLimits(ctx, l.Object), s.appMayNeed(l)))
	}
	for {
		objected := false
		for _, l := range withAction(s.leftovers, FollowClaim) {
			objected = l.holdBack(s.outlastsItsClaim(l.volume)) || objected
		}
		var going []*object.Object
		for _, l := range withAction(s.leftovers, Delete, FollowClaim) {
			going = append(going, l.Object)
		}
		uses := s.InUse(ctx, going, storage)
		for _, o := range going {
			objected = s.chosen[o.Ref].holdBack(cmp.Or(inUse(uses[o.Ref]), s.ownerStays(ctx, o))) || objected
		}
		if objected {
			continue
		}
		if previews, settled := s.preview(ctx); settled {
			return previews
		}
	}
}

// offLimits is for what no discard takes, whoever uses it.
func (s *survey) offLimits(ctx context.Context, o *object.Object) objection {
	key, _, isRecord := s.client.Tools().RecordOf(o)
	switch {
	case o.PartOfKeeper():
		return objection{needed, "it is part of Keeper, which keeper uninstall removes"}
	case o.Ref.GroupKind() == cluster.RetentionKind.GroupKind():
		return objection{needed, "it remembers an app's keeps, and goes by itself once they have ended"}
	case isRecord:
		return objection{needed, "it is the record of " + phrase.OneLine(key.Title())}
	case s.drives(ctx, o):
		return objection{needed, "its deletion would remove the app that it drives"}
	case o.LockedBy() != "":
		return objection{needed, phrase.OneLine(o.LockedBy()) + " is locked, and keeps it; ask whoever administers that policy"}
	case s.Namespace != "" && o.Ref.Namespace != s.Namespace:
		return objection{unknown, "what may use it is outside namespace " + s.Namespace + ", and cannot be read"}
	}
	return objection{}
}

// appMayNeed is for an object whose app is out of sight, or is about to come back.
func (s *survey) appMayNeed(l *leftover) objection {
	a := s.apps[l.app]
	switch {
	case s.Unseen(l.Object), a != nil && a.Exists() && !a.Readable():
		return objection{unknown, l.appTitle() + " may still apply it, and cannot be read"}
	case a == nil || a.Exists():
	case a.Parent.Object != nil && !a.Parent.Leaving:
		return objection{needed, a.Parent.Name + " still exists, and may install it again"}
	case a.Parent.Unreadable != "":
		return objection{unknown, "what drove its app may still exist, and cannot be read"}
	}
	return objection{}
}

// outlastsItsClaim is for a volume. None is deleted as an object, since that would leave its disk with nothing that names it.
func (s *survey) outlastsItsClaim(v *trash.Volume) objection {
	if v == nil {
		return objection{unknown, "its reclaim policy cannot be read"}
	}
	switch claim := s.objects[v.Claim]; {
	case v.Record != nil && (claim == nil || !v.IsFor(claim.UID)):
		return objection{expected, "it is in the trash, from which keeper trash purge removes it with its disk"}
	case v.Policy == trash.Retain:
		return objection{expected, "its reclaim policy is Retain, so it and its disk are yours to remove"}
	case claim == nil || !v.IsFor(claim.UID):
		return objection{expected, "a volume goes only with its claim, and it has none"}
	case !s.goes(claim.Ref):
		return objection{expected, fmt.Sprintf("a volume goes only with its claim, and %s is not discarded", claim.Ref)}
	}
	return objection{}
}

func inUse(why string) objection {
	switch why {
	case "":
		return objection{}
	case inventory.UseUnknown:
		return objection{unknown, why}
	}
	return objection{needed, why}
}

// ownerStays is for what an operator still looks after, such as the claim of a database that has no pods just now.
func (s *survey) ownerStays(ctx context.Context, o *object.Object) objection {
	for _, owner := range o.Owners {
		ref := s.View.Scoped(object.OwnerRef(o, owner))
		switch seen := cluster.LookAt(ctx, s.View, ref); {
		case seen.Unreadable != "":
			return objection{unknown, fmt.Sprintf("its owner, %s, cannot be read", ref)}
		case seen.Object != nil && seen.Object.UID == owner.UID && !seen.Object.Deleting && !s.goes(ref):
			return objection{needed, fmt.Sprintf("%s owns it", ref)}
		}
	}
	return objection{}
}
