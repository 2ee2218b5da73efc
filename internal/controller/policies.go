package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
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
	// unenforcedSince says, by the ID of a rule, since when the API server has been without it. Only reportPolicies uses it.
	unenforcedSince map[string]time.Time
	// patience is that with their troubles. Only reportPolicies uses it too.
	patience policy.Patience
}

// enforcementGrace is how long a rule may be on its way to the API server before its policy says so.
const enforcementGrace = 5 * time.Second

func (p *policies) all() map[object.Ref]*cluster.Entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.known)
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
		defer r.enforcer.Poke()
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
		// awaited is true while a policy's status is about to change by the clock alone.
		awaited bool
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
		due := !retryAt.IsZero() && time.Now().After(retryAt) || blind == nil && (signalled(r.policies.due) || awaited || r.progress.busy())
		if !due {
			continue
		}
		var err error
		awaited, err = r.tendPolicies(ctx, blind)
		if retryAt = (time.Time{}); err != nil || blind != nil {
			retryAt = time.Now().Add(statusRetry)
		}
		if err != nil && !errors.Is(err, app.ErrStale) && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "cannot finish the work on policies")
		}
	}
}

// tendPolicies reads the policies first, then the work that is left, then what was done. So a Ready policy holds.
// It reports whether something may become overdue with no further event.
func (r *reconciler) tendPolicies(ctx context.Context, blind error) (awaited bool, err error) {
	known := r.policies.all()
	state := r.guard.state()
	facts := policy.Facts{Kinds: r.client.Kinds(), Settings: state.settings, GuardProblem: state.problem, Blind: phrase.Cause(blind), Untagged: map[string]time.Duration{}}
	asked := r.rulesOf(known)
	retired := r.enforcer.Policies.Retired(asked)
	if blind == nil {
		r.reselect(ctx, slices.Concat(asked, retired), facts.Settings)
	}
	if len(known)+len(retired) == 0 {
		return false, nil
	}
	for id, since := range r.selection.oldest() {
		facts.Untagged[id] = time.Since(since)
		awaited = awaited || facts.Untagged[id] < 2*grace
	}
	if blind == nil {
		facts.Lagging = r.lagging(ctx, facts.Settings)
		err = r.retire(ctx, retired, asked, facts)
	}
	facts.Namespaces = slices.SortedFunc(slices.Values(r.cache.Seen(object.NamespaceKind, nil)), object.Compare)
	facts.Tallies = policy.Count(r.cache.Retentions())
	unenforcedSince := map[string]time.Time{}
	var stale error // An event follows most stale writes, but none follows a 404 from a proxy.
	for _, ref := range slices.SortedFunc(maps.Keys(known), object.CompareRefs) {
		if !r.index.shard.has(cmp.Or(ref.Namespace, object.Namespace)) {
			continue
		}
		var enforcement policy.Enforcement
		if rule := known[ref].Digest.Value.(*policy.Policy).Compiled(facts.Kinds); rule != nil {
			named, _ := rule.Kinds()
			enforcement = policy.Enforcement{Standing: r.enforcer.Policies.Standing(rule), Unwatched: phrase.Cause(r.cache.Behind(named))}
			if !enforcement.Enforced {
				unenforcedSince[rule.ID] = cmp.Or(r.policies.unenforcedSince[rule.ID], time.Now())
				enforcement.Overdue = time.Since(unenforcedSince[rule.ID]) >= enforcementGrace
				awaited = awaited || !enforcement.Overdue
			}
		}
		if failed := r.writeStatus(ctx, known[ref], facts, enforcement); errors.Is(failed, app.ErrStale) {
			stale = failed
		} else {
			err = errors.Join(err, failed)
		}
	}
	r.policies.unenforcedSince = unenforcedSince
	return awaited || !r.policies.patience.Due().IsZero(), cmp.Or(err, stale)
}

// writeStatus also warns of a policy that turns out to keep nothing, since that is Ready too.
func (r *reconciler) writeStatus(ctx context.Context, e *cluster.Entry, facts policy.Facts, enforcement policy.Enforcement) error {
	p := e.Digest.Value.(*policy.Policy)
	status, changed := p.Status(facts, enforcement, &r.policies.patience)
	if !changed {
		return nil
	}
	if err := r.client.PatchStatus(ctx, e.Object, status, "status"); err != nil {
		return err
	}
	if ready := apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition); ready.Reason == policy.ReasonNoMatch && !p.SaidNoMatch() {
		on := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: e.Object.Ref.Namespace, Name: e.Object.Ref.Name, UID: e.Object.UID}}
		on.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(e.Object.Ref.Kind))
		r.reporter.Event(engine.Event{On: on, Warning: true, Reason: ready.Reason, Message: ready.Message})
	}
	return nil
}
