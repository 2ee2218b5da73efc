package envtest

import (
	"fmt"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// No controller runs, so the guard has only the mark to go by.
func TestTheGuardTakesWhateverDoesNotSayNoForAMark(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		s.StopKeeper()
		claimWith := func(i int, value string) object.Ref {
			claim := s.Claim(fmt.Sprint("data-", i))
			s.Apply(plainClaim(claim.Name))
			s.On(claim, "annotate", object.KeepKey+"="+value).OK()
			return claim
		}
		yes := []string{"yes", "1", "on", "ture", ""}
		for i, value := range yes {
			refused(s, s.On(claimWith(i, value), "delete", "--dry-run=server"))
		}
		for i, value := range []string{"No", "0", "off"} {
			s.On(claimWith(len(yes)+i, value), "delete", "--dry-run=server").OK()
		}
	})
}
