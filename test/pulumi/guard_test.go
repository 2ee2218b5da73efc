//go:build pulumi

package pulumi

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestTheGuardFailsADestroyThatTheFilterLetsFinish(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(story *world.Story) {
		s := newStack(story, story.Bare)
		s.up(world.Values{}).OK()
		claim := s.Note(s.claim())
		s.On(s.claim(), "annotate", object.KeepKey+"=true").OK()
		if s.control {
			s.destroy().OK()
			claim.Lost()
			return
		}
		s.destroy().Fails("app-data", "denied")
		claim.Remain()

		s.up(world.Values{}, postRender("--kind=pvc")...).OK()
		s.destroyKeeps([]object.Ref{s.claim()}, s.secret(), s.config())
		claim.Remain()
	})
}
