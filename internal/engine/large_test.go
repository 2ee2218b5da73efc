package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// withMarkedClaims installs the release db, with so many bound claims.
func withMarkedClaims(t *testing.T, count int) *sandbox.Sandbox {
	t.Helper()
	s := sandbox.WithKeeper(t, object.Settings{})
	var claims []string
	for i := range count {
		claims = append(claims, strings.Replace(sandbox.Claim(), "name: data", fmt.Sprint("name: data-", i), 1))
	}
	s.Install("db", claims...)
	for i := range count {
		s.ProvisionFor(fmt.Sprint("data-", i), nil)
		s.Annotate(fmt.Sprint("pvc/data-", i), object.KeepKey+"=true")
	}
	s.Settle("db")
	return s
}

func TestMoreClaimsTakeNoMoreReads(t *testing.T) {
	readsWith := func(count int) int64 {
		s := withMarkedClaims(t, count)
		s.Equal("whether the last claim's volume is kept", true, s.Guarded(fmt.Sprint("pv/data-", count-1)))
		var requests atomic.Int64
		s.Check(s.Passes(s.Engine(s.Connect(s.ReadOnly, func(_ context.Context, _ memory.Request, send func() error) error {
			requests.Add(1)
			return send()
		})), "db"))
		return requests.Load()
	}
	if few, many := readsWith(10), readsWith(20); few != many {
		t.Errorf("a pass takes %d requests with 10 claims, and %d with 20", few, many)
	}
}
