package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/internal/engine"
)

// Saved is a prometheus.Collector that counts what the events say was saved.
type Saved struct{ *prometheus.CounterVec }

// NewSaved has each series from the start, so that Prometheus sees the first rise too.
func NewSaved() Saved {
	s := Saved{prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "keeper_saved_total", Help: "Kept objects that have outlived a removal, a prune or their owner, and volumes that have entered the trash.",
	}, []string{"from"})}
	for _, from := range []v1alpha1.SavedFrom{v1alpha1.SavedFromRemoval, v1alpha1.SavedFromPrune, v1alpha1.SavedFromOwner, engine.SavedFromClaim} {
		s.series(from)
	}
	return s
}

// Count adds what the event has saved, if anything.
func (s Saved) Count(event engine.Event) {
	if event.Saved > 0 {
		s.series(event.SavedFrom).Add(float64(event.Saved))
	}
}

func (s Saved) series(from v1alpha1.SavedFrom) prometheus.Counter {
	return s.WithLabelValues(strings.ToLower(string(from)))
}
