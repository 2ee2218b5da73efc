package request_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// cutOff lets a program make so many writes, and reports whether it wanted more. The next program
// then sees what it would if it ran beside this one, and came between two of its writes.
func cutOff(s *sandbox.Sandbox, allowed int, program func(cluster.Cluster) error) bool {
	writes := 0
	err := program(s.Connect(func(_ context.Context, r memory.Request, send func() error) error {
		if r.Writes() {
			writes++
		}
		if writes > allowed {
			return errors.New("the program has been killed")
		}
		return send()
	}))
	if writes <= allowed {
		s.Check(err)
	}
	return writes > allowed
}

// Each story leaves the claim with a keep that only its tag tells of, beside a policy whose retainFor would end its own.
func TestAPolicysCountdownDoesNotDisplaceAKeepThatOnlyTheTagHas(t *testing.T) {
	adopt := func(p pinning, c cluster.Cluster) error {
		session := p.session()
		session.Client = c
		_, err := session.Adopt(p.Context(), request.Targets{Objects: []object.Ref{p.Ref(pinned)}}, request.NewOwner{Release: p.Key("orders")}, false)
		return err
	}
	passes := func(release string) func(pinning, cluster.Cluster) error {
		return func(p pinning, c cluster.Cluster) error { return p.Passes(p.Engine(c, pinned), release) }
	}
	uninstall := func(p pinning) {
		p.Check(p.helm.Uninstall())
		p.Settle("db")
	}
	for name, c := range map[string]struct {
		before  func(pinning)
		program func(pinning, cluster.Cluster) error
		kept    bool
	}{
		"Control":  {uninstall, passes("db"), false},
		"Adoption": {uninstall, adopt, true},
		"AdoptionWhoseRetentionIsLost": {func(p pinning) {
			uninstall(p)
			p.Check(adopt(p, p.Connect()))
			p.Check(p.Delete("retention/orders"))
		}, passes("orders"), true},
		"ReleaseKeepWhoseRetentionIsLost": {func(p pinning) {
			p.keep("release", 0)
			uninstall(p)
			p.Check(p.Delete("retention/db"))
		}, passes("db"), true},
	} {
		t.Run(name, func(t *testing.T) {
			for allowed, stopped := 0, true; stopped; allowed++ {
				synctest.Test(t, func(t *testing.T) {
					s := sandbox.WithKeeper(t, object.Settings{})
					p := pinning{s, s.Install("db", sandbox.Claim())}
					s.Create(sandbox.Policy("keep: [{kind: pvc}], retainFor: 1h"))
					s.Settle("db")
					c.before(p)
					stopped = cutOff(s, allowed, func(through cluster.Cluster) error { return c.program(p, through) })
					s.Check(c.program(p, s.Connect()))
					for range 3 {
						s.Settle("db", pinned)
						s.Settle("orders", pinned)
						time.Sleep(time.Hour)
					}
					s.Equal(fmt.Sprintf("kept, after a stop at write %d", allowed), c.kept, s.Guarded(pinned))
				})
			}
		})
	}
}
