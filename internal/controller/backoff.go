package controller

import (
	"sync"
	"time"

	"keeper.dev/keeper/core/object"
)

// firstRetry is the wait after a pass that has failed for the first time.
const firstRetry = 100 * time.Millisecond

// backoff is the queue's rate limiter. An app waits for as long as its passes have been failing, so the wait doubles each time.
// It does not count the failures: each change of an app brings a pass, so a fault of seconds would be followed by a wait of minutes.
type backoff struct {
	// failingSince has a time.Time for each object.AppKey.
	failingSince sync.Map
}

// When implements workqueue.TypedRateLimiter.
func (b *backoff) When(key object.AppKey) time.Duration {
	since, _ := b.failingSince.LoadOrStore(key, time.Now())
	return min(max(time.Since(since.(time.Time)), firstRetry), longestWait)
}

// Forget implements workqueue.TypedRateLimiter.
func (b *backoff) Forget(key object.AppKey) { b.failingSince.Delete(key) }

// NumRequeues implements workqueue.TypedRateLimiter. The controller does not ask for it.
func (*backoff) NumRequeues(object.AppKey) int { return 0 }
