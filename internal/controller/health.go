package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/policy"
)

const (
	// healthPace is how often the verdict is worked out, which takes no request. The conditions are
	// read when it changes, and else every healthReread, since their object may have been made anew.
	healthPace, healthReread = time.Second, 15 * time.Second
	// farewellTimeout bounds the last write, which holds up the handover of the lease.
	farewellTimeout = 3 * time.Second
)

// healthReport says in the conditions of object.Health whether the cluster is protected. The tool that has installed Keeper reads them.
type healthReport struct {
	*reconciler
	patience policy.Patience
	// ready is what the stored conditions said when they were last read or written.
	ready bool
	// caughtUp is true once each app has had its first pass. Until then a trouble may not have come to light.
	caughtUp bool
}

// Start implements manager.Runnable. Only the leader runs it.
func (h *healthReport) Start(ctx context.Context) error {
	var (
		told    app.Notice
		readAt  time.Time
		problem string
	)
	for {
		select {
		case <-ctx.Done():
			h.farewell(ctx)
			return nil
		case <-time.After(healthPace):
		}
		verdict := h.verdict(ctx)
		// This also starts and stops the clock of a trouble.
		overlooked := h.patience.Overlooks(object.Health.Name, h.ready, verdict)
		if overlooked || verdict.Level == app.Advice && !h.caughtUp || verdict == told && time.Since(readAt) < healthReread {
			continue
		}
		written, err := h.tell(ctx, verdict)
		if written || err != nil && !errors.Is(err, app.ErrStale) {
			told, readAt = verdict, time.Now()
		}
		if cause := phrase.Cause(err); cause != problem && !errors.Is(err, app.ErrStale) && ctx.Err() == nil {
			if problem = cause; err != nil {
				log.FromContext(ctx).Error(err, "cannot report Keeper's health; apply its current manifests, or run: keeper install")
			}
		}
	}
}

// verdict names the worst trouble. One that is Waiting may well pass by itself.
func (h *healthReport) verdict(ctx context.Context) app.Notice {
	// This is read first, since a pass that ends may bring a trouble to light.
	h.caughtUp = h.caughtUp || h.started.Load() && !h.progress.unchecked()
	guard := h.guard.state()
	switch {
	case guard.problem != "":
		return app.GuardNotice(guard.problem)
	case guard.settings.Audit:
		return app.AuditNotice()
	case guard.unready != nil:
		return app.Noticef(app.Waiting, "GuardUnchecked", "Keeper cannot tell whether its guard is on: %s.", phrase.Cause(guard.unready))
	case !h.started.Load():
		return policy.BlindNotice(errNoLists.Error())
	}
	if err := h.blind(); err != nil {
		return policy.BlindNotice(phrase.Cause(err))
	}
	if err := h.holdsVolumes(nil); err != nil {
		return app.Noticef(app.Waiting, "TrashNotEnforced", "The disk of a deleted claim may be wiped at once: %s.", phrase.Cause(err))
	}
	for _, watcher := range app.Each[app.Watcher](h.client.Tools()) {
		if why := watcher.WhyUnreadable(ctx, cachedReader{h.cache}, guard.settings); why != "" {
			return app.Noticef(app.Waiting, "UpstreamUnreadable", "%s. Keeper keeps the claims of its releases meanwhile, and may miss other objects.", why)
		}
	}
	return app.Noticef(app.Advice, "Protected", "The guard is enforced, and the controller sees all that it needs to.")
}

// tell reports whether the conditions say what the verdict does. They do not while a trouble is overlooked.
func (h *healthReport) tell(ctx context.Context, verdict app.Notice) (bool, error) {
	stored, err := app.FetchAs[policyv1.PodDisruptionBudget](ctx, h.client, object.Health)
	if err != nil {
		return false, err
	}
	h.ready = apimeta.IsStatusConditionTrue(stored.Status.Conditions, meta.ReadyCondition)
	if h.patience.Overlooks(object.Health.Name, h.ready, verdict) {
		return false, nil
	}
	conditions := withHealth(stored.Status.Conditions, verdict)
	if equality.Semantic.DeepEqual(conditions, stored.Status.Conditions) {
		return true, nil
	}
	if err := h.client.PatchStatus(ctx, &object.Object{Ref: object.Health, ResourceVersion: stored.ResourceVersion}, conditions, "status", "conditions"); err != nil {
		return false, err
	}
	h.ready = verdict.Level == app.Advice
	return true, nil
}

// withHealth leaves Kubernetes' own condition as it is. Fleet and Argo CD go by Ready, while Flux and Helm's --wait go by Reconciling alone.
// There is no Stalled, at which they would give up on the very upgrade that mends the trouble. Nor may they wait for audit mode to end.
func withHealth(stored []metav1.Condition, verdict app.Notice) []metav1.Condition {
	conditions, audit := slices.Clone(stored), verdict == app.AuditNotice()
	verdict.Level, verdict.Message = min(verdict.Level, app.Waiting), verdict.Reason+": "+verdict.Message // Fleet shows only the message
	if policy.SetReady(&conditions, 0, verdict); audit {
		apimeta.RemoveStatusCondition(&conditions, meta.ReconcilingCondition)
	}
	return conditions
}

// farewell says that the controller has stopped, unless another is to take over. A Deployment with no replicas counts as ready for every tool.
func (h *healthReport) farewell(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	if h.lease != nil {
		own, err := app.FetchAs[appsv1.Deployment](ctx, h.client, object.Controller)
		if err != nil || own.Spec.Replicas == nil || *own.Spec.Replicas > 0 {
			return
		}
	}
	stopped := app.Noticef(app.Stalled, "ControllerStopped", "Keeper's controller has been stopped. The guard goes on refusing deletions, so removals may wait until the controller is back.")
	err := app.ErrStale
	for errors.Is(err, app.ErrStale) {
		_, err = h.tell(ctx, stopped)
	}
	if err != nil {
		log.FromContext(ctx).Info("cannot report that the controller stops", "cause", phrase.Cause(err))
	}
}

// standbyFarewell speaks for a replica that ends before it leads, as one does that is scaled away while a crashed leader's lease runs out.
type standbyFarewell struct{ *reconciler }

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (standbyFarewell) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (s standbyFarewell) Start(ctx context.Context) error {
	if <-ctx.Done(); s.lease != nil && !s.elected.Load() {
		(&healthReport{reconciler: s.reconciler}).farewell(ctx)
	}
	return nil
}

// cachedReader is the cache as an adapter reads it outside a pass.
type cachedReader struct{ *cluster.Cache }

func (c cachedReader) Look(ctx context.Context, ref object.Ref) app.Lookup {
	return cluster.LookAt(ctx, c.Cache, ref)
}
