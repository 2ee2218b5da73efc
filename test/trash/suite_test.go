// Package trash tells the stories of the trash on a real control plane, with a real folder for each volume.
package trash

import (
	"context"
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

var worlds world.Pair

func TestMain(m *testing.M) {
	worlds.Main(m, func(context.Context, *world.World) error { return nil })
}

// withControl tells a story with Keeper and without.
func withControl(t *testing.T, tell func(*world.Story)) {
	t.Helper()
	t.Parallel()
	worlds.Both(t, tell)
}

// withKeeper begins a story beside others, on the cluster where Keeper runs.
func withKeeper(t *testing.T) *world.Story {
	t.Helper()
	t.Parallel()
	return worlds.Kept.Story(t)
}

// onItsOwn begins a story on a new cluster, for one that changes Keeper's settings or removes it. Its controller runs.
func onItsOwn(t *testing.T, flags ...string) *world.Story {
	t.Helper()
	t.Parallel()
	w := world.Fresh(t)
	s := w.Story(t)
	_, err := w.Install(t.Context(), flags...)
	s.Check(err)
	s.StartKeeper()
	return s
}
