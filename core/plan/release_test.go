package plan_test

import (
	"testing"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/object"
)

func TestKeepersOwnCRDsAreNotReleased(t *testing.T) {
	deletes := all(listed(crd), chartKeeps(crd), parent(func(p *helm.Parent) { p.DeleteCRDs = new(true) }))
	checkPlans(t, map[string]planCase{
		"Own": {"They outlast Keeper's bundle.", all(deletes, written("helm", crd, object.OwnKey, "keeper uninstall")), nil},
	})
}
