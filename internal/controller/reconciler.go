package controller

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/enforce"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/metrics"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/reclaim"
)

const (
	// lookAgain is the wait after a write or a conflict. The watch's event normally comes sooner.
	lookAgain = 500 * time.Millisecond
	// longestWait is the most that an app in trouble waits for its next pass.
	longestWait = 2 * time.Minute
	// lastingConflict is how long passes may end in nothing but conflicts before that counts as a failure.
	lastingConflict = 5 * time.Second
	// slowPass is how long an app's first pass may hold up those who only may depend on it: the
	// objects of no app, and the policies of other namespaces.
	slowPass = 10 * time.Second
)

// reconciler runs the engine for each app that may have something due.
type reconciler struct {
	client    cluster.Cluster
	guard     *guardWatch
	reporter  engine.Reporter
	metrics   *metrics.Collector
	gauges    *metrics.Trash
	index     *index
	progress  *progress
	policies  policies
	selection *selection
	patience  *engine.Patience
	// lease is nil if there is no election.
	lease *lease

	// These are set when this replica starts to lead.
	cache    *cluster.Cache
	enforcer *enforce.Enforcer
	trash    *reclaim.Worker
	queue    priorityqueue.PriorityQueue[object.AppKey]
	// elected is true from then on, and started once the first lists are in.
	elected, started atomic.Bool
	// kindsChanged asks for discovery to be repeated.
	kindsChanged chan struct{}
}

func newReconciler(guard *guardWatch, reporter engine.Reporter, shard Shard, lease *lease, unreadyAfter time.Duration) *reconciler {
	r := &reconciler{client: guard.client, guard: guard, reporter: reporter, index: newIndex(shard),
		lease: lease, gauges: &metrics.Trash{}, progress: newProgress(), patience: engine.NewPatience(), selection: newSelection(),
		policies: policies{known: map[object.Ref]*cluster.Entry{}, due: make(chan struct{}, 1), patience: policy.Patience{Length: unreadyAfter}}}
	r.metrics = metrics.New(guard.client, r.health)
	return r
}

// Reconcile implements reconcile.TypedReconciler.
func (r *reconciler) Reconcile(ctx context.Context, key object.AppKey) (reconcile.Result, error) {
	state := r.guard.state()
	e := engine.Engine{
		Cluster: r.cache, Index: r.index, Reporter: r.reporter,
		Settings: state.settings, GuardProblem: state.problem, Patience: r.patience,
		InForce: r.enforcer.InForce(), Register: r.enforcer.Register,
	}
	r.progress.begin(key)
	defer signal(r.policies.due)
	passed := r.metrics.Begin(key)
	// Those who stop waiting for a pass that is slow to write still have to know which objects are its own.
	var planned atomic.Pointer[engine.Result]
	planned.Store(&engine.Result{})
	e.Planned = func(result engine.Result) { planned.Store(&result) }
	overdue := time.AfterFunc(slowPass, func() { r.enqueue(r.index.passed(key, *planned.Load())...) })
	result, err := e.Pass(ctx, key)
	overdue.Stop()
	passed(ctx, result, err)
	r.enqueue(r.index.passed(key, result)...)
	if errors.Is(ctx.Err(), context.Canceled) {
		return reconcile.Result{}, nil //nolint:nilerr // a shutdown is no failure
	}
	if err == nil && !result.Wrote && !result.Pending && !r.cacheHas(ctx, result) {
		err = app.ErrStale
	}
	return r.conclude(ctx, &e, key, result, err)
}

// cacheHas reports whether the cache has caught up with the app's Retention, if it has one. Policies count from the cache.
func (r *reconciler) cacheHas(ctx context.Context, result engine.Result) bool {
	seen, report := result.Snapshot.Retention, result.Plan.Report
	if seen == nil {
		return true
	}
	cached, _ := r.cache.Retention(ctx, result.Snapshot.Key)
	return cached != nil && cached.Generation >= seen.Generation && (report == nil || equality.Semantic.DeepEqual(cached.Status.Policies, report.Policies))
}

// conclude makes the outcome of a pass known, and says when the next is due.
func (r *reconciler) conclude(ctx context.Context, e *engine.Engine, key object.AppKey, result engine.Result, err error) (reconcile.Result, error) {
	stale := errors.Is(err, app.ErrStale)
	fruitless := !result.Wrote && (stale || result.Unread != nil || unrecorded(result))
	fruitlessFor := r.progress.fruitlessFor(key, fruitless)
	// Waiting for as long as the trouble has lasted doubles the wait each time.
	retry := reconcile.Result{RequeueAfter: min(max(fruitlessFor, lookAgain), longestWait)}
	if stale && fruitlessFor < lastingConflict || err == nil && (result.Wrote || result.Pending) {
		return retry, nil
	}
	r.progress.finish(key, gapsOf(result, err))
	if failed(err) {
		r.metrics.Failed(key, engine.FailureNotice(err))
		if err := e.ReportFailure(ctx, key, err); err != nil && !errors.Is(err, app.ErrStale) {
			log.FromContext(ctx).Error(err, "cannot report a failed pass")
		}
	}
	switch {
	case stale:
		log.FromContext(ctx).Error(err, "each pass ends in a conflict")
		return retry, nil
	case err != nil:
		return reconcile.Result{}, err
	case result.Unread != nil:
		log.FromContext(ctx).Error(errors.New(phrase.Cause(result.Unread)), "what is kept stays kept, because a read has failed")
	case fruitless:
	case len(result.Snapshot.Unread) > 0:
		retry.RequeueAfter = longestWait // a watch or discovery normally tells sooner
	default:
		retry.RequeueAfter = 0
	}
	if left := max(time.Until(result.Plan.Due), time.Millisecond); !result.Plan.Due.IsZero() && (retry.IsZero() || left < retry.RequeueAfter) {
		retry.RequeueAfter = left
	}
	return retry, nil
}

// An app that only may have something due, as each one after a start, yields to those with news.
const (
	urgent  = 0
	routine = -1
)

func (r *reconciler) enqueue(keys ...object.AppKey) { r.enqueueAs(urgent, keys) }

// enqueueUnchecked is for work that no policy may turn Ready before.
func (r *reconciler) enqueueUnchecked(key object.AppKey, after time.Duration) {
	if r.index.shard.has(key.Namespace) {
		r.metrics.Due(key)
		r.progress.due(key, true)
		r.queue.AddWithOpts(priorityqueue.AddOpts{After: after}, key)
	}
}

func (r *reconciler) enqueueAs(priority int, keys []object.AppKey) {
	for _, key := range keys {
		if r.index.shard.has(key.Namespace) {
			r.metrics.Due(key)
			r.progress.due(key, false)
			r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, key)
		}
	}
}
