// Package metrics tells Prometheus what the controller's passes have found.
// Every label takes its values from a fixed set.
package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

var (
	keptDesc        = prometheus.NewDesc("keeper_kept_objects", "Kept objects, by state and by the rule that keeps them.", []string{"state", "reason"}, nil)
	pendingDesc     = prometheus.NewDesc("keeper_pending_keeps", "Kept objects that Keeper has yet to act on, or cannot read.", nil, nil)
	unreadyDesc     = prometheus.NewDesc("keeper_unready_releases", "Apps whose Retention is not Ready, or that Keeper has failed to reconcile, by reason.", []string{"reason"}, nil)
	noticesDesc     = prometheus.NewDesc("keeper_notices", "Apps whose Retention has a notice, by its reason.", []string{"reason"}, nil)
	blindDesc       = prometheus.NewDesc("keeper_blind", "1 while the controller does not see changes of records, claims, Namespaces, policies or Retentions.", nil, nil)
	orphansDesc     = prometheus.NewDesc("keeper_orphans", "Kept objects that have left their app.", nil, nil)
	orphanBytesDesc = prometheus.NewDesc("keeper_orphan_bytes", "Storage of the claims among the orphans.", nil, nil)
	waitingDesc     = prometheus.NewDesc("keeper_waiting_uninstalls", "Uninstalls that kept objects are holding up.", nil, nil)
	enforcedDesc    = prometheus.NewDesc("keeper_guard_enforced", "1 if the last check saw the API server refuse to delete a kept object.", nil, nil)
	auditDesc       = prometheus.NewDesc("keeper_audit_mode", "1 in audit mode.", nil, nil)
)

// alerting has the notices that an alert is about. Their series exist also while they are zero.
var alerting = []string{"KeepLapsing", "KeepStale", "KeptProvisionally"}

// Health is the state of the guard and of the controller's watches.
type Health struct{ Enforced, Audit, Blind bool }

// Collector is a prometheus.Collector. Only in the leader does it learn of apps.
type Collector struct {
	fetcher app.Fetcher
	health  func() Health
	toSeal  prometheus.Histogram

	mu   sync.Mutex
	apps map[object.AppKey]appState
	// due has the time of the oldest change that no pass has dealt with.
	due map[object.AppKey]time.Time
}

// New returns a collector that knows of no app yet.
func New(fetcher app.Fetcher, health func() Health) *Collector {
	return &Collector{
		fetcher: fetcher, health: health, apps: map[object.AppKey]appState{}, due: map[object.AppKey]time.Time{},
		toSeal: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "keeper_seal_delay_seconds", Help: "Time from seeing a change to having sealed the record that it called for.",
			Buckets: []float64{.025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300},
		}),
	}
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{keptDesc, pendingDesc, unreadyDesc, noticesDesc, blindDesc, orphansDesc, orphanBytesDesc, waitingDesc, enforcedDesc, auditDesc} {
		out <- desc
	}
	c.toSeal.Describe(out)
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	sum, byState := c.sum(), map[v1alpha1.State]int64{}
	for verdict, n := range sum.kept {
		gauge(keptDesc, n, string(verdict.state), verdict.reason)
		byState[verdict.state] += n
	}
	for reason, n := range sum.unready {
		gauge(unreadyDesc, n, reason)
	}
	for reason, n := range sum.notices {
		gauge(noticesDesc, n, reason)
	}
	gauge(pendingDesc, byState[v1alpha1.StatePending]+byState[v1alpha1.StateUnknown])
	gauge(orphansDesc, byState[v1alpha1.StateOrphaned])
	gauge(orphanBytesDesc, sum.orphanBytes)
	gauge(waitingDesc, sum.waiting)
	health, number := c.health(), map[bool]int64{true: 1}
	gauge(enforcedDesc, number[health.Enforced])
	gauge(auditDesc, number[health.Audit])
	gauge(blindDesc, number[health.Blind])
	c.toSeal.Collect(out)
}
