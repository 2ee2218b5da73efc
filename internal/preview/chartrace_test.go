package preview_test

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestAChartThatMayComeBeforeItsValues(t *testing.T) {
	s := sandbox.New(t)
	s.Check(s.Helm("db").Install(sandbox.Claim()))
	s.ProvisionFor("data", nil)
	next := manifests(s, sandbox.Claim())
	next.Racing = []object.Ref{s.Ref("pvc/data")}
	outcome{"race pv/data, race pvc/data", lost, "no later than the new chart"}.holds(s, foreseeNext(s, "release/db", next))
}
