package reclaim

import (
	"context"
	"errors"
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/enforce"
	"keeper.dev/keeper/internal/trashcan"
)

// view is one reading of the cluster, and what follows from it.
type view struct {
	*trash.Cluster
	with trash.Controller
	plan trash.Plan
}

// look reads and plans.
func (w *Worker) look(ctx context.Context, from cluster.Cluster, hold enforce.HoldState) (view, error) {
	c, err := trashcan.Read(ctx, from, w.controller.Settings())
	if err == nil {
		err = trashcan.ReadPolicies(ctx, from, c)
	}
	if err != nil {
		return view{}, err
	}
	// While the classes cannot be read, a new pool gets trash that it need not have, which is no reason to stop.
	c.Pools = hold.Latest().Pools
	_ = trashcan.ReadPools(ctx, from, c)
	with := trash.Controller{Wanted: c.Wanted(hold.Latest()), InForce: hold.InForce, Enforced: hold.Enforced(), Keeps: keeps(c.Settings, w.enforcer.InForce)}
	with.CanWait, with.Peek = w.writer.canWait(), w.cache.Peek
	with.Witnessed = w.witness.deletions(c, func() (trash.Rules, error) {
		fresh := *c
		settings, err := w.controller.FreshSettings(ctx)
		fresh.Settings, err = settings, errors.Join(err, trashcan.ReadPolicies(ctx, w.cache.Live(), &fresh))
		return fresh.Wanted(with.Wanted), err
	})
	return view{c, with, c.Plan(with)}, nil
}

// keeps goes by all that can make the API server refuse to delete a claim, so that no Namespace waits in vain.
// Of a claim that is being deleted, only a mark or a tag says that it was not meant to be.
func keeps(settings object.Settings, inForce func() app.InForce) trash.Keeps {
	return func(claim, namespace *object.Object) bool {
		if settings.Guards(claim.Undeleted()) {
			return true
		}
		f := inForce()
		return !claim.Deleting && (f.MayHave(claim.UID) && !claim.SaysNo() && !claim.Ended().Present ||
			slices.ContainsFunc(slices.Concat(f.Rules, f.Leaving), func(rule app.Rule) bool { return rule.Guards(settings, claim, namespace.Undeleted()) }))
	}
}

// confirmGone drops the changes that take a claim for gone which the cache has merely not seen yet. Its watch brings the next round.
func (w *Worker) confirmGone(ctx context.Context, seen *view) error {
	missing := func(change trash.Change) bool {
		claim := seen.Claims[change.Volume.Claim]
		return (change.Purpose == trash.PurposeTrash || change.Purpose == trash.PurposeLetGo) && (claim == nil || claim.UID != change.Volume.ClaimUID)
	}
	var claims []object.Ref
	for _, change := range seen.plan.Changes {
		if missing(change) && w.writer.isDue(change.Volume) {
			claims = append(claims, change.Volume.Claim)
		}
	}
	found := w.cache.Live().Look(ctx, claims)
	for _, lookup := range found {
		if lookup.Unreadable != "" {
			return errors.New("list claims: " + lookup.Unreadable)
		}
	}
	seen.plan.Changes = slices.DeleteFunc(seen.plan.Changes, func(change trash.Change) bool {
		claim := found[change.Volume.Claim].Object
		return missing(change) && claim != nil && claim.UID == change.Volume.ClaimUID
	})
	return nil
}
