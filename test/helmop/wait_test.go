package helmop

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/test/internal/world"
)

func TestAResourceThatWaitsForItsObjectsToGo(t *testing.T) {
	eachPropagation(t, func(s *world.Story, propagation metav1.DeletionPropagation) {
		a := newApp(s, "db")
		workload := a.mountClaim()
		a.annotations[waitKey] = "true"
		// A waiting operator may look again only after its period.
		a.annotations["helm.sdk.operatorframework.io/reconcile-period"] = "2s"
		ways["kubectl"](a)
		kept := s.Note(a.claim, a.password)
		a.guarded(a.claim, a.password)

		s.BeginDeletion(a.ref, propagation)
		a.awaitRemoval(a.config, workload)
		kept.SurviveDetached()
		a.comeBack(kept, a.claim, a.password)
	})
}

// Orphaning removes every reference to the resource, so only a Retention can lead to it.
func TestAWaitingResourceThatWasOrphanedBeforeKeeperSawIt(t *testing.T) {
	s := worlds.Kept.Story(t)
	o := operators[s.World]
	seen, unseen := newApp(s, "seen"), newApp(s, "unseen")
	seen.annotations[waitKey], unseen.annotations[waitKey] = "true", "true"
	ways["kubectl"](seen)
	seen.guarded(seen.claim)
	s.StopKeeper()
	ways["kubectl"](unseen)
	kept := s.Note(seen.claim, unseen.claim)

	// A running operator puts the record's reference back with each failed attempt.
	o.Kill()
	for _, a := range []*app{seen, unseen} {
		s.BeginDeletion(a.ref, metav1.DeletePropagationOrphan)
		s.Eventually(func() error {
			if slices.Contains(s.Get(a.ref).GetFinalizers(), metav1.FinalizerOrphanDependents) {
				return fmt.Errorf("%s has not been orphaned", a.ref)
			}
			return nil
		})
	}
	s.StartKeeper()
	s.Sealed("unseen", unseen.claim) // as a release of plain Helm
	s.Check(o.start(s.Context()))

	seen.awaitRemoval(seen.config, seen.password)
	s.Holds("unseen", v1alpha1.StateOrphaned, unseen.claim)
	unseen.awaitStatus("refused by the guard", func(status appStatus) bool {
		return slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return strings.Contains(c.Message, "is kept by") })
	})
	s.On(unseen.ref, "annotate", waitKey+"-").OK()
	unseen.awaitRemoval(unseen.config, unseen.password)
	kept.SurviveDetached()
}
