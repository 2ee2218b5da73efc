package controller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/metrics"
)

// lookAgain is the wait after a write or a conflict. The watch's event normally comes sooner.
const lookAgain = 500 * time.Millisecond

// slowPass is how long one pass may hold up what waits for all releases: the objects
// of no release, and the status of policies. Then they go on as if it had failed.
const slowPass = 10 * time.Second

// reconciler runs the engine for each release that may have something due.
type reconciler struct {
	client   *cluster.Client
	adapters []core.Adapter
	guard    *guardWatch
	reporter engine.Reporter
	metrics  *metrics.Collector
	index    *index
	policies policies
	patience *engine.Patience

	// These are set when this replica starts to lead.
	cache *cluster.Cache
	queue priorityqueue.PriorityQueue[core.ReleaseKey]
	// started is true once the first lists are in.
	started atomic.Bool
	// kindsChanged asks for discovery to be repeated.
	kindsChanged chan struct{}
}

// Reconcile implements reconcile.TypedReconciler.
func (r *reconciler) Reconcile(ctx context.Context, key core.ReleaseKey) (reconcile.Result, error) {
	state := r.guard.state()
	e := engine.Engine{
		Client: r.client, Adapters: r.adapters, Index: r.index, Known: r.cache, Reporter: r.reporter,
		Settings: state.settings, GuardProblem: state.problem, Patience: r.patience,
	}
	began := r.index.epoch()
	passed := r.metrics.Begin(key)
	overdue := time.AfterFunc(slowPass, func() {
		r.enqueue(r.index.passed(key, engine.Result{})...)
		r.settle(key, began)
	})
	result, err := e.Pass(ctx, r.cache, key)
	overdue.Stop()
	passed(ctx, result, err)
	r.enqueue(r.index.passed(key, result)...)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return reconcile.Result{}, nil //nolint:nilerr // a shutdown is no failure
	case errors.Is(err, cluster.ErrStale), err == nil && result.Wrote:
		return reconcile.Result{RequeueAfter: lookAgain}, nil
	}
	r.settle(key, began)
	if err == nil && result.Unread != nil {
		err = fmt.Errorf("what is kept stays kept, because a read has failed: %s", core.Cause(result.Unread))
	}
	if err != nil || result.Plan.Due.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(result.Plan.Due), time.Millisecond)}, nil
}

func (r *reconciler) settle(key core.ReleaseKey, began int) {
	r.index.settle(key, began)
	signal(r.policies.due)
}

// A release that only may have something due, as each one after a start, yields to those with news.
const (
	urgent  = 0
	routine = -1
)

func (r *reconciler) enqueue(keys ...core.ReleaseKey) { r.enqueueAs(urgent, keys) }

func (r *reconciler) enqueueAs(priority int, keys []core.ReleaseKey) {
	for _, key := range keys {
		if r.index.shard.has(key.Namespace) {
			r.metrics.Due(key)
			r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, key)
		}
	}
}
