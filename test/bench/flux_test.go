package bench

import (
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

// measureFlux runs helm-controller with its own defaults for workers and retries.
func measureFlux(s *world.Story, r *report, releases int) {
	s.Helper()
	rig, err := fluxrig.Start(context.WithoutCancel(s.Context()), s.World, "--concurrent=4", "--min-retry-delay=750ms", "--max-retry-delay=15m")
	s.Check(err)
	defer rig.Controller.Kill()
	measureRemoval(s, rig.In(s), r)
	if !rig.Real {
		fmt.Println("skipped: the memory of helm-controller needs UPSTREAM_BIN")
		return
	}

	// Flux takes the releases over, with a Keeper beside it that has started afresh.
	s.Controller.Kill()
	s.StartKeeper()
	charts := map[bool]string{true: chartDir(s, true), false: chartDir(s, false)}
	for first := 0; first < releases; first += perNamespace {
		flux := rig.In(&world.Story{T: s.T, World: s.World, NS: releaseAt(first).Namespace})
		for i := first; i < first+perNamespace; i++ {
			flux.Publish(releaseAt(i).Name, charts[i == first], "", "")
			flux.Apply(releaseAt(i).Name, world.Values{}, nil)
		}
		flux.Ready(releaseAt(first + perNamespace - 1).Name)
	}
	s.Check(s.Controller.Rest(s.Context()))
	r.add(figure{fmt.Sprintf("Peak memory, %d releases", releases), "helm-controller on the same releases", "MiB",
		peak(s, s.Controller.Process), peak(s, rig.Controller), 0.33})
}

func measureRemoval(s *world.Story, flux *fluxrig.Flux, r *report) {
	s.Helper()
	times := map[bool][]time.Duration{}
	var untilNudged []time.Duration
	for n := range samples {
		name, kept := fmt.Sprint("db-", n), n%2 == 0
		flux.Apply(name, world.Values{}, nil)
		flux.Ready(name)
		if kept {
			annotate(s, s.Claim(name+"-data"), object.KeepKey)
			s.Holds(name, v1alpha1.StateGuarded, s.Claim(name+"-data"))
		}
		events := follow(s, &helmv2.HelmReleaseList{}, client.InNamespace(s.NS))
		<-events.ResultChan()
		start, nudged := time.Now(), false
		flux.Delete(name)
		for {
			event := <-events.ResultChan()
			hr, ok := event.Object.(*helmv2.HelmRelease)
			if !ok {
				s.Fatal("the watch of HelmReleases has failed")
			}
			if !nudged && hr.Annotations[meta.ReconcileRequestAnnotation] != "" {
				nudged, untilNudged = true, append(untilNudged, time.Since(start))
			}
			if event.Type == watch.Deleted {
				break
			}
		}
		times[kept] = append(times[kept], time.Since(start))
		events.Stop()
	}
	fmt.Printf("Deleting a HelmRelease with a kept claim takes %.1f s, with helm-controller's own pause.\n", medianMillis(times[true])/1000)
	if len(untilNudged) > 0 {
		r.add(figure{"Deleting a HelmRelease with a kept claim, until Keeper has sealed and asked for the retry", "a whole deletion without a keep", "ms", medianMillis(untilNudged), medianMillis(times[false]), 3})
	}
}
