// Package faults holds Keeper to its promises while it crashes, and while the cluster around it fails.
// Its stories replace the shared controller, so none runs beside another.
package faults

import (
	"context"
	"testing"

	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

var worlds = world.Pair{BareOnlyInFull: true}

func TestMain(m *testing.M) {
	worlds.Main(m, func(context.Context, *world.World) error { return nil })
}

// startFlux runs Flux for the length of a story.
func startFlux(s *world.Story) *fluxrig.Flux {
	s.Helper()
	rig, err := fluxrig.Start(context.WithoutCancel(s.Context()), s.World)
	s.Check(err)
	s.Cleanup(rig.Controller.Kill)
	return rig.In(s)
}

// startFleet runs Fleet's agent for the length of a story.
func startFleet(s *world.Story) *fleetrig.Fleet {
	s.Helper()
	rig, err := fleetrig.Start(context.WithoutCancel(s.Context()), s.World, s.World, "local")
	s.Check(err)
	s.Cleanup(func() { rig.Agent.Kill() })
	return rig.In(s)
}
