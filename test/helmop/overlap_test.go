package helmop

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// A reconcile that began before a foreground deletion creates again what the garbage collector has just
// taken. The collector of Kubernetes 1.34 looks at such a latecomer only when another dependent goes or
// is detached. So it stays for as long as the kept claim has its owner, and has to go after that.
func TestAReconcileThatOverlapsAForegroundDeletion(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		var pause, paused, recreated atomic.Bool
		resume := make(chan struct{})
		meddleWithOperator(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, s.NS+"/secrets/db-auth") && pause.CompareAndSwap(true, false) {
				paused.Store(true)
				select {
				case <-resume:
				case <-r.Context().Done():
				}
			}
			response, err := server.RoundTrip(r)
			if err == nil && paused.Load() && response.StatusCode == http.StatusCreated && strings.HasSuffix(r.URL.Path, s.NS+"/configmaps") {
				recreated.Store(true)
			}
			return response, err
		})
		trial := newTrial(newApp(s, "db"), metav1.DeletePropagationForeground, byKubectl)
		trial.guarded(trial.claims...)
		s.StopKeeper()

		pause.Store(true)
		s.On(trial.ref, "annotate", "example.com/poke=1").OK()
		await(s, &paused, "the operator has not begun to reconcile")
		trial.begin()
		s.Gone(trial.config, trial.claim)
		s.NoRecords(trial.name)
		close(resume)
		await(s, &recreated, "the operator has not created the ConfigMap again")

		s.StartKeeper()
		trial.finish()
	})
}

func await(s *world.Story, happened *atomic.Bool, otherwise string) {
	s.Helper()
	s.Eventually(func() error {
		if !happened.Load() {
			return errors.New(otherwise)
		}
		return nil
	})
}

// meddleWithOperator restarts the shared operator behind a proxy, so its test runs beside no other.
func meddleWithOperator(s *world.Story, meddle meddler.Meddle) {
	s.Helper()
	o, kubeconfig := operators[s.World], meddler.Between(s, s.Kubeconfig, meddle)
	o.Kill()
	s.Cleanup(func() {
		o.Kill()
		s.Check(o.Start(context.WithoutCancel(s.Context())))
	})
	s.Check(o.Start(s.Context(), "KUBECONFIG="+kubeconfig))
}
