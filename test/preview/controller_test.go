package preview

import (
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

// This needs a cluster of its own, where helm-controller may act.
func TestFluxDoesAsPreviewed(t *testing.T) {
	t.Parallel()
	w := world.Fresh(t)
	rig, err := fluxrig.Start(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		change func(*helmv2.HelmReleaseSpec)
		claim  cascade.Fate
	}{
		"Plain":       {func(*helmv2.HelmReleaseSpec) {}, cascade.Deleted},
		"Suspended":   {func(spec *helmv2.HelmReleaseSpec) { spec.Suspend = true }, cascade.Stays},
		"KeepHistory": {func(spec *helmv2.HelmReleaseSpec) { spec.Uninstall = &helmv2.Uninstall{KeepHistory: true} }, cascade.Deleted},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene{w.Story(t)}
			flux := rig.In(s.Story)
			values := world.Values{Extra: []string{plain("ConfigMap", "spared", keep)}}
			flux.Apply("db", values, nil)
			flux.Ready("db")
			flux.Apply("db", values, c.change)
			s.Mark(s.Claim("db-data"))

			fates := map[cascade.Fate][]object.Ref{}
			s.result("helmrelease/db").Target.Each(func(n *cascade.Node) {
				if !n.IsApp() {
					fates[n.Fate] = append(fates[n.Fate], n.Ref)
				}
			})
			if !slices.Contains(fates[c.claim], s.Claim("db-data")) || !slices.Contains(fates[cascade.Stays], s.Ref("ConfigMap", "spared")) {
				t.Fatalf("the preview says %v", fates)
			}
			going, staying := s.Note(fates[cascade.Deleted]...), s.Note(fates[cascade.Stays]...)
			flux.Delete("db")
			going.Lost()
			staying.Remain()
		})
	}
}
