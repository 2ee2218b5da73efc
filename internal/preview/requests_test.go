package preview_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestMoreClaimsAndRevisionsTakeNoMoreRequests(t *testing.T) {
	requestsWith := func(count int) int64 {
		s, chart := sandbox.WithKeeper(t, object.Settings{}), statefulSet("db", "")
		h := s.Install("db", chart)
		for i := range count {
			claim := fmt.Sprint("data-db-", i)
			withClaims(s, claim)
			s.Annotate("pvc/"+claim, object.KeepKey+"=true")
			s.Check(h.Upgrade(chart))
		}
		s.Settle("db")
		var requests atomic.Int64
		_, err := preview.OfApp(t.Context(), s.Connect(func(_ context.Context, _ memory.Request, send func() error) error {
			requests.Add(1)
			return send()
		}), s.Key("db"), nil)
		s.Check(err)
		s.Equal("whether the last claim's volume is kept", true, s.Guarded(fmt.Sprint("pv/data-db-", count-1)))
		return requests.Load()
	}
	if few, many := requestsWith(2), requestsWith(12); few != many {
		t.Errorf("a preview takes %d requests with 2 claims and upgrades, and %d with 12", few, many)
	}
}
