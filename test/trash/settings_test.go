package trash

import (
	"errors"
	"testing"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

func installWith(s *world.Story, flags ...string) {
	s.Helper()
	_, err := s.Install(s.Context(), flags...)
	s.Check(err)
}

// The steps share a cluster, and each leaves the default settings behind.
func TestSettingsApplyToLaterDeletionsOnly(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	older := s.NewDisk("older-than-keeper", "")
	installWith(s)
	s.StartKeeper()
	s.On(older.Claim, "delete").OK()
	older.Trashed()

	defaults := []string{"--trash=true", "--mode=enforce", "--exclude-namespaces="}
	for i, narrower := range []string{"--trash=false", "--mode=audit", "--exclude-namespaces=" + s.NS} {
		if i == 2 && !world.Full() {
			t.Log("skipped, and run by make test-full:", narrower)
			continue
		}
		noted, later := s.NewDisk("noted", ""), s.NewDisk("later", "")
		noted.Annotated(trash.NoteKey)
		s.Check(s.Controller.Stop())
		unseen := s.NewDisk("unseen", "")
		s.Kubectl("delete", "pvc", "noted", "unseen").OK()
		installWith(s, narrower)
		noted.Held()

		s.StartKeeper()
		noted.Trashed()
		unseen.Trashed()
		s.On(later.Claim, "delete").OK()
		later.Wiped()
		// Now it takes no controller for a disk to go.
		s.Check(s.Controller.Rest(t.Context()))
		s.Check(s.Controller.Stop())
		alone := s.NewDisk("alone", "")
		s.On(alone.Claim, "delete").OK()
		alone.Wiped()
		s.On(noted.Volume, "patch", "-p", patchToDelete).Fails("would wipe its disk")
		installWith(s, defaults...)
		s.StartKeeper()
		// Ready means that the wider settings hold already.
		s.Controller.Kill()
		first := s.NewDisk("first", "")
		s.On(first.Claim, "delete").OK()
		first.Held()
		s.StartKeeper()
	}

	t.Log("with the controller up, a change applies at once")
	d := s.NewDisk("data", "")
	d.Annotated(trash.NoteKey)
	installWith(s, "--trash=false")
	s.On(d.Claim, "delete").OK()
	d.Wiped()

	t.Log("Keeper is ready only while the hold is enforced")
	installWith(s, defaults...)
	policy := applyTrashPolicy(s, "", "retainFor: 1d")
	s.On(guard.BindingRef(guard.HoldName), "delete").OK()
	s.Eventually(func() error {
		if s.Controller.Ready(t.Context()) == nil {
			return errors.New("the controller is ready with no hold")
		}
		return nil
	})
	awaitField(s, policy, `{.status.conditions[?(@.type=="Ready")].reason}`, "NotEnforced")
	installWith(s)
	s.On(guard.PolicyRef(guard.HoldName), "delete").OK()
	s.Get(guard.PolicyRef(guard.HoldName))
	s.Eventually(func() error { return s.Controller.Ready(t.Context()) })
}
