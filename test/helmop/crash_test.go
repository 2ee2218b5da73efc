package helmop

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// It replaces the shared controller, so it runs beside no other.
func TestCrashesUnderHelmOperator(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		crasher, a := meddler.Crash(s), newApp(s, "db")
		a.annotations[waitKey] = "true"
		a.annotations["helm.sdk.operatorframework.io/reconcile-period"] = "2s"
		a.deploy()
		s.Mark(a.claim)
		kept := s.Note(a.claim, a.password)
		crasher.Expect(kept)
		a.guarded(a.claim, a.password)

		s.BeginDeletion(a.ref, metav1.DeletePropagationForeground)
		a.awaitRemoval(a.config)
		kept.SurviveDetached()
		a.comeBack(kept, a.claim)
	})
}
