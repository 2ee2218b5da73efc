// Package fleet tells users' stories under Fleet's agent, on three real control planes.
package fleet

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

var (
	// local manages itself and has Keeper. control manages itself and has none.
	local, control *fleetrig.Rig
	// edge is managed from control's cluster. Its Keeper finds the agent's credential by itself.
	edge *fleetrig.Rig
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these scenarios need a control plane, and -short was given")
		return
	}
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	var kept, bare, downstream *world.World
	for _, w := range []**world.World{&bare, &kept, &downstream} {
		if *w, err = world.Start(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, (*w).Stop()) }()
	}
	// Keeper comes first, so it has to pick up Fleet's kinds and the agent's Secret as they appear.
	for _, w := range []*world.World{kept, downstream} {
		if _, err := w.Install(ctx); err != nil {
			return err
		}
		if w.Controller, err = w.Run(ctx); err != nil {
			return err
		}
	}
	if control, err = fleetrig.Start(ctx, bare, bare, "local"); err != nil {
		return err
	}
	if edge, err = fleetrig.Start(ctx, bare, downstream, "edge"); err != nil {
		return err
	}
	if local, err = fleetrig.Start(ctx, kept, kept, "local"); err != nil {
		return err
	}
	m.Run()
	return nil
}

// A shape is the form of a bundle, and whether its drift is corrected.
type shape struct{ raw, drift bool }

var (
	chart, driftChart = shape{}, shape{drift: true}
	raw, driftRaw     = shape{raw: true}, shape{raw: true, drift: true}
)

func (s shape) String() string {
	return map[shape]string{chart: "chart", driftChart: "chart+correctDrift", raw: "raw", driftRaw: "raw+correctDrift"}[s]
}

// at tells a story on one cluster, once for each shape, beside other stories.
// Only `make test-full` runs the shapes after the first.
func at(t *testing.T, rig *fleetrig.Rig, tell func(*app), shapes ...shape) {
	t.Helper()
	for i, s := range shapes {
		t.Run(siteName(rig)+"-"+s.String(), func(t *testing.T) {
			if i > 0 {
				world.OnlyInFull(t)
			}
			if rig == control {
				world.SkipRepeat(t)
			}
			t.Parallel()
			tell(newApp(rig.In(rig.Downstream.Story(t)), "db", s))
		})
	}
}

// again is at for a story that has been told on another cluster. Only `make test-full` runs it.
func again(t *testing.T, rig *fleetrig.Rig, tell func(*app), shapes ...shape) {
	t.Helper()
	t.Run("again", func(t *testing.T) {
		world.OnlyInFull(t)
		t.Parallel()
		at(t, rig, tell, shapes...)
	})
}

func siteName(rig *fleetrig.Rig) string {
	return map[*fleetrig.Rig]string{local: "local", control: "control", edge: "downstream"}[rig]
}

// alone begins a story with a Keeper that has other flags. Only a test that does not run in parallel with others may call it.
func alone(t *testing.T, rig *fleetrig.Rig, flags ...string) *fleetrig.Fleet {
	t.Helper()
	f := rig.In(rig.Downstream.Story(t))
	f.StopKeeper()
	f.StartKeeper(flags...)
	return f
}

// noUpstream keeps a Keeper from reading BundleDeployments.
const noUpstream = "--adapters=none"
