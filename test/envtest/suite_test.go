// Package envtest tells users' stories under plain Helm, on a real control plane.
package envtest

import (
	"context"
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

var worlds world.Pair

func TestMain(m *testing.M) {
	worlds.Main(m, func(context.Context, *world.World) error { return nil })
}

// withControl tells a story for each Helm, with Keeper and without.
func withControl(t *testing.T, tell func(world.Helm)) {
	t.Helper()
	t.Parallel()
	world.EachHelm(t, func(t *testing.T, major int) {
		t.Parallel()
		worlds.Both(t, func(s *world.Story) { tell(s.Helm(major)) })
	})
}

// alone is withControl for a story that stops the shared controller, and so runs beside no other.
func alone(t *testing.T, tell func(world.Helm)) {
	t.Helper()
	world.EachHelm(t, func(t *testing.T, major int) {
		worlds.Both(t, func(s *world.Story) { tell(s.Helm(major)) })
	})
}

// withKeeper tells a story that is not about survival, for each Helm.
func withKeeper(t *testing.T, tell func(world.Helm)) {
	t.Helper()
	t.Parallel()
	world.EachHelm(t, func(t *testing.T, major int) {
		t.Parallel()
		tell(worlds.Kept.Story(t).Helm(major))
	})
}

// refused asserts that the guard has failed a command, which succeeds in a control.
func refused(s *world.Story, ran world.Ran) {
	s.Helper()
	if s.Bare {
		ran.OK()
	} else {
		ran.Fails()
	}
}
