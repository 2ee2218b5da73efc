package envtest

import (
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/test/internal/world"
)

// sealedLate asserts that the record stays as it is until the uninstall, and that the claim survives that.
func sealedLate(h world.Helm) {
	h.Helper()
	claim := h.Claim("db-data")
	original, noted := manifest(h, 1), h.Note(claim)
	h.Mark(claim)
	h.Holds("db", v1alpha1.StateGuarded, claim)
	expectManifest(h, 1, original)
	refused(h.Story, h.Do("uninstall", "db"))
	h.NoRecords("db")
	noted.Survive()
}

func TestLateSealingByReleaseLabel(t *testing.T) {
	withControl(t, func(h world.Helm) {
		h.Deploy("db", world.Values{}, "--labels", core.SealingKey+"=Late").OK()
		sealedLate(h)
	})
}

func TestLateSealingByFlag(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		s.StopKeeper()
		s.StartKeeper("--sealing", "late")
		s.Helm(4).Deploy("db", world.Values{}).OK()
		sealedLate(s.Helm(4))
	})
}

func TestFallBackWhenEachSealCausesAnUpgrade(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{}).OK()
		original := manifest(h, 1)
		h.Mark(claim)
		// This plays a controller that upgrades whenever the record is not what it rendered.
		for manifest(h, h.Holds("db", v1alpha1.StateSealed).Status.Revision) != original {
			if h.Revision("db") > 8 {
				h.Fatal("the loop does not end")
			}
			h.Deploy("db", world.Values{}).OK()
		}
		h.Contains(h.Notice("db", "SealingLate"), "keeper.dev/sealing=early")
		h.Holds("db", v1alpha1.StateGuarded, claim)

		h.Deploy("db", world.Values{}, "--labels", core.SealingKey+"=early").OK()
		h.Sealed("db", claim)
	})
}

func TestOrdinaryUpgradesCauseNoFallBack(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	for _, message := range []string{"a", "b", "c", "d", "e", "f", "g"} {
		values := world.Annotated(core.KeepKey, "true")
		values.Message = message
		h.Deploy("db", values).OK()
		h.Sealed("db", h.Claim("db-data"))
	}
}
