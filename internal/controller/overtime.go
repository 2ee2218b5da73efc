package controller

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"keeper.dev/keeper/core/object"
)

const (
	// workersPatience is how long a worker waits for a pass, and longestPass how long that may take in all.
	workersPatience, longestPass = 5 * time.Second, 5 * time.Minute
	// overtimePerWorker bounds the passes that go on without a worker, since each holds an app in memory.
	overtimePerWorker = 32
)

// overtime lets a slow pass go on without its worker, so that apps whose requests hang do not stop the others.
// It then does the queue's part: an app has one pass at a time, and gets another if it became due meanwhile.
type overtime struct {
	passes reconcile.TypedReconciler[object.AppKey]
	// queue returns the workers' queue, which exists once they run.
	queue    func() workqueue.TypedRateLimitingInterface[object.AppKey]
	patience time.Duration
	// places has one value for each pass in overtime.
	places chan struct{}

	mu sync.Mutex
	// dueAgain has an entry for each app with such a pass.
	dueAgain map[object.AppKey]bool
	// slow has the apps whose last pass outlasted the patience. No worker waits for their next.
	slow map[object.AppKey]bool
}

func newOvertime(passes reconcile.TypedReconciler[object.AppKey], queue func() workqueue.TypedRateLimitingInterface[object.AppKey], workers int) *overtime {
	return &overtime{
		passes: passes, queue: queue, patience: workersPatience, places: make(chan struct{}, workers*overtimePerWorker),
		dueAgain: map[object.AppKey]bool{}, slow: map[object.AppKey]bool{},
	}
}

func (o *overtime) gauge() prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "keeper_slow_passes", Help: "Passes that go on without a worker, because they are slow."},
		func() float64 { return float64(len(o.places)) })
}

type passOutcome struct {
	result reconcile.Result
	err    error
}

// Reconcile implements reconcile.TypedReconciler.
func (o *overtime) Reconcile(ctx context.Context, key object.AppKey) (reconcile.Result, error) {
	patience, running := o.admit(key)
	if running {
		return reconcile.Result{}, nil
	}
	ended := make(chan passOutcome, 1)
	go func() { ended <- o.run(ctx, key) }()
	select {
	case outcome := <-ended:
		return outcome.result, outcome.err
	case <-time.After(patience):
	}
	select {
	case outcome := <-ended:
		return outcome.result, outcome.err
	case o.places <- struct{}{}:
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dueAgain[key] = false
	go func() { o.requeue(ctx, key, <-ended) }()
	return reconcile.Result{}, nil
}

// admit says how long to wait for the app's pass. If one is still running, it asks for another after that.
func (o *overtime) admit(key object.AppKey) (patience time.Duration, running bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, running = o.dueAgain[key]; running {
		o.dueAgain[key] = true
	}
	if o.slow[key] {
		return 0, running
	}
	return o.patience, running
}

func (o *overtime) run(ctx context.Context, key object.AppKey) (outcome passOutcome) {
	ctx, cancel := context.WithTimeout(ctx, longestPass)
	defer cancel()
	defer func(began time.Time) {
		// The controller would catch a panic only on the worker's own goroutine.
		if cause := recover(); cause != nil {
			outcome.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		if delete(o.slow, key); time.Since(began) >= o.patience {
			o.slow[key] = true
		}
	}(time.Now())
	outcome.result, outcome.err = o.passes.Reconcile(ctx, key)
	return outcome
}

// requeue does with the outcome of a pass in overtime what its worker would have done.
func (o *overtime) requeue(ctx context.Context, key object.AppKey, outcome passOutcome) {
	if outcome.err != nil {
		log.FromContext(ctx).Error(outcome.err, "a slow pass has failed")
	}
	o.mu.Lock()
	dueAgain := o.dueAgain[key]
	delete(o.dueAgain, key)
	o.mu.Unlock()
	switch {
	case dueAgain:
		o.queue().Add(key)
	case outcome.err != nil:
		o.queue().AddRateLimited(key)
	case outcome.result.RequeueAfter > 0:
		o.queue().AddAfter(key, outcome.result.RequeueAfter)
	}
	<-o.places
}
