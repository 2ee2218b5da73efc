package metrics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/engine"
)

// appState is what the last pass found.
type appState struct {
	report  *plan.Report
	orphans map[object.Ref]claimSize
	// failure is the reason of the last pass's failure; empty if it did not fail.
	failure string
}

// Due notes that something has changed for an app. A pass has to follow.
func (c *Collector) Due(key object.AppKey) { c.dueSince(key, time.Now()) }

func (c *Collector) dueSince(key object.AppKey, since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if older, ok := c.due[key]; !ok || since.Before(older) {
		c.due[key] = since
	}
}

// Begin notes the start of a pass. The function that it returns takes the outcome.
func (c *Collector) Begin(key object.AppKey) func(context.Context, engine.Result, error) {
	c.Due(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	since, last := c.due[key], c.apps[key]
	delete(c.due, key)

	return func(ctx context.Context, result engine.Result, err error) {
		switch seals := slices.ContainsFunc(result.Plan.Actions, isSeal); {
		case seals && err == nil:
			c.toSeal.Observe(time.Since(since).Seconds())
		case seals, result.Snapshot == nil:
			c.dueSince(key, since)
		}
		// After a write the report is out of date, and another pass follows.
		if result.Snapshot != nil && (!result.Wrote || err != nil) {
			c.store(key, appState{report: result.Plan.Report, orphans: c.measure(ctx, result, last.orphans)})
		}
	}
}

// Failed makes an app count as unready until a pass gets further.
func (c *Collector) Failed(key object.AppKey, notice app.Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.apps[key]
	c.apps[key] = appState{report: cmp.Or(last.report, &plan.Report{}), orphans: last.orphans, failure: notice.Reason}
}

func isSeal(action plan.Action) bool {
	edit, ok := action.(interface{ Seals() bool })
	return ok && edit.Seals()
}

func (c *Collector) store(key object.AppKey, r appState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.apps[key] = r; r.report == nil {
		delete(c.apps, key)
	}
}
