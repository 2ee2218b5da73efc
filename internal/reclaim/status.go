package reclaim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/trashcan"
)

// writeStatus brings the status of each TrashPolicy up to date.
func (w *Worker) writeStatus(ctx context.Context, seen view, left []leftOver) (err error) {
	tallies := seen.Tallies(seen.with.Wanted)
	for _, p := range seen.Policies {
		status, t := *p.Status.DeepCopy(), tallies[p.Name]
		status.Covered, status.Trashed, status.Storage = t.Covered, t.Trashed, *resource.NewQuantity(t.Bytes, resource.BinarySI)
		err = errors.Join(err, w.patchStatus(ctx, p, status, w.verdict(seen, p, t, left)))
	}
	return err
}

// reportBlind takes Ready from the policies, if at least those can be read.
func (w *Worker) reportBlind(ctx context.Context, cause error) (err error) {
	var c trash.Cluster
	_ = trashcan.ReadPolicies(ctx, w.cache, &c) // the caller tells of its own failure
	for _, p := range c.Policies {
		err = errors.Join(err, w.patchStatus(ctx, p, *p.Status.DeepCopy(),
			app.Noticef(app.Waiting, "Blind", "Keeper cannot see all volumes and claims: %s. Held volumes wait meanwhile.", phrase.Cause(cause))))
	}
	return err
}

func (w *Worker) patchStatus(ctx context.Context, p *v1alpha1.TrashPolicy, status v1alpha1.TrashPolicyStatus, verdict app.Notice) error {
	if w.Patience.Overlooks(p.Name, policy.IsReady(p.Status.Conditions, p.Generation) && w.enforcer.Hold.State().Enforced(), verdict) {
		return nil
	}
	status.ObservedGeneration = p.Generation
	policy.SetReady(&status.Conditions, p.Generation, verdict)
	if equality.Semantic.DeepEqual(status, p.Status) {
		return nil
	}
	o := &object.Object{Ref: object.NewRef(trash.Policies.Kind, "", p.Name), ResourceVersion: p.ResourceVersion}
	if err := w.cache.PatchStatus(ctx, o, status, "status"); !errors.Is(err, app.ErrStale) {
		return err
	}
	return nil
}

// verdict says whether a policy is Ready. A volume with no note gets the longest time that could apply, so a new one does not make it unready.
func (w *Worker) verdict(seen view, p *v1alpha1.TrashPolicy, t trash.Tally, left []leftOver) app.Notice {
	rule, _ := seen.with.Wanted.Policy(p.Name)
	hold := w.enforcer.Hold.State()
	lacksIt := func(rules trash.Rules) bool {
		stored, ok := rules.Policy(p.Name)
		return !ok || !stored.Gone.IsZero() || !equality.Semantic.DeepEqual(stored.Spec, p.Spec)
	}
	enforced := hold.Enforced() && !slices.ContainsFunc(hold.InForce, lacksIt)
	left = slices.DeleteFunc(slices.Clone(left), func(l leftOver) bool {
		return !seen.About(rule, l.Volume) && (enforced || l.Purpose != trash.PurposeTrash)
	})
	failed := slices.IndexFunc(left, func(l leftOver) bool { return l.failure != "" })
	wasReady := policy.IsReady(p.Status.Conditions, p.Generation)
	switch {
	case seen.Settings.Audit:
		return app.Noticef(app.Stalled, "AuditMode", "Keeper is in audit mode, and holds no volume.")
	case rule.Problem() != nil:
		return app.Noticef(app.Stalled, "Invalid", "Part of the policy is not understood, and shortens no volume's time: %s.", phrase.OneLine(rule.Problem().Error()))
	case failed >= 0:
		return app.Noticef(app.Waiting, "WriteRefused", "%s.", left[failed].failure)
	case !enforced && hold.Problem != "":
		return app.Noticef(app.Waiting, "NotEnforced", "%s.", phrase.Capitalized(hold.Problem))
	case !enforced, len(left) > 0 && !wasReady:
		return app.Noticef(app.Waiting, "Progressing", "The policy is on its way to the API server and to the volumes.")
	}
	return app.Noticef(app.Advice, "Applied", "%s", summary(rule, t))
}

func summary(rule trash.Policy, t trash.Tally) string {
	message := fmt.Sprintf("It covers %s, and has %d in the trash.", phrase.Count(t.Covered, "volume"), t.Trashed)
	switch {
	case t.Selected == 0:
		message += " It selects no volume in use whose reclaim policy is Delete."
	case !rule.GivesTime():
		message = fmt.Sprintf("It turns the trash off for %s.", phrase.Count(t.Selected-t.Outlasted, "volume"))
	}
	if t.Outlasted > 0 {
		message += fmt.Sprintf(" Another TrashPolicy, or one deleted less than a day ago, gives more time to %d.", t.Outlasted)
	}
	return message
}
