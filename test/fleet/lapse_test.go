package fleet

import (
	"errors"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// fleet apply rewrites a Bundle's annotations at each commit.
func TestALapseIsToldWhenABundleLosesItsRequest(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.push()
		bundle := a.BundleRef(a.name)
		a.Up.On(bundle, "annotate", object.ChildrenKey+"=pvc,cm").OK()
		a.Sealed(a.release(), a.claim(), a.config())

		a.Up.On(bundle, "annotate", object.ChildrenKey+"-").OK()
		for reason, ref := range map[string]object.Ref{"KeepStale": a.claim(), "KeepLapsing": a.config()} {
			a.Contains(a.Notice(a.release(), reason), ref.String())
			a.Contains(a.Up.Event(a.DeploymentRef(a.name), reason), ref.String())
			a.Contains(a.Keeper("audit").Stdout, "problem: "+reason)
			counted(a.Story, reason)
		}
		a.On(a.claim(), "delete").Fails("is kept")
	}, raw)
}

// counted waits until the metric that the alerts read has a notice of that reason.
func counted(s *world.Story, reason string) {
	s.Helper()
	s.Eventually(func() error {
		if metrics, err := s.Controller.Metrics(s.Context()); world.Sum(metrics, `keeper_notices{reason="`+reason+`"}`) == 0 {
			return errors.Join(errors.New("no alert would fire for "+reason), err)
		}
		return nil
	})
}
