package flux

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestTakeBack(t *testing.T) {
	t.Parallel()
	unkeep := func(target string) func(story) { return func(s story) { s.Keeper("unkeep", target).OK() } }
	for name, test := range map[string]struct {
		way      string
		takeBack func(story)
		after    world.Values
	}{
		"by removing the mark":    {way: "kubectl", takeBack: func(s story) { s.On(s.Claim("db-data"), "annotate", object.PolicyKey+"-").OK() }},
		"in the values":           {way: "marker in values", takeBack: func(s story) { s.deploy("db", world.Values{}, nil) }},
		"against the values":      {way: "marker in values", takeBack: unkeep("pvc/db-data"), after: pruneDisabled()},
		"from the HelmRelease":    {way: "keep-children", takeBack: unkeep("helmrelease/db")},
		"against the HelmRelease": {way: "keep-children", takeBack: func(s story) { s.annotate(s.Claim("db-data"), object.KeepKey, "false") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := withKeeper(t)
			claim := s.Claim("db-data")
			s.deploy("db", ways[test.way].values, nil)
			ways[test.way].ask(s)
			s.guarded("db", claim)

			test.takeBack(s)
			s.annotated(claim, object.TagAnnotation, "")
			s.noDrift(test.after)
			s.remove()
			s.Gone(claim)
			s.NoRetention("db")
			s.Untouched(world.ClusterRef("Namespace", s.NS))
			if n := s.flux.Events("db", helmv2.UninstallFailedReason); n > 0 {
				t.Fatalf("the uninstall failed %d times", n)
			}
		})
	}
}

func TestChartsKeepIsReleasedInGit(t *testing.T) {
	s := withKeeper(t)
	claim, values := s.Claim("db-data"), world.Annotated(object.PolicyKey, object.PolicyKeep)
	s.deploy("db", values, nil)
	s.annotate(claim, object.KeepKey, "false")
	s.Contains(s.NotReady("db", "ChartKeeps"), "values", "post-renderer")
	s.noDrift(values)

	s.deploy("db", world.Values{}, nil)
	s.NoRetention("db")
	s.remove()
	s.Gone(claim)
}
