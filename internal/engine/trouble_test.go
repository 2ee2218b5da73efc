package engine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestAPassCanStopAfterAnyWrite(t *testing.T) {
	for name, c := range map[string]struct {
		change string
		want   []string
	}{"Keeping": {mark, holding}, "TakingBack": {"keeper.dev/keep-", nil}} {
		for allowed, stopped := 0, true; stopped; allowed++ {
			s, h := marked(t)
			if c.want == nil {
				s.Settle("db")
			}
			s.Annotate("pvc/data", c.change)
			writes := 0
			stopped = s.Passes(s.Engine(s.Connect(func(_ context.Context, r memory.Request, send func() error) error {
				if r.Writes() {
					writes++
				}
				if writes > allowed {
					return errors.New("the controller has been killed")
				}
				return send()
			})), "db") != nil
			s.Settle("db")
			what := fmt.Sprintf("%s, stopped after %d writes", name, allowed)
			s.Equal(what, c.want, status(s))
			s.Equal(what+": guarded and sealed", []bool{c.want != nil, c.want != nil}, []bool{s.Guarded("pvc/data"), h.Skips(h.History()[0], "data")})
			if !stopped && allowed < 4 {
				t.Errorf("%s takes only %d writes", name, allowed)
			}
		}
	}
}

func TestARefusedWriteHoldsUpNothingElseAndIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		forbidden string
		want      []string
	}{
		"TheRecord":   {"update secrets", []string{"Ready=False RecordNotEditable", "data Guarded Marked", "password Guarded Dependency", "shop Guarded Dependency"}},
		"ThePassword": {"patch secrets", []string{"Ready=False ObjectNotWritable", "data Sealed Marked", "password Pending Dependency", "shop Guarded Dependency"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := marked(t)
			if err := s.Passes(s.Engine(s.Connect(sandbox.Forbid(c.forbidden))), "db"); !errors.Is(err, engine.ErrIncomplete) {
				t.Errorf("got %v, want ErrIncomplete", err)
			}
			s.Equal("the status", c.want, status(s))
			s.Settle("db")
			s.Equal("the status once the write is allowed", holding, status(s))
		})
	}
}

func TestObjectsAreKeptBeforeTheRetentionIsWritten(t *testing.T) {
	s, h := marked(t)
	if err := s.Passes(s.Engine(s.Connect(sandbox.Forbid("create retentions"))), "db"); !errors.Is(err, engine.ErrRetentionForbidden) {
		t.Errorf("got %v, want ErrRetentionForbidden", err)
	}
	s.Equal("the password is guarded and sealed", []bool{true, true}, []bool{s.Guarded("secret/password"), h.Skips(h.History()[0], "password")})
}

func TestWhatCannotBeReadEndsNoKeep(t *testing.T) {
	for forbidden, want := range map[string]string{"list persistentvolumeclaims": "ClaimsUnknown", "list keeppolicies": "WishesUnknown"} {
		t.Run(forbidden, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := sandbox.WithKeeper(t, object.Settings{})
				s.Install("db", sandbox.Claim(), sandbox.Password())
				s.Create(sandbox.Policy("keep: [{kind: pvc}]"))
				s.Settle("db")
				e := s.Engine(s.Connect(sandbox.Forbid(forbidden)))
				for range 2 {
					s.Check(s.Passes(e, "db"))
					time.Sleep(48 * time.Hour)
				}
				s.Equal("the condition", "Ready=False "+want, status(s)[0])
				s.Equal("both are guarded", []bool{true, true}, []bool{s.Guarded("pvc/data"), s.Guarded("secret/password")})
			})
		})
	}
}

func TestAFailedPassMakesTheRetentionUnready(t *testing.T) {
	s, _ := marked(t)
	s.Settle("db")
	e := s.Engine(s.Connect(sandbox.Forbid("get secrets")))
	failure := s.Passes(e, "db")
	s.Equal("the explanation", "Keeper cannot observe release shop/db: access is forbidden", engine.Explain(failure))
	s.Check(e.ReportFailure(t.Context(), s.Key("db"), failure))
	s.Equal("the condition", "Ready=False PassFailed", status(s)[0])
}

func TestAnEditOfARecordThatHelmHasRewrittenIsStale(t *testing.T) {
	s, h := marked(t)
	e := s.Engine(s.Connect(func(_ context.Context, r memory.Request, send func() error) error {
		if r.Verb == memory.VerbUpdate {
			s.Check(h.Upgrade(sandbox.Claim()))
		}
		return send()
	}))
	if _, err := e.Pass(t.Context(), s.Key("db")); !errors.Is(err, app.ErrStale) {
		t.Errorf("got %v, want ErrStale", err)
	}
	s.Equal("the first revision", sandbox.Superseded, h.History()[0].Info.Status)
}

type deaf struct{}

func (deaf) ObjectChanged(_, _ *cluster.Entry) {}
func (deaf) KindChanged(schema.GroupKind)      {}
func (deaf) Relisting(schema.GroupKind)        {}

func TestAStaleCacheEndsNoKeep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, h := marked(t)
		s.Settle("db")
		s.Annotate("pvc/data", "keeper.dev/keep-")
		e := s.Engine(s.Connect().NewCache(t.Context(), deaf{}))
		s.Server.HoldWatches()
		_, err := e.Observe(t.Context(), s.Key("db"))
		s.Check(err)

		s.Annotate("pvc/data", mark)
		s.Check(s.Passes(e, "db"))
		s.Equal("the password is guarded and sealed", []bool{true, true}, []bool{s.Guarded("secret/password"), h.Skips(h.History()[0], "password")})
	})
}

func TestKeeperStopsFightingOverAnObjectAndTriesAgainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := marked(t)
		e := s.Engine(s.Connect())
		e.Patience = engine.NewPatience()
		rounds := 0
		for ; rounds < 100 && s.Passes(e, "db") == nil; rounds++ {
			s.Annotate("pvc/data", "keeper.dev/guarded-")
		}
		s.Equal("the rounds until it stops", 11, rounds)
		s.Equal("the condition", "Ready=False ObjectNotWritable", status(s)[0])
		time.Sleep(time.Minute)
		s.Check(s.Passes(e, "db"))
		s.Equal("the status a minute later", holding, status(s))
	})
}
