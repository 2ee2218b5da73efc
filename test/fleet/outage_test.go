package fleet

import (
	"errors"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

func TestKeeperIsStoppedDuringTheDeletion(t *testing.T) {
	world.Shows(t, world.RemovalFinishes)
	for _, rig := range []*fleetrig.Rig{local, control, edge} {
		t.Run(siteName(rig), func(t *testing.T) {
			t.Parallel()
			t.Run("AsInstalled", func(t *testing.T) {
				if rig == edge {
					world.OnlyInFull(t)
				}
				outage(t, rig)
			})
			if rig == edge {
				t.Run("WithoutUpstreamAccess", func(t *testing.T) { outage(t, rig, noUpstream) })
			}
		})
	}
}

func outage(t *testing.T, rig *fleetrig.Rig, flags ...string) {
	f := rig.In(rig.Downstream.Story(t))
	f.StopKeeper()
	first, second := newApp(f, "a", driftChart), newApp(f, "b", raw)
	// The collector goes by name, and makes a pass only while there is a bundle to reconcile.
	behind, living := newApp(f, "c", raw), newApp(f, "d", raw)
	behind.noClaim, living.noClaim = true, true
	for _, a := range []*app{first, second, behind, living} {
		a.push()
	}
	claims := []object.Ref{first.claim(), second.claim()}
	f.Mark(claims...)
	noted := f.Note(claims...)
	for _, a := range []*app{first, second} {
		f.Delete(a.name)
		f.Gone(a.config(), a.secret())
	}
	noted.Survive()

	// The agent misses this deletion, so only its collector will see to it.
	restartAgent(f, func() { f.Delete(behind.name) })
	if !f.Bare {
		before := first.agentWrites("delete", first.claim(), true)
		f.Eventually(func() error {
			if first.agentWrites("delete", first.claim(), true) < before+2 {
				return errors.New("the collector has not been refused twice")
			}
			return nil
		})
		f.Note(behind.config()).Remain()
		// With the agent down, it is Keeper that finishes.
		restartAgent(f, func() {
			f.StartKeeper(flags...)
			for _, a := range []*app{first, second} {
				f.NoRecords(a.release())
				f.Holds(a.release(), v1alpha1.StateOrphaned, a.claim())
			}
		})
	}
	f.NoRecords(behind.release())
	f.Gone(behind.config())
	noted.Survive()
}

func restartAgent(f *fleetrig.Fleet, meanwhile func()) {
	f.Helper()
	f.Check(f.Rig.StopAgent())
	// Other tests need the agent even if this one fails.
	defer func() { f.Check(f.Rig.StartAgent(f.Context())) }()
	meanwhile()
}
