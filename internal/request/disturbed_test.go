package request_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const config = "configmap/config"

// program is a command, or a controller that runs beside another.
type program func(context.Context, pinning, *request.Session) error

func passes(release string) program {
	return func(_ context.Context, p pinning, s *request.Session) error {
		if err := p.Passes(p.Engine(s.Client, pinned, config), release); !errors.Is(err, app.ErrStale) {
			return err
		}
		return nil // the other controller was faster
	}
}

func adoptClaim(ctx context.Context, p pinning, s *request.Session) error {
	_, err := s.Adopt(ctx, request.Targets{Objects: []object.Ref{p.Ref(pinned)}}, request.NewOwner{Release: p.Key("orders")}, false)
	return err
}

func keepConfig(ctx context.Context, p pinning, s *request.Session) error {
	_, err := s.Keep(ctx, request.Targets{Objects: []object.Ref{p.Ref(config)}}, object.Marking{})
	return err
}

func unkeepConfig(ctx context.Context, p pinning, s *request.Session) error {
	_, err := s.Unkeep(ctx, request.Targets{Objects: []object.Ref{p.Ref(config)}}, false)
	return err
}

func unkeepRelease(ctx context.Context, p pinning, s *request.Session) error {
	_, err := s.Unkeep(ctx, request.Targets{Releases: []object.AppKey{p.Key("db")}, MayBeAbsent: true}, false)
	return err
}

// control does the controller's work, which unlike a command's is on all objects.
func (p pinning) control() {
	p.Settle("db", pinned, config)
	p.Settle("orders", pinned, config)
}

func (p pinning) uninstall() {
	p.control()
	p.Check(p.helm.Uninstall())
	p.control()
}

// disturb runs the program. At its write of that number either the controller comes between, or the program
// is killed, and run again after the controller. It reports whether there was such a write.
func (p pinning) disturb(run program, at int, kill bool) bool {
	ctx, cancel := context.WithCancel(p.Context())
	defer cancel()
	writes, session := 0, p.session()
	session.Client = p.Connect(func(_ context.Context, r memory.Request, send func() error) error {
		if r.Writes() {
			if writes++; writes == at && kill {
				cancel()
			} else if writes == at {
				p.control()
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return send()
	})
	err := run(ctx, p, session)
	if ctx.Err() != nil {
		p.control()
		err = run(p.Context(), p, p.session())
	}
	p.Check(err)
	return writes >= at
}

// A policy keeps the claim for an hour after the uninstall. Most stories give it a lasting keep too, which for a moment only its tag tells of.
func TestADisturbedProgramEndsNoOtherKeep(t *testing.T) {
	keptWhole := func(p pinning) {
		p.keep("release", 0)
		p.uninstall()
	}
	lost := func(before func(pinning), release string) func(pinning) {
		return func(p pinning) {
			before(p)
			p.Check(p.Delete("retention/" + release))
		}
	}
	adopted := func(p pinning) {
		p.uninstall()
		p.Check(adoptClaim(p.Context(), p, p.session()))
	}
	claimsKept := func(p pinning) {
		_, err := p.session().Keep(p.Context(), request.Targets{Releases: []object.AppKey{p.Key("db")}, Only: []v1alpha1.ObjectSelector{{Kind: "pvc"}}}, object.Marking{})
		p.Check(err)
		p.keep(config, 0)
		p.uninstall()
	}
	for name, c := range map[string]struct {
		before func(pinning)
		run    program
		kept   bool
	}{
		"Control":                  {pinning.uninstall, passes("db"), false},
		"UnkeepOfTheRelease":       {keptWhole, unkeepRelease, false},
		"Adoption":                 {pinning.uninstall, adoptClaim, true},
		"RetentionOfAdoptionLost":  {lost(adopted, "orders"), passes("orders"), true},
		"RetentionOfReleaseLost":   {lost(keptWhole, "db"), passes("db"), true},
		"LostAndAnotherObjectKept": {lost(claimsKept, "db"), keepConfig, true},
		"LostAndAnotherObjectFree": {lost(keptWhole, "db"), unkeepConfig, true},
	} {
		t.Run(name, func(t *testing.T) {
			for _, kill := range []bool{false, true} {
				for at, disturbed := 1, true; disturbed; at++ {
					synctest.Test(t, func(t *testing.T) {
						s := sandbox.WithKeeper(t, object.Settings{})
						p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Config())}
						s.Create(sandbox.Policy("keep: [{kind: pvc}], retainFor: 1h"))
						c.before(p)
						disturbed = p.disturb(c.run, at, kill)
						for range 3 {
							p.control()
							time.Sleep(time.Hour)
						}
						s.Equal(fmt.Sprintf("the claim is kept (write %d, killed: %t)", at, kill), c.kept, s.Guarded(pinned))
					})
				}
			}
		})
	}
}
