package enforce

import (
	"testing"

	"keeper.dev/keeper/core/trash"
)

func TestAHoldIsCurrentOnlyOnceTheEarlierRulesAreOutOfForce(t *testing.T) {
	narrow, wide := trash.Rules{On: true}, trash.Rules{On: true, Default: true}
	for name, c := range map[string]struct {
		state HoldState
		want  bool
	}{
		"nothing is asked yet": {HoldState{Probed: true, InForce: []trash.Rules{narrow}}, false},
		"not written yet":      {HoldState{Probed: true, InForce: []trash.Rules{narrow}, asked: &wide}, false},
		"not loaded yet":       {HoldState{Probed: true, InForce: []trash.Rules{narrow, wide}, asked: &wide}, false},
		"not probed":           {HoldState{InForce: []trash.Rules{wide}, asked: &wide}, false},
		"in force":             {HoldState{Probed: true, InForce: []trash.Rules{wide}, asked: &wide}, true},
	} {
		if got := c.state.Current(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
