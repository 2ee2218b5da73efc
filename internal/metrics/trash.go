package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"keeper.dev/keeper/core/trash"
)

var (
	trashVolumesDesc  = prometheus.NewDesc("keeper_trash_volumes", "Volumes that are held or in the trash, by storage class and state.", []string{"storage_class", "state"}, nil)
	trashBytesDesc    = prometheus.NewDesc("keeper_trash_bytes", "Their storage.", []string{"storage_class", "state"}, nil)
	waitingClaimsDesc = prometheus.NewDesc("keeper_trash_waiting_claims", "Pending claims that name a volume in the trash, or get none from a class that has trash.", nil, nil)
)

// Trash is a prometheus.Collector. It has no series until the trash has been read, which only one replica does.
type Trash struct {
	mu            sync.Mutex
	sums          map[trashKey]trashSum
	waitingClaims int
}

type trashKey struct{ class, state string }

type trashSum struct{ volumes, bytes int64 }

// Set counts the volumes.
func (t *Trash) Set(c *trash.Cluster) {
	sums := map[trashKey]trashSum{}
	for _, v := range c.Volumes {
		if state := trashState(c, v); state != "" {
			key := trashKey{v.Class, state}
			sums[key] = trashSum{sums[key].volumes + 1, sums[key].bytes + v.Bytes}
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sums = sums
}

// trashState is empty for a volume that the trash has nothing to do with.
func trashState(c *trash.Cluster, v *trash.Volume) string {
	switch stage := c.Stage(v); {
	case stage == trash.Held:
		return "held"
	case stage == trash.Restoring:
		return "restoring"
	case stage == trash.Purging:
		return "purging"
	case stage != trash.Trashed:
		return ""
	case v.Record.PurgeAt.IsZero() || v.Kept(c.Settings):
		return "kept"
	case v.Record.IsWarned():
		return "warned"
	case !c.Now.Before(v.Record.PurgeAt):
		return "overdue"
	}
	return "trashed"
}

// SetWaitingClaims takes their number.
func (t *Trash) SetWaitingClaims(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waitingClaims = n
}

// Describe implements prometheus.Collector.
func (*Trash) Describe(out chan<- *prometheus.Desc) {
	out <- trashVolumesDesc
	out <- trashBytesDesc
	out <- waitingClaimsDesc
}

// Collect implements prometheus.Collector.
func (t *Trash) Collect(out chan<- prometheus.Metric) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sums == nil {
		return
	}
	for key, sum := range t.sums {
		out <- prometheus.MustNewConstMetric(trashVolumesDesc, prometheus.GaugeValue, float64(sum.volumes), key.class, key.state)
		out <- prometheus.MustNewConstMetric(trashBytesDesc, prometheus.GaugeValue, float64(sum.bytes), key.class, key.state)
	}
	out <- prometheus.MustNewConstMetric(waitingClaimsDesc, prometheus.GaugeValue, float64(t.waitingClaims))
}
