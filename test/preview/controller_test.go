package preview

import (
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/preview"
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
		claim  preview.Fate
	}{
		"Plain":       {func(*helmv2.HelmReleaseSpec) {}, preview.Deleted},
		"Suspended":   {func(spec *helmv2.HelmReleaseSpec) { spec.Suspend = true }, preview.Stays},
		"KeepHistory": {func(spec *helmv2.HelmReleaseSpec) { spec.Uninstall = &helmv2.Uninstall{KeepHistory: true} }, preview.Deleted},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene{w.Story(t)}
			flux := rig.In(s.Story)
			values := world.Values{Extra: []string{plain("ConfigMap", "spared", keep)}}
			flux.Apply("db", values, nil)
			flux.Ready("db")
			flux.Apply("db", values, c.change)
			s.Mark(s.Claim("db-data"))

			fates := map[preview.Fate][]object.Ref{}
			s.result("helmrelease/db").Target.Each(func(n *preview.Node) {
				if n.Kind != preview.ReleaseKind {
					fates[n.Fate] = append(fates[n.Fate], n.Ref)
				}
			})
			if !slices.Contains(fates[c.claim], s.Claim("db-data")) || !slices.Contains(fates[preview.Stays], s.Ref("ConfigMap", "spared")) {
				t.Fatalf("the preview says %v", fates)
			}
			going, staying := s.Note(fates[preview.Deleted]...), s.Note(fates[preview.Stays]...)
			flux.Delete("db")
			going.Lost()
			staying.Remain()
		})
	}
}
