package core_test

import (
	"testing"

	"keeper.dev/keeper/core"
)

func TestAClaimThatInheritsHelmsAnnotations(t *testing.T) {
	// The records are stored apart from the target, as Flux can do, and the parent's labels are on its owner alone.
	inherits := func(namespace, name string) change {
		return all(policyAsks, listed(owner), written("operator", claim, core.ReleaseNameKey, name), written("operator", claim, core.ReleaseNamespaceKey, namespace),
			func(s *scene) {
				s.Key.Namespace, s.Parent.Labels = "flux-system", map[string]string{"origin": "db"}
				s.live[owner].Labels = s.Parent.Labels
				s.Head().Content.Documents = s.Head().Content.Documents[1:]
				s.Sightings[claim] = core.Sighting{Through: core.NewObject(owner.GroupKind(), s.live[owner])}
			})
	}
	checkPlans(t, map[string]planCase{
		"OfThisRelease": {"Its owner accounts for it.", inherits("shop", "db"), []string{"Kept data", "remember: data"}},
		"OfAnother":     {"It is that release's.", inherits("shop", "other"), nil},
		"OfANamesake":   {"So is this one.", inherits("elsewhere", "db"), nil},
		"Forged": {"A record cannot reach a claim through an owner that is not its own.",
			all(inherits("shop", "db"), parent(func(p *core.Parent) { p.Labels = nil })), nil},
	})
}
