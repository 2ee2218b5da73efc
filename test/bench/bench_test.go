// Package bench measures Keeper beside baselines from the same run. It asserts no speed: `make bench` prints the figures.
package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"keeper.dev/keeper/test/internal/world"
)

var releases = flag.Int("releases", 0, "the size of the smaller cluster; the larger has ten times as many")

// figure is one measurement and its baseline, in the same unit.
type figure struct {
	name, baseline, unit string
	got, base            float64
	// most is the highest ratio that meets the target.
	most float64
}

type report struct{ figures []figure }

func (r *report) add(f figure) { r.figures = append(r.figures, f) }

func (r *report) print() {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	lines := []string{"FIGURE\tKEEPER\tBASELINE\tRATIO\tTARGET\t\tBASELINE IS"}
	for _, f := range r.figures {
		verdict := map[bool]string{true: "met", false: "MISSED"}[f.got <= f.most*f.base]
		lines = append(lines, fmt.Sprintf("%s\t%.4g %s\t%.4g %[3]s\t%.2[5]f\t%g\t%s\t%s", f.name, f.got, f.unit, f.base, f.got/f.base, f.most, verdict, f.baseline))
	}
	_, _ = fmt.Fprintln(w, strings.Join(lines, "\n"))
	_ = w.Flush()
}

func TestFigures(t *testing.T) {
	if *releases == 0 {
		t.Skip("these are measurements; run make bench")
	}
	var r report
	defer r.print()
	var small, large startup
	t.Run("deletes", func(t *testing.T) { measureDeletes(t, &r) })
	t.Run("enforcement", func(t *testing.T) { measureEnforcement(t, &r, 20**releases) })
	t.Run("secrets", func(t *testing.T) { measureSecrets(t, &r, 40**releases) })
	t.Run("trash-delays", func(t *testing.T) { measureTrashDelays(t, &r) })
	t.Run("trash-memory", func(t *testing.T) { measureTrashMemory(t, &r, 10**releases) })
	t.Run("review", func(t *testing.T) { measureReview(t, &r) })
	t.Run("contexts", func(t *testing.T) { measureContexts(t, &r) })
	t.Run("big-bystanders", func(t *testing.T) { measureBigBystanders(t, &r) })
	t.Run("many-bystanders", func(t *testing.T) { measureManyBystanders(t, &r) })
	t.Run("long-history", func(t *testing.T) { measureLongHistory(t, &r) })
	t.Run("previewed-claims", func(t *testing.T) { measurePreviewOfClaims(t, &r) })
	t.Run("kept-claims", func(t *testing.T) { measureKeptClaims(t, &r, 20**releases) })
	t.Run("unkeep", func(t *testing.T) { measureUnkeep(t, &r) })
	t.Run("small", func(t *testing.T) {
		s := installed(t, *releases)
		small = measureStartup(s, &r, *releases)
		t.Run("policies", func(*testing.T) { measureMemoryWithPolicies(s, &r, *releases) })
		t.Run("rest", func(*testing.T) { measureRest(s, &r) })
		t.Run("sealing", func(*testing.T) { measureSealing(s, &r) })
		t.Run("preview", func(*testing.T) { measurePreview(s, &r) })
		t.Run("flux", func(*testing.T) { measureFlux(s, &r, *releases) })
	})
	t.Run("large", func(t *testing.T) {
		s := installed(t, 10**releases)
		large = measureStartup(s, &r, 10**releases)
		r.add(figure{fmt.Sprintf("Peak memory, %d releases", 10**releases), "a plain controller-runtime cache", "MiB", large.peak, plainCachePeak(s), 0.2})
	})
	if small.peak > 0 && large.peak > 0 {
		r.add(figure{"Ten times the releases: time", "the smaller cluster", "s", large.holding.Seconds(), small.holding.Seconds(), 11})
		r.add(figure{"Ten times the releases: memory", "the smaller cluster", "MiB", large.peak, small.peak, 4})
	}
}

// installed returns a cluster with the releases and the guard, and no controller yet.
func installed(t *testing.T, releases int) *world.Story {
	t.Helper()
	s := world.Fresh(t).Story(t)
	seed(s, releases)
	_, err := s.Install(t.Context())
	s.Check(err)
	return s
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// medianMillis takes the median of the samples.
func medianMillis(samples []time.Duration) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Seconds() * 1000
}
