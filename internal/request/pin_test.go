package request_test

import (
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// pinning is a release with a claim and a ConfigMap, on a fake clock.
type pinning struct {
	*sandbox.Sandbox
	helm *sandbox.Helm
}

const pinned = "pvc/data"

func (p pinning) session() *request.Session {
	session := &request.Session{Client: p.Connect(), Warn: func(string) {}}
	p.Check(session.Open(p.Context()))
	return session
}

// keep takes an object, or "release" for the whole release. A length of zero is no limit.
func (p pinning) keep(what string, length time.Duration) {
	targets, marking := request.Targets{Releases: []object.AppKey{p.Key("db")}}, object.Marking{}
	if what != "release" {
		targets = request.Targets{Objects: []object.Ref{p.Ref(what)}}
	}
	if length > 0 {
		marking.Until = time.Now().Add(length)
	}
	_, err := p.session().Keep(p.Context(), targets, marking)
	p.Check(err)
}

func TestWhenAKeepForATimeEnds(t *testing.T) {
	for name, c := range map[string]struct {
		reason string
		story  func(p pinning)
		// hours is how long the claim is kept. Zero is for good.
		hours int
	}{
		"Mark":    {hours: 2, story: func(p pinning) { p.keep(pinned, 2*time.Hour) }},
		"Release": {hours: 2, story: func(p pinning) { p.keep("release", 2*time.Hour) }},
		"Longer":  {hours: 3, story: func(p pinning) { p.keep(pinned, time.Hour); p.keep(pinned, 3*time.Hour) }},
		"Shorter": {hours: 3, story: func(p pinning) { p.keep("release", 3*time.Hour); p.keep("release", time.Hour) }},
		"Lifted":  {story: func(p pinning) { p.keep("release", time.Hour); p.keep("release", 0) }},
		"Lasting": {story: func(p pinning) { p.keep(pinned, 0); p.keep(pinned, time.Hour) }},
		"Removed": {hours: 2, story: func(p pinning) { p.keep("release", 2*time.Hour); p.Check(p.helm.Uninstall()) }},
		"OtherMark": {reason: "Only the pin runs out.", story: func(p pinning) {
			p.Annotate(pinned, "helm.sh/resource-policy=keep")
			p.keep(pinned, time.Hour)
		}},
		"Replaced": {reason: "A wiped pin comes back with its time.", hours: 2, story: func(p pinning) {
			p.keep(pinned, 2*time.Hour)
			p.Check(p.helm.Replace(sandbox.Chart(sandbox.Claim(), sandbox.Config())))
		}},
		"LostRetention": {reason: "The tags still say that the keep has no limit.", story: func(p pinning) {
			p.keep("release", 0)
			p.Check(p.Delete("retention/db"))
			p.keep("release", time.Hour)
		}},
		"CopiedOver": {reason: "An operator's copy of its resource's pin must not end a person's mark, even when it goes.", story: func(p pinning) {
			p.keep(pinned, 0)
			for _, value := range []any{"until " + time.Now().UTC().Format(time.RFC3339), nil} {
				p.Patch(pinned, "operator", map[string]any{"metadata": map[string]any{"annotations": map[string]any{object.KeepKey: value}}})
				p.Settle("db")
			}
		}},
		"Adopted": {reason: "The release's keep does not reach the new one, and a pin cannot stand in for it.", story: func(p pinning) {
			p.keep("release", 0)
			p.keep(pinned, time.Hour)
			p.Check(p.helm.Uninstall())
			_, err := p.session().Adopt(p.Context(), request.Targets{Objects: []object.Ref{p.Ref(pinned)}}, request.NewOwner{Release: p.Key("orders")}, false)
			p.Check(err)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := sandbox.WithKeeper(t, object.Settings{})
				c.story(pinning{s, s.Install("db", sandbox.Claim(), sandbox.Config())})
				for hour := range 5 {
					s.Settle("db")
					s.Settle("orders", pinned)
					if want := c.hours == 0 || hour < c.hours; s.Guarded(pinned) != want {
						t.Fatalf("after %d hours the claim is guarded: %t. %s", hour, !want, c.reason)
					}
					time.Sleep(time.Hour)
				}
				if c.hours > 0 {
					s.Equal("what Keeper has left", []string(nil), s.Traces(pinned))
				}
			})
		})
	}
}

func TestACommandEndsNoKeepWhoseTimeIsUp(t *testing.T) {
	for _, what := range []string{pinned, "release"} {
		synctest.Test(t, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Config())}
			p.keep(what, time.Hour)
			time.Sleep(2 * time.Hour)
			if p.keep("configmap/config", 0); !s.Guarded(pinned) {
				t.Errorf("the keep of %s has ended, with no event", what)
			}
		})
	}
}
