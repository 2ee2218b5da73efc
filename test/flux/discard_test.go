package flux

import (
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/test/internal/world"
)

func TestDiscardFindsTheReleaseOfAHelmReleaseThatHasGone(t *testing.T) {
	s := withKeeper(t)
	claim := s.Claim("db-data")
	s.deploy("db", world.Values{}, nil)
	s.Mark(claim)
	s.guarded("db", claim)
	s.Keeper("discard", "helmrelease/db", "--yes").Fails("still exists")
	s.remove()
	s.Holds("db", v1alpha1.StateOrphaned, claim)
	s.Keeper("discard", "helmrelease/db", "--yes").OK()
	s.Gone(claim)
	s.NoRetention("db")
}
