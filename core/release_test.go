package core_test

import (
	"testing"

	"keeper.dev/keeper/core"
)

func TestKeepersOwnCRDsAreNotReleased(t *testing.T) {
	deletes := all(listed(crd), chartKeeps(crd), parent(func(p *core.Parent) { p.DeleteCRDs = new(true) }))
	checkPlans(t, map[string]planCase{
		"Own": {"They outlast Keeper's bundle.", all(deletes, written("helm", crd, core.OwnKey, "keeper uninstall")), nil},
	})
}
