package request

import (
	"strings"
	"testing"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/inventory"
)

func TestARefusalNamesTheToolOfTheReleaseThatStillLists(t *testing.T) {
	lister := func(name string, parent helm.Parent) *inventory.App {
		release := &helm.Release{Parent: parent, Records: []helm.Record{{Content: &helm.Content{}}}}
		return &inventory.App{Snapshot: &app.Snapshot{Key: object.AppKey{Namespace: "shop", Name: name}, App: release.AsApp()}}
	}
	a := adoption{Session: &Session{}, moves: []*move{{
		object: &object.Object{Ref: object.NewRef(object.ClaimKind, "shop", "data")},
		listers: []*inventory.App{
			lister("app", helm.Parent{Parent: app.Parent{Tool: "Helm"}}),
			lister("db", helm.Parent{Parent: app.Parent{Tool: "Flux"}, ChecksRecord: true}),
		},
	}}}
	const want = "release shop/db, and no guard stops Flux"
	if err := a.check(true); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q in it", err, want)
	}
}
