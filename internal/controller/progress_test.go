package controller

import (
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/policy"
)

func TestAReleaseLagsUntilAPassHasCoveredAllThatIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, key := newProgress(), object.AppKey{Namespace: "shop", Name: "db"}
		for _, step := range []struct {
			reason string
			do     func()
			want   policy.Lag
		}{
			{"An ordinary change does not make a policy flicker.", func() { p.due(key, false) }, policy.NoLag},
			{"Unless it has to wait.", func() { time.Sleep(grace) }, policy.Queued},
			{"A pass that goes on is named.", func() { p.begin(key); time.Sleep(grace) }, policy.Slow},
			{"However long it takes, and however many follow.", func() { time.Sleep(time.Hour); p.begin(key) }, policy.Slow},
			{"It does not cover a policy that came after it began.", func() { p.due(key, true); p.finish(key, nil) }, policy.Unchecked},
			{"The next one does, but only when it has finished.", func() { p.begin(key) }, policy.Unchecked},
			{"Then nothing is left.", func() { p.finish(key, nil) }, policy.NoLag},
		} {
			step.do()
			got := policy.NoLag
			for _, l := range p.lagging() {
				got = l.Lag
			}
			if got != step.want {
				t.Errorf("%s Got lag %d, want %d", step.reason, got, step.want)
			}
		}
		if len(p.apps) > 0 {
			t.Errorf("a release that is in line is still remembered: %+v", p.apps)
		}
	})
}
