package app_test

import (
	"testing"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

func TestADependencyIsStoredAsEverAndShownTheRightWayRound(t *testing.T) {
	claim := object.NewRef(object.ClaimKind, "shop", "data")
	stored := app.DependencySource(claim)
	for name, c := range map[string]struct{ got, want string }{
		"Stored":        {stored, "holds PersistentVolumeClaim shop/data"},
		"Dependent":     {app.DependentIn(stored), "PersistentVolumeClaim shop/data"},
		"FromTheSource": {app.DescribeSource(stored), "needed by PersistentVolumeClaim shop/data"},
		"FromTheObject": {app.NeededBy(claim), "needed by PersistentVolumeClaim shop/data"},
		"AnotherSource": {app.DescribeSource("KeepPolicy shop/holds"), "KeepPolicy shop/holds"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}
