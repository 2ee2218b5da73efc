package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/policy"
)

// The status of policies is written at most this often, and again this long after a failure.
const statusPace, statusRetry = 200 * time.Millisecond, 10 * time.Second

// policies are those that the releases have been told of.
type policies struct {
	mu    sync.Mutex
	known map[core.Ref]*cluster.Entry
	// due asks for their status to be checked.
	due chan struct{}
}

func isPolicy(ref core.Ref) bool {
	return ref.GroupKind() == policy.Namespaced.Kind || ref.GroupKind() == policy.ClusterWide.Kind
}

// policyChanged gives a pass to each release that a new or changed policy may reach.
func (r *reconciler) policyChanged(ref core.Ref, old, next *cluster.Entry) {
	if old == nil || next == nil || old.Object.UID != next.Object.UID ||
		old.Digest.Value.(*policy.Policy).Generation != next.Digest.Value.(*policy.Policy).Generation {
		r.enqueueAs(routine, r.index.unsettle(ref.Namespace))
	}
	r.policies.mu.Lock()
	defer r.policies.mu.Unlock()
	if r.policies.known[ref] = next; next == nil {
		delete(r.policies.known, ref)
	}
	signal(r.policies.due)
}

// reportPolicies keeps the status of policies current.
func (r *reconciler) reportPolicies(ctx context.Context) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.policies.due:
		case <-retry:
		}
		retry = nil
		if err := r.writePolicies(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "cannot write the status of a policy")
			retry = time.After(statusRetry)
		}
		select {
		case <-ctx.Done():
		case <-time.After(statusPace):
		}
	}
}

// writePolicies waits for each release to have been brought in line, so that a Ready policy holds.
func (r *reconciler) writePolicies(ctx context.Context) error {
	r.policies.mu.Lock()
	known := maps.Clone(r.policies.known)
	r.policies.mu.Unlock()
	if len(known) == 0 || !r.index.settled() {
		return nil
	}
	retentions, err := r.cache.Retentions(ctx)
	if err != nil {
		return err
	}
	tallies, settings := policy.Count(retentions), r.guard.state().settings
	for ref, e := range known {
		if ref.Namespace != "" && !settings.CoversNamespace(ref.Namespace) || !r.index.shard.has(cmp.Or(ref.Namespace, core.Namespace)) {
			continue
		}
		p := e.Digest.Value.(*policy.Policy)
		if status, changed := p.Status(r.client.Kinds.Table(), settings, tallies[p.Source]); changed {
			if failed := r.client.PatchStatus(ctx, e.Object, status, "status"); !errors.Is(failed, cluster.ErrStale) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}
