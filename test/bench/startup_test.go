package bench

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// startup is a first start: nothing is tagged or sealed yet.
type startup struct {
	holding time.Duration
	// peak is in MiB, once every release has had its pass.
	peak float64
}

func follow(s *world.Story, list client.ObjectList, options ...client.ListOption) watch.Interface {
	s.Helper()
	c, err := client.NewWithWatch(s.Config, client.Options{Scheme: s.Client.Scheme(), Mapper: s.Client.RESTMapper()})
	s.Check(err)
	events, err := c.Watch(s.Context(), list, options...)
	s.Check(err)
	return events
}

func measureStartup(s *world.Story, r *report, releases int) (got startup) {
	s.Helper()
	h := s.Helm(4)
	h.Do("version").OK() // so that fetching it is not timed
	listing := timed(func() { h.Do("list", "-A", "--max", "0").OK() })

	// The API server puts the very first watch of a new kind off by a second. Helm's kinds are warm too.
	follow(s, &v1alpha1.KeepPolicyList{}).Stop()
	follow(s, &v1alpha1.ClusterKeepPolicyList{}).Stop()
	events := follow(s, &v1alpha1.RetentionList{})
	defer events.Stop()
	got.holding = timed(func() {
		var err error
		s.Controller, err = s.SpawnController(s.Context())
		s.Check(err)
		for ready := map[string]bool{}; len(ready) < releases/perNamespace; {
			retention, ok := (<-events.ResultChan()).Object.(*v1alpha1.Retention)
			if !ok {
				s.Fatal("the watch of Retentions has ended")
			}
			if conditions.IsReady(retention) && retention.Name != object.Unmanaged {
				ready[retention.Name] = true
			}
		}
	})
	s.Check(s.Controller.Rest(s.Context()))
	got.peak = peak(s, s.Controller.Process)
	fmt.Printf("A start with %d releases takes Keeper %.1f s of a core.\n", releases, cpuSeconds(s, s.Controller))
	r.add(figure{fmt.Sprintf("Start until every keep holds, %d releases", releases), "helm list -A", "s", got.holding.Seconds(), listing.Seconds(), 0.8})
	r.add(figure{fmt.Sprintf("A restart with nothing to write, %d releases", releases), "helm list -A", "s", restart(s).Seconds(), listing.Seconds(), 0.3})
	return got
}

// restart times a start, until each release has had its pass.
func restart(s *world.Story) time.Duration {
	s.Helper()
	s.Check(s.Controller.Stop())
	took := timed(func() {
		var err error
		s.Controller, err = s.SpawnController(s.Context())
		s.Check(err)
		// Each look at the metrics takes some of the time that is measured, so they are few.
		for look := time.Tick(100 * time.Millisecond); ; <-look {
			if !strings.Contains(s.Controller.Log(), "Starting workers") {
				continue
			}
			metrics, err := s.Controller.Metrics(s.Context())
			s.Check(err)
			if world.Sum(metrics, "controller_runtime_reconcile_total") > 0 && world.Sum(metrics, "workqueue_depth")+world.Sum(metrics, "controller_runtime_active_workers") == 0 {
				return
			}
		}
	})
	fmt.Printf("A restart takes Keeper %.1f s of a core.\n", cpuSeconds(s, s.Controller))
	s.Check(s.Controller.Rest(s.Context()))
	return took
}

// peak is the most resident memory that the process has had, in MiB, as Linux counts it.
func peak(s *world.Story, p *testenv.Process) float64 {
	s.Helper()
	mebibytes, err := peakOf(p.PID())
	s.Check(err)
	return mebibytes
}

func peakOf(pid int) (mebibytes float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &mebibytes)
	return mebibytes / 1024, err
}

func cpuSeconds(s *world.Story, c *world.Controller) float64 {
	s.Helper()
	metrics, err := c.Metrics(s.Context())
	s.Check(err)
	return world.Sum(metrics, "process_cpu_seconds_total")
}

func plainCachePeak(s *world.Story) float64 {
	s.Helper()
	binary, err := testenv.Build(s.Context(), "./test/bench/plaincache")
	s.Check(err)
	p, err := s.Spawn("plaincache", s.Command(s.Context(), binary))
	s.Check(err)
	defer p.Kill()
	s.Eventually(func() error {
		if !strings.Contains(p.Log(), "synced") {
			return errors.New("the cache has not synced")
		}
		return nil
	})
	return peak(s, p)
}

// measureRest counts the requests of a controller with nothing to do, over three checks of the guard.
func measureRest(s *world.Story, r *report) {
	s.Helper()
	var checks, others atomic.Int64
	flag := meddler.Proxy(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, object.Canary.Name):
			checks.Add(1)
		case !r.URL.Query().Has("watch") && !strings.Contains(path, "/leases") && !strings.HasSuffix(path, object.GuardName):
			others.Add(1)
		}
		return server.RoundTrip(r)
	})
	c, err := s.World.Run(s.Context(), flag, "--enable-leader-election")
	s.Check(err)
	defer c.Kill()
	awaitChecks := func(n int64) {
		for range n {
			seen := checks.Load()
			s.Eventually(func() error {
				if checks.Load() == seen {
					return errors.New("the guard has not been checked")
				}
				return nil
			})
		}
	}
	s.Check(c.Rest(s.Context()))
	awaitChecks(8) // a start is followed by quick checks, and by repeated discovery
	before := cpuSeconds(s, c)
	others.Store(0)
	rest := timed(func() { awaitChecks(3) })
	fmt.Printf("At rest Keeper uses %.1f thousandths of a core.\n", 1000*(cpuSeconds(s, c)-before)/rest.Seconds())
	r.add(figure{"Other requests at rest", "watches, the lease and the guard's check aside", "", float64(others.Load()), 1, 0})
}
