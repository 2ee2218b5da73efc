package engine

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

func TestAStatusLeavesHalfOfEtcdsRoomToTheSpec(t *testing.T) {
	const claims = 10_000
	report := &plan.Report{}
	for i := range claims {
		ref := object.NewRef(object.ClaimKind, "shop", fmt.Sprint(strings.Repeat("n", 200), i))
		report.Objects = append(report.Objects, v1alpha1.ObjectStatus{ObjectReference: ref, State: v1alpha1.StateGuarded, Note: strings.Repeat("語", 200)})
	}
	report.Dependencies = report.Objects
	status := withStatus(&v1alpha1.Retention{}, report).Status
	text, err := json.Marshal(status)
	if err != nil || len(text) > 750<<10 || status.Kept != claims || len(status.Objects) == 0 || len(status.Dependencies) == 0 {
		t.Errorf("the status has %d bytes, counts %d objects, and lists %d with %d dependencies: %v", len(text), status.Kept, len(status.Objects), len(status.Dependencies), err)
	}
}
