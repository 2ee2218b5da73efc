package controller

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"keeper.dev/keeper/core/object"
)

// requeued notes how an app was put back into the queue.
type requeued struct {
	workqueue.TypedRateLimitingInterface[object.AppKey]
	how string
}

func (r *requeued) Add(object.AppKey)                         { r.how += "at once" }
func (r *requeued) AddRateLimited(object.AppKey)              { r.how += "with backoff" }
func (r *requeued) AddAfter(_ object.AppKey, d time.Duration) { r.how += "after " + d.String() }

func TestASlowPassGivesItsWorkerBack(t *testing.T) {
	for name, c := range map[string]struct {
		outcome  passOutcome
		dueAgain bool
		want     string
	}{
		"Done":     {},
		"Failed":   {outcome: passOutcome{err: errors.New("timeout")}, want: "with backoff"},
		"DueLater": {outcome: passOutcome{result: reconcile.Result{RequeueAfter: time.Hour}}, want: "after 1h0m0s"},
		"DueAgain": {dueAgain: true, want: "at once"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				queue, answer, begun := &requeued{}, make(chan passOutcome), 0
				o := newOvertime(reconcile.TypedFunc[object.AppKey](func(context.Context, object.AppKey) (reconcile.Result, error) {
					begun++
					outcome := <-answer
					return outcome.result, outcome.err
				}), func() workqueue.TypedRateLimitingInterface[object.AppKey] { return queue }, 1)
				expectWait := func(want time.Duration) {
					t.Helper()
					began := time.Now()
					if _, err := o.Reconcile(t.Context(), object.AppKey{Name: "db"}); err != nil || time.Since(began) != want {
						t.Errorf("the worker waited %s, want %s; error: %v", time.Since(began), want, err)
					}
					synctest.Wait()
				}
				expectWait(workersPatience)
				if c.dueAgain {
					expectWait(0)
				}
				answer <- c.outcome
				if synctest.Wait(); queue.how != c.want || begun != 1 || len(o.places) != 0 {
					t.Errorf("after %d passes the app is queued %q, want %q; %d places are taken", begun, queue.how, c.want, len(o.places))
				}

				// It is known to be slow, until a pass has been quick.
				for _, wait := range []time.Duration{0, workersPatience} {
					expectWait(wait)
					answer <- passOutcome{}
					synctest.Wait()
				}
			})
		})
	}
}

func TestAPanicFailsOnlyItsPass(t *testing.T) {
	o := newOvertime(reconcile.TypedFunc[object.AppKey](func(context.Context, object.AppKey) (reconcile.Result, error) { panic("fault") }), nil, 1)
	o.patience = time.Hour
	if _, err := o.Reconcile(t.Context(), object.AppKey{}); err == nil || !strings.Contains(err.Error(), "panic: fault") {
		t.Errorf("got %v", err)
	}
}
