package flux

import (
	"testing"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/test/internal/world"
)

func TestTakeBack(t *testing.T) {
	t.Parallel()
	unkeep := func(target string) func(story) { return func(s story) { s.Keeper("unkeep", target).OK() } }
	for name, test := range map[string]struct {
		way      string
		takeBack func(story)
	}{
		"by removing the mark":    {"kubectl", func(s story) { s.On(s.Claim("db-data"), "annotate", core.PolicyKey+"-").OK() }},
		"with unkeep":             {"kubectl", unkeep("pvc/db-data")},
		"in the values":           {"marker in values", func(s story) { s.deploy("db", world.Values{}, detectDrift) }},
		"against the values":      {"marker in values", unkeep("pvc/db-data")},
		"from the HelmRelease":    {"keep-children", unkeep("helmrelease/db")},
		"against the HelmRelease": {"keep-children", func(s story) { s.annotate(s.Claim("db-data"), core.KeepKey, "false") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := withKeeper(t)
			claim := s.Claim("db-data")
			s.deploy("db", ways[test.way].values, detectDrift)
			ways[test.way].wish(s)
			s.guarded("db", claim)

			test.takeBack(s)
			s.flux.Settled("db")
			s.flux.Delete("db")
			s.removed("db")
			s.Gone(claim)
			s.NoRetention("db")
			s.Untouched(world.ClusterRef("Namespace", s.NS))
			if n := s.flux.Events("db", "DriftDetected") + s.flux.Events("db", "UninstallFailed"); n > 0 {
				t.Fatalf("Flux has warned %d times", n)
			}
		})
	}
}

func TestChartsKeepIsReleasedInGit(t *testing.T) {
	s := withKeeper(t)
	claim := s.Claim("db-data")
	s.deploy("db", world.Annotated(core.PolicyKey, core.PolicyKeep), detectDrift)
	s.annotate(claim, core.KeepKey, "false")
	s.Contains(s.NotReady("db", "ChartKeeps"), "values", "post-renderer")
	s.noDrift()

	s.deploy("db", world.Values{}, detectDrift)
	s.NoRetention("db")
	s.remove("db")
	s.Gone(claim)
}
