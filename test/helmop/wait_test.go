package helmop

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/test/internal/world"
)

func TestAResourceThatWaitsForItsObjectsToGo(t *testing.T) {
	world.Shows(t, world.RemovalFinishes)
	eachPropagation(t, foreground, func(s *world.Story, propagation metav1.DeletionPropagation) {
		a := newApp(s, "db")
		workload := a.mountClaim()
		a.annotations[waitKey] = "true"
		// A waiting operator may look again only after its period.
		a.annotations["helm.sdk.operatorframework.io/reconcile-period"] = "2s"
		a.deploy()
		s.Mark(a.claim)
		kept := s.Note(a.claim, a.password)
		a.guarded(a.claim, a.password)

		s.BeginDeletion(a.ref, propagation)
		a.awaitRemoval(a.config, workload)
		kept.SurviveDetached()
		a.comeBack(kept, a.claim, a.password)
	})
}

// orphan deletes the resource, and waits until the garbage collector has removed every reference to it.
func (a *app) orphan() {
	a.Helper()
	a.BeginDeletion(a.ref, metav1.DeletePropagationOrphan)
	a.Eventually(func() error {
		if slices.Contains(a.Get(a.ref).GetFinalizers(), metav1.FinalizerOrphanDependents) {
			return fmt.Errorf("%s has not been orphaned", a.ref)
		}
		return nil
	})
}

func TestWaitingResourcesThatAreOrphanedWhileKeeperIsStopped(t *testing.T) {
	s := worlds.Kept.Story(t)
	o := operators[s.World]
	deploy := func(name string) *app {
		a := newApp(s, name)
		a.annotations[waitKey] = "true"
		a.deploy()
		s.Mark(a.claim)
		return a
	}
	remembered := deploy("remembered")
	remembered.guarded(remembered.claim)
	s.StopKeeper()
	retried, unknown := deploy("retried"), deploy("unknown")
	kept := s.Note(remembered.claim, retried.claim, unknown.claim)

	o.Kill()
	remembered.orphan()
	unknown.orphan()
	s.StartKeeper()
	s.Sealed("unknown", unknown.claim) // as a release of plain Helm
	s.Check(s.Controller.Stop())
	s.Check(o.Start(s.Context()))
	s.NoRecords("unknown")

	// With each attempt that fails, the operator puts the record's reference back.
	retried.orphan()
	s.OwnedBy(s.Ref("Secret", "sh.helm.release.v1.retried.v1"), retried.ref)
	s.StartKeeper()
	remembered.awaitRemoval(remembered.config)
	retried.awaitRemoval(retried.config)

	// This is the documented limit: nothing leads to the resource any more.
	s.Holds("unknown", v1alpha1.StateOrphaned, unknown.claim)
	s.Check(s.Controller.Rest(s.Context()))
	unknown.awaitDenial()
	s.On(unknown.ref, "annotate", waitKey+"-").OK()
	unknown.awaitRemoval(unknown.config)
	kept.SurviveDetached()
}
