package request

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/inventory"
)

func TestARefusalNamesTheToolOfTheReleaseThatStillLists(t *testing.T) {
	lister := func(name string, parent core.Parent) *inventory.Release {
		return &inventory.Release{Snapshot: &core.Snapshot{
			Key: core.ReleaseKey{Namespace: "shop", Name: name}, Parent: parent, Records: []core.Record{{Content: &core.Content{}}},
		}}
	}
	a := adoption{Session: &Session{unguarded: true}, moves: []*move{{
		object:  &core.Object{Ref: core.NewRef(core.ClaimKind, "shop", "data")},
		listers: []*inventory.Release{lister("app", core.Parent{Tool: "Helm"}), lister("db", core.Parent{Tool: "Flux", ChecksRecord: true})},
	}}}
	const want = "release shop/db, and no guard stops Flux"
	if err := a.check(true); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q in it", err, want)
	}
}
