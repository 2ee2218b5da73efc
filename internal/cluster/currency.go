package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// currency says whether a watch's store is up to date. While it is not, readers wait for a time, and then get an error.
type currency struct {
	patience time.Duration
	// changed is called when readers begin to get errors, and when that ends.
	changed func()

	mu sync.Mutex
	// behind is nil while the store is up to date.
	behind       error
	patientUntil time.Time
	// overdue is true if readers may have got an error.
	overdue bool
	// news is closed, and replaced, to wake the readers.
	news chan struct{}
}

func newCurrency(patience time.Duration, changed func()) *currency {
	c := &currency{patience: patience, changed: changed, behind: errNotListed, overdue: true, news: make(chan struct{})}
	c.renew()
	return c
}

// problem returns nil if the store is up to date. It does not wait.
func (c *currency) problem() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.behind
}

// readable returns nil if the store is up to date, or becomes so in time.
func (c *currency) readable(ctx context.Context) error {
	for {
		c.mu.Lock()
		behind, left, news := c.behind, time.Until(c.patientUntil), c.news
		c.mu.Unlock()
		if behind == nil || left <= 0 || ctx.Err() != nil {
			return behind
		}
		select {
		case <-news:
		case <-ctx.Done():
		}
	}
}

func (c *currency) caughtUp() { c.update(func() { c.behind = nil }) }

// expect renews the readers' patience, because a list is about to come.
func (c *currency) expect() { c.update(c.renew) }

// fellBehind takes why a stream has ended. Nobody waits for a kind that the API server refuses.
func (c *currency) fellBehind(err error) {
	c.update(func() {
		if c.behind == nil {
			c.behind = errInterrupted
			c.renew()
		}
		if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
			c.behind = err
		}
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
			c.patientUntil = time.Now()
		}
	})
}

func (c *currency) renew() {
	c.patientUntil = time.Now().Add(c.patience)
	time.AfterFunc(c.patience, func() { c.update(func() {}) })
}

func (c *currency) update(change func()) {
	c.mu.Lock()
	change()
	was := c.overdue
	c.overdue = c.behind != nil && (was || !time.Now().Before(c.patientUntil))
	differs := c.overdue != was
	defer close(c.news) // the readers wake once the listener has been told
	c.news = make(chan struct{})
	c.mu.Unlock()
	if differs {
		c.changed()
	}
}
