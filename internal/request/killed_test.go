package request_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// The command is not run again, and the policy comes back under its old name.
func TestAPolicyKeepsWhatAKilledUnkeepHasLeft(t *testing.T) {
	claims := []string{pinned, "pvc/cache"}
	for _, force := range []bool{false, true} {
		for _, uninstalled := range []bool{false, true} {
			for allowed, killed := 1, true; killed; allowed++ {
				synctest.Test(t, func(t *testing.T) {
					s := sandbox.WithKeeper(t, object.Settings{})
					p := pinning{s, s.Install("db", sandbox.Claim(), strings.Replace(sandbox.Claim(), "name: data", "name: cache", 1))}
					control := func() {
						s.Settle("db", claims...)
						s.Settle(object.Unmanaged, claims...)
					}
					s.Create(sandbox.Policy("keep: [{kind: pvc}]"))
					if control(); uninstalled {
						s.Check(p.helm.Uninstall())
					}
					s.Check(s.Delete("keeppolicy/databases"))
					control()

					ctx, kill := context.WithCancel(t.Context())
					defer kill()
					writes, session := 0, p.session()
					session.Client = s.Connect(func(_ context.Context, r memory.Request, send func() error) error {
						if ctx.Err() != nil {
							return ctx.Err()
						}
						if r.Writes() {
							if writes++; writes == allowed {
								defer kill()
							}
						}
						return send()
					})
					_, err := session.Unkeep(ctx, request.Targets{Namespace: s.Namespace}, force)
					if killed = ctx.Err() != nil; !killed {
						s.Check(err)
						s.Equal("a command that ends frees the claim", false, s.Guarded(pinned))
					}

					control()
					s.Create(sandbox.Policy("keep: [{kind: pvc}]"))
					control()
					for _, claim := range claims {
						s.Equal(fmt.Sprintf("%s is kept (write %d, forced: %t, uninstalled: %t; %v)", claim, allowed, force, uninstalled, s.Metadata(claim).Annotations), true, s.Guarded(claim))
					}
				})
			}
		}
	}
}
