package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// freshness says whether a watch's store is up to date. While it is not, readers wait for a time, and then get an error.
type freshness struct {
	longestWait time.Duration
	// changed is called when readers begin to get errors, and when that ends.
	changed func()

	mu sync.Mutex
	// behind is nil while the store is up to date.
	behind    error
	waitUntil time.Time
	// overdue is true if readers may have got an error.
	overdue bool
	// wake is closed, and replaced, to wake the readers.
	wake chan struct{}
}

func newFreshness(longestWait time.Duration, changed func()) *freshness {
	f := &freshness{longestWait: longestWait, changed: changed, behind: errNotListed, overdue: true, wake: make(chan struct{})}
	f.renew()
	return f
}

// problem returns nil if the store is up to date. It does not wait.
func (f *freshness) problem() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.behind
}

// readable returns nil if the store is up to date, or becomes so in time.
func (f *freshness) readable(ctx context.Context) error {
	for {
		f.mu.Lock()
		behind, left, wake := f.behind, time.Until(f.waitUntil), f.wake
		f.mu.Unlock()
		if behind == nil || left <= 0 || ctx.Err() != nil {
			return behind
		}
		select {
		case <-wake:
		case <-ctx.Done():
		}
	}
}

func (f *freshness) caughtUp() { f.update(func() { f.behind = nil }) }

// expect lets readers wait again, because a list is about to come.
func (f *freshness) expect() { f.update(f.renew) }

// fellBehind takes why a stream has ended. Nobody waits for a kind that the API server refuses.
func (f *freshness) fellBehind(err error) {
	f.update(func() {
		if f.behind == nil {
			f.behind = errInterrupted
			f.renew()
		}
		if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
			f.behind = err
		}
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
			f.waitUntil = time.Now()
		}
	})
}

func (f *freshness) renew() {
	f.waitUntil = time.Now().Add(f.longestWait)
	time.AfterFunc(f.longestWait, func() { f.update(func() {}) })
}

func (f *freshness) update(change func()) {
	f.mu.Lock()
	change()
	was := f.overdue
	f.overdue = f.behind != nil && (was || !time.Now().Before(f.waitUntil))
	differs := f.overdue != was
	defer close(f.wake) // the readers wake once the listener has been told
	f.wake = make(chan struct{})
	f.mu.Unlock()
	if differs {
		f.changed()
	}
}
