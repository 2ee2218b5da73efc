package helmop

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// witness is an annotation that only a replacement removes.
const witness = "example.com/witness"

// failUpgrade lets an upgrade fail and be rolled back, and then withdraws it.
func (a *app) failUpgrade() {
	a.Helper()
	a.On(a.claim, "annotate", witness+"=here").OK()
	a.values.Broken = true
	a.apply()
	a.awaitStatus("failing to upgrade", func(s appStatus) bool { return s.is("ReleaseFailed") })
	a.values.Broken = false
	a.deploy()
	if a.Get(a.claim).GetAnnotations()[witness] != "" {
		a.Fatal("the rollback has not replaced the claim")
	}
}

func TestDeletionAfterAFailedUpgradeHasWipedTheMarks(t *testing.T) {
	// The operator retries a failing upgrade without a pause, so one at a time is all that it can take.
	withControl(t, func(s *world.Story) {
		for _, trial := range trials(s, everyWay...) {
			trial.guarded(trial.claims...)
			trial.failUpgrade()
			s.AwaitTags(trial.claims...)
			trial.guarded(trial.claims...)
			trial.begin()
			trial.finish()
		}
	})
}

func TestMarksWipedWhileKeeperIsStoppedComeBack(t *testing.T) {
	world.Shows(t, world.ReadyIsTrue)
	worlds.Both(t, func(s *world.Story) {
		trial := newTrial(newApp(s, "db"), metav1.DeletePropagationBackground, byKubectl, byChildren)
		trial.guarded(trial.claims...)
		s.StopKeeper()
		trial.failUpgrade()
		for _, claim := range trial.claims {
			if ran := s.On(claim, "delete", "--dry-run=server"); !s.Bare {
				ran.Fails("a replacement has wiped its mark")
			}
		}
		s.StartKeeper()
		s.AwaitTags(trial.claims...)
		trial.guarded(trial.claims...)
		trial.begin()
		trial.finish()
	})
}

func TestObjectsThatTheOperatorHasRecreated(t *testing.T) {
	eachPropagation(t, background, func(s *world.Story, propagation metav1.DeletionPropagation) {
		a := newApp(s, "db")
		a.deploy()
		first := s.Note(a.claim, a.config)
		s.Kubectl("delete", "--wait=false", world.Arg(a.claim), world.Arg(a.config)).OK()
		first.Lost()
		kept := s.Note(a.claim, a.config)
		for _, ref := range []object.Ref{a.claim, a.config} {
			if s.Get(ref).GetAnnotations()[object.ReleaseNameKey] != "" {
				s.Fatalf("the operator has re-created %s with Helm's metadata", ref)
			}
		}
		s.Mark(a.claim, a.config)
		a.guarded(a.claim, a.config, a.password)

		s.BeginDeletion(a.ref, propagation)
		a.awaitRemoval()
		kept.SurviveDetached()
		a.comeBack(kept, a.claim, a.config)
	})
}

func TestAChartsKeepThatAnOldOperatorOwns(t *testing.T) {
	withControl(t, func(s *world.Story) {
		a := newApp(s, "db")
		a.values = world.Annotated(object.PolicyKey, "keep")
		a.deploy()
		s.OwnedBy(a.claim)
		// Before v1.4, the operator owned what the chart keeps too, and its finalizer had another name.
		s.Own(a.ref, a.claim)
		s.On(a.ref, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":["uninstall-helm-release"]}}`).OK()
		kept := s.Note(a.claim, a.password)
		s.Sealed("db", a.claim) // the chart has seen to the uninstall
		a.guarded(a.password)

		s.BeginDeletion(a.ref, metav1.DeletePropagationBackground)
		a.awaitRemoval(a.config)
		kept.SurviveDetached()
		s.Holds("db", v1alpha1.StateOrphaned, a.password)
		kept.Survive()
	})
}
