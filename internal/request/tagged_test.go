package request_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func (p pinning) release() request.Targets {
	return request.Targets{Releases: []object.AppKey{p.Key("db")}}
}

func TestUnkeepOfAReleaseFindsWhatItsRetentionHasLost(t *testing.T) {
	lose := func(p pinning) { p.Check(p.Delete("retention/db")) }
	for name, story := range map[string]func(pinning){
		"Removed":      func(p pinning) { p.uninstall(); lose(p) },
		"PartlyRemade": func(p pinning) { p.uninstall(); lose(p); p.Settle("db", config) },
		"Dropped":      func(p pinning) { p.Check(p.helm.Upgrade(sandbox.Claim())); p.control(); lose(p) },
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Config())}
			p.keep("release", 0)
			story(p)
			done, err := p.session().Unkeep(t.Context(), p.release(), false)
			s.Check(err)
			s.Equal("the number of objects that it tells of", 2, len(done))
			p.control()
			s.Equal("the claim and the ConfigMap are kept", []bool{false, false}, []bool{s.Guarded(pinned), s.Guarded(config)})
		})
	}
}

func TestUnkeepOfAReleaseFindsMoreThanItsRetentionCanList(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	var documents, names []string
	for i := range decide.MostRemembered + 1 {
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}", i))
		names = append(names, fmt.Sprintf("configmap/c%d", i))
	}
	p := pinning{s, s.Install("db", documents...)}
	p.keep("release", 0)
	s.Check(p.helm.Uninstall())
	s.Settle("db", names...)
	done, err := p.session().Unkeep(t.Context(), p.release(), false)
	s.Check(err)
	s.Equal("the number of objects that it tells of", len(names), len(done))
	s.Settle("db", names...)
	for _, name := range names {
		s.Equal(name+" is kept", false, s.Guarded(name))
	}
}

func TestAReleaseOfWhichOnlyTagsAreLeftIsNotReportedAsHolding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sandbox.WithKeeper(t, object.Settings{})
		p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Config())}
		p.keep("release", 0)
		p.uninstall()
		s.Check(s.Delete("retention/db"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := p.session().Await(ctx, p.release()); err == nil || !strings.Contains(err.Error(), "has not caught up") {
			t.Errorf("wait ends with %v", err)
		}
	})
}

// withDroppedClaim keeps the claims of a release for good, and then upgrades it to a chart that has none.
func withDroppedClaim(t *testing.T) (*sandbox.Sandbox, pinning) {
	s := sandbox.WithKeeper(t, object.Settings{})
	p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Config())}
	claims := p.release()
	claims.Only = []v1alpha1.ObjectSelector{{Kind: "pvc"}}
	_, err := p.session().Keep(t.Context(), claims, object.Marking{})
	s.Check(err)
	s.Check(p.helm.Upgrade(sandbox.Config()))
	return s, p
}

func TestAKeepForATimeShortensNoKeepThatOnlyADroppedObjectTellsOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, p := withDroppedClaim(t)
		p.control()
		s.Check(s.Delete("retention/db"))
		p.keep("release", time.Hour)
		for range 3 {
			p.control()
			time.Sleep(time.Hour)
		}
		s.Equal("the claim is kept", true, s.Guarded(pinned))
	})
}

func TestAKeepForATimeShortensNoneThatItsUserCannotSee(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, p := withDroppedClaim(t)
		s.Settle("db", pinned)
		s.Check(s.Delete("retention/db"))

		session := p.session()
		session.Client = s.Connect(sandbox.Forbid("list persistentvolumeclaims"))
		if _, err := session.Keep(t.Context(), p.release(), object.Marking{Until: time.Now().Add(time.Hour)}); err == nil {
			t.Error("the command does not say that it could not list claims")
		}
		for range 3 {
			s.Settle("db", pinned)
			time.Sleep(time.Hour)
		}
		s.Equal("the claim and the ConfigMap are kept", []bool{true, false}, []bool{s.Guarded(pinned), s.Guarded(config)})
	})
}

func TestUnkeepOfAReleaseWithNoRetentionSaysWhatItCouldNotSearch(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	p := pinning{s, s.Install("db", sandbox.Config())}
	session, warnings := p.session(), ""
	session.Client, session.Warn = s.Connect(sandbox.Forbid("list services")), func(w string) { warnings += w }
	_, err := session.Unkeep(t.Context(), p.release(), false)
	s.Check(err)
	s.Equal("it warns", true, strings.Contains(warnings, "could not be searched"))
}
