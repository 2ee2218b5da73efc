package plan_test

import (
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

func TestAClaimThatInheritsHelmsAnnotations(t *testing.T) {
	// The records are stored apart from the target, as Flux can do, and the parent's labels are on its owner alone.
	inherits := func(namespace, name string) change {
		return all(policyAsks, listed(owner), written("operator", claim, object.ReleaseNameKey, name), written("operator", claim, object.ReleaseNamespaceKey, namespace),
			func(s *scene) {
				s.Key.Namespace, s.Parent.Labels = "flux-system", map[string]string{"origin": "db"}
				s.live[owner].Labels = s.Parent.Labels
				s.Head().Content.Documents = s.Head().Content.Documents[1:]
				s.Objects[claim] = app.Lookup{MadeFor: adapters.All().Digest(owner.GroupKind(), s.live[owner])}
			})
	}
	checkPlans(t, map[string]planCase{
		"OfThisRelease": {"Its owner accounts for it.", inherits("shop", "db"), []string{"Kept data", "remember: data"}},
		"OfAnother":     {"It is that release's.", inherits("shop", "other"), nil},
		"OfANamesake":   {"So is this one.", inherits("elsewhere", "db"), nil},
		"Forged": {"A record cannot reach a claim through an owner that is not its own.",
			all(inherits("shop", "db"), parent(func(p *helm.Parent) { p.Labels = nil })), nil},
	})
}

func TestWhichUnreadableRecordMayListAnObject(t *testing.T) {
	fluxes := func(name string) map[string]string {
		return map[string]string{flux.NameLabel: name, flux.NamespaceLabel: "far"}
	}
	for name, c := range map[string]struct {
		namespace, name, status string
		parent, labels          map[string]string
		want                    bool
	}{
		"ItsOwn":            {namespace: "shop", name: "db", want: true},
		"Uninstalled":       {namespace: "shop", name: "db", status: record.StatusUninstalled},
		"AnotherName":       {namespace: "shop", name: "app", labels: fluxes("db")},
		"ANamesakes":        {namespace: "far", name: "db"},
		"OfAnUnknownParent": {namespace: "far", name: "db", labels: fluxes("db"), want: true},
		"OfItsHelmRelease":  {namespace: "far", name: "db", parent: fluxes("db"), labels: fluxes("db"), want: true},
		"OfAnotherParent":   {namespace: "far", name: "db", parent: fluxes("app"), labels: fluxes("db")},
	} {
		release := app.Snapshot{
			Key: object.AppKey{Namespace: c.namespace, Name: c.name}, App: app.App{Parent: app.Parent{Labels: c.parent}, Revisions: []app.Revision{{State: record.StateOf(c.status)}}},
		}
		o := &object.Object{Ref: claim, Vocabulary: adapters.All().Vocabulary, Labels: c.labels, Annotations: map[string]string{object.ReleaseNameKey: "db", object.ReleaseNamespaceKey: "shop"}}
		if got := release.MayList(o); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
