package flux

import (
	"errors"
	"testing"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// outdate waits until whatever is created next is newer than the object. Kubernetes counts whole seconds.
func (s story) outdate(ref object.Ref) {
	s.Helper()
	created := s.Get(ref).GetCreationTimestamp().Time
	s.Eventually(func() error {
		if time.Since(created) < time.Second {
			return errors.New("the object is of this very second")
		}
		return nil
	})
}

// keptAndQuiet waits until the claim is kept as an orphan, and asserts that there is nothing to say of it.
func (s story) keptAndQuiet(release string, claim object.Ref) {
	s.Helper()
	if r := s.Holds(release, v1alpha1.StateOrphaned, claim); len(r.Status.Notices) > 0 {
		s.Errorf("the Retention has notices: %+v", r.Status.Notices)
	}
}

func TestRenamedHelmReleaseOnAnEmptyVolume(t *testing.T) {
	s := withKeeper(t)
	claim, empty, apps := s.Claim("db-data"), s.Claim("orders-data"), s.flux.Kustomization("apps")
	apps.Commit(s.flux.Draft("db", pruneDisabled(), nil))
	s.guarded("db", claim)
	s.outdate(claim)

	apps.Commit(s.flux.Draft("orders", pruneDisabled(), nil))
	s.removed("db")
	s.Contains(s.NotReady("db", "ClaimNotMounted"), claim.String(), empty.String(), "fullnameOverride")

	repaired := pruneDisabled()
	repaired.Fullname = "db"
	apps.Commit(s.flux.Draft("orders", repaired, nil))
	s.guarded("orders", claim)
	s.keptAndQuiet("orders", empty)
	s.NoRetention("db")
}

func TestMovedHelmReleaseOnAnEmptyVolume(t *testing.T) {
	s := withKeeper(t)
	claim, apps, there := s.Claim("db-data"), s.flux.Kustomization("apps"), withFlux(s.Beside("there"))
	apps.Commit(s.flux.Draft("db", pruneDisabled(), nil))
	s.guarded("db", claim)
	s.outdate(claim)

	apps.Commit(there.flux.Draft("db", pruneDisabled(), nil))
	s.removed("db")
	s.Contains(s.NotReady("db", "ClaimNotMounted"), claim.String(), "another namespace", object.RetiredKey)

	s.On(claim, "annotate", object.RetiredKey+"=true").OK()
	s.keptAndQuiet("db", claim)
}

func TestNeighbourOfTheSameChartIsNoSuccessor(t *testing.T) {
	s := withKeeper(t)
	s.deploy("other", world.Values{}, nil)
	s.deploy("db", pruneDisabled(), nil)
	s.deploy("other", world.Values{Fullname: "newer"}, nil)
	s.guarded("db", s.Claim("db-data"))
	s.remove()
	s.keptAndQuiet("db", s.Claim("db-data"))
}

// These upgrades are plain Helm's, which has no parent to name a successor.
func TestUpgradeOnAnEmptyVolume(t *testing.T) {
	s := withKeeper(t)
	claim, empty := s.Claim("db-data"), s.Claim("next-data")
	upgrade := func(fullname string, claim bool) {
		s.Helper()
		values := pruneDisabled()
		values.Fullname, values.Claim.Enabled = fullname, &claim
		s.Helm(4).Deploy("db", values, "--history-max", "2").OK()
	}
	upgrade("db", true)
	s.Sealed("db", claim)
	s.outdate(claim)

	upgrade("db", false)
	s.keptAndQuiet("db", claim)

	upgrade("next", true)
	s.Contains(s.NotReady("db", "ClaimNotMounted"), claim.String(), empty.String())

	upgrade("db", true)
	s.Sealed("db", claim)
	s.keptAndQuiet("db", empty)
}
