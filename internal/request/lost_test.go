package request_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// The command sees only what it is given, and the password's tag names the release's keep in place of the claim.
func TestAPasswordStaysTiedToItsClaimForACommandThatFindsNoRetention(t *testing.T) {
	const password = "secret/password"
	for name, forbidden := range map[string][]string{"Admin": nil, "BlindToClaims": {"list persistentvolumeclaims", "get persistentvolumeclaims"}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := sandbox.WithKeeper(t, object.Settings{})
				p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Password(), sandbox.Config())}
				p.keep("release", 0)
				p.uninstall()
				s.Check(s.Delete("retention/db"))
				session := p.session()
				session.Client = s.Connect(sandbox.Forbid(forbidden...))
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				if _, err := session.Unkeep(ctx, request.Targets{Objects: []object.Ref{s.Ref(password)}}, false); err == nil {
					t.Error("unkeep does not stop")
				}
				s.Settle("db", pinned, config, password)
				s.Equal("the password is kept", true, s.Guarded(password))
			})
		})
	}
}

func TestATagThatTheRetentionHasYetToLearnOfUndoesNoUnkeep(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	p := pinning{s, s.Install("db", sandbox.Claim())}
	p.keep("release", 0)
	s.Check(p.helm.Upgrade(sandbox.Chart(sandbox.Claim(), sandbox.Config())))
	if err := s.Passes(s.Engine(s.Connect(sandbox.Forbid("update retentions", "patch retentions"))), "db"); !errors.Is(err, engine.ErrRetentionForbidden) {
		t.Fatalf("the pass has not stopped before the Retention: %v", err)
	}
	s.Patch("retention/db", "kubectl-patch", map[string]any{"spec": map[string]any{"keep": nil}})
	p.control()
	s.Equal("the claim and the ConfigMap are kept", []bool{false, false}, []bool{s.Guarded(pinned), s.Guarded(config)})
}

func TestATagThatCannotBeTakenOffBringsNoKeepBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sandbox.WithKeeper(t, object.Settings{})
		p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Config())}
		p.keep("release", time.Hour)
		s.Check(s.Delete("retention/db"))
		s.Annotate(config, object.PolicyKey+"-") // so that it is due a patch
		writes := 0
		e := s.Engine(s.Connect(sandbox.Forbid("patch configmaps"), func(_ context.Context, r memory.Request, send func() error) error {
			if r.Writes() && strings.Contains(r.String(), "retentions") {
				if writes++; writes > 20 {
					return errors.New("the Retention is written without end")
				}
			}
			return send()
		}))
		for range 3 {
			if err := s.Passes(e, "db"); !errors.Is(err, engine.ErrIncomplete) {
				t.Fatalf("got %v, want ErrIncomplete", err)
			}
			time.Sleep(time.Hour)
		}
		s.Equal("the claim is kept", false, s.Guarded(pinned))
	})
}

// In each story the claim has a keep for good, which nothing would ask for again, and one that ends after an hour.
func TestAKeepForATimeHidesNoLastingOneFromALostRetention(t *testing.T) {
	const password = "secret/password"
	pruned := func(p pinning) {
		p.Create(sandbox.Policy("keep: [{kind: pvc}]"))
		p.control()
		p.Check(p.Delete("keeppolicy/databases"))
		p.control()
	}
	timedPolicy := func(p pinning) {
		p.Create(strings.Replace(sandbox.Policy("keep: [{kind: pvc}], retainFor: 1h"), "databases", "grace", 1))
	}
	timedRelease := func(p pinning) { p.keep("release", time.Hour) }
	lose := func(p pinning) { p.Check(p.Delete("retention/db")) }
	for name, c := range map[string]struct {
		steps []func(pinning)
		kept  bool
	}{
		"ControlOfPolicy":  {[]func(pinning){timedPolicy, pinning.control, lose}, false},
		"ControlOfRelease": {[]func(pinning){timedRelease, lose}, false},
		"ReleaseThenLoss":  {[]func(pinning){pruned, timedRelease, lose}, true},
		"LossThenRelease":  {[]func(pinning){pruned, lose, timedRelease}, true},
		"PolicyThenLoss":   {[]func(pinning){pruned, timedPolicy, pinning.control, lose}, true},
		"LossThenPolicy":   {[]func(pinning){pruned, lose, timedPolicy}, true},
		"LossOnceRemoved":  {[]func(pinning){pruned, timedPolicy, timedRelease, pinning.uninstall, lose}, true},
		"LossTwice":        {[]func(pinning){pruned, timedPolicy, timedRelease, lose, pinning.control, lose}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := sandbox.WithKeeper(t, object.Settings{})
				p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Password(), sandbox.Config())}
				for _, step := range c.steps {
					step(p)
				}
				if len(p.helm.History()) > 0 {
					p.uninstall()
				}
				for range 4 {
					s.Settle("db", pinned, config, password)
					time.Sleep(24 * time.Hour)
				}
				s.Equal("the claim and its password are kept", []bool{c.kept, c.kept}, []bool{s.Guarded(pinned), s.Guarded(password)})
				if _, err := p.session().Unkeep(t.Context(), request.Targets{Releases: []object.AppKey{p.Key("db")}, MayBeAbsent: true}, false); err != nil {
					t.Fatal(err)
				}
				s.Settle("db", pinned, config, password)
				s.Equal("after unkeep they are kept", []bool{false, false}, []bool{s.Guarded(pinned), s.Guarded(password)})
			})
		})
	}
}
