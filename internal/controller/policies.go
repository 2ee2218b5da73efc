package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/policy"
)

// The status of policies is written at most this often, and again this long after a failure.
const statusPace, statusRetry = 200 * time.Millisecond, 10 * time.Second

// policies are those that the apps have been told of.
type policies struct {
	mu    sync.Mutex
	known map[object.Ref]*cluster.Entry
	// due asks for their status to be checked.
	due chan struct{}
}

func isPolicy(ref object.Ref) bool {
	return ref.GroupKind() == policy.Namespaced.Kind || ref.GroupKind() == policy.ClusterWide.Kind
}

// policyChanged gives a pass to each app that a new or changed policy may reach.
func (r *reconciler) policyChanged(ref object.Ref, old, next *cluster.Entry) {
	if old == nil || next == nil || old.Object.UID != next.Object.UID || !old.Digest.Value.(*policy.Policy).SameSpec(next.Digest.Value.(*policy.Policy)) {
		reached := r.index.near(ref.Namespace)
		for _, key := range reached {
			r.progress.due(key, true)
		}
		r.enqueueAs(routine, reached)
	}
	r.policies.mu.Lock()
	defer r.policies.mu.Unlock()
	if r.policies.known[ref] = next; next == nil {
		delete(r.policies.known, ref)
	}
	signal(r.policies.due)
}

// reportPolicies keeps the status of policies current. No event tells that work is overdue, so it also looks by the clock.
func (r *reconciler) reportPolicies(ctx context.Context) {
	clock := time.NewTicker(statusPace)
	defer clock.Stop()
	var (
		blindSince time.Time
		// retryAt is set while the last write may not have been the last word.
		retryAt time.Time
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-clock.C:
		}
		blind := r.blind()
		if blind != nil && blindSince.IsZero() {
			blindSince, retryAt = time.Now(), time.Now().Add(grace)
			log.FromContext(ctx).Info("blind", "cause", blind.Error())
		} else if blind == nil && !blindSince.IsZero() {
			blindSince, retryAt = time.Time{}, time.Now()
			log.FromContext(ctx).Info("caught up")
		}
		due := !retryAt.IsZero() && time.Now().After(retryAt) || blind == nil && (signalled(r.policies.due) || r.progress.busy())
		if !due {
			continue
		}
		err := r.writePolicies(ctx, blind)
		if retryAt = (time.Time{}); err != nil || blind != nil {
			retryAt = time.Now().Add(statusRetry)
		}
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "cannot write the status of a policy")
		}
	}
}

// writePolicies reads the policies first, then the work that is left, then what was done. So a Ready policy holds.
func (r *reconciler) writePolicies(ctx context.Context, blind error) (err error) {
	r.policies.mu.Lock()
	known := maps.Clone(r.policies.known)
	r.policies.mu.Unlock()
	if len(known) == 0 {
		return nil
	}
	facts := policy.Facts{Kinds: r.client.Kinds(), Settings: r.guard.state().settings, Blind: phrase.Cause(blind)}
	if blind == nil {
		facts.Lagging = r.lagging(ctx, facts.Settings)
	}
	facts.LeftOut = r.leftOut(facts.Settings)
	facts.Tallies = policy.Count(r.cache.Retentions())
	for _, ref := range slices.SortedFunc(maps.Keys(known), object.CompareRefs) {
		e := known[ref]
		if !r.index.shard.has(cmp.Or(ref.Namespace, object.Namespace)) {
			continue
		}
		if status, changed := e.Digest.Value.(*policy.Policy).Status(facts); changed {
			if failed := r.client.PatchStatus(ctx, e.Object, status, "status"); !errors.Is(failed, app.ErrStale) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}
