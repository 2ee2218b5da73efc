package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// saves runs a newly started controller's passes over release db, and lists what its events say was saved.
func saves(s *sandbox.Sandbox, meddlers ...memory.Meddler) []string {
	s.Helper()
	e := s.Engine(s.Connect(meddlers...), "pvc/data")
	if err := s.Passes(e, "db"); len(meddlers) == 0 {
		s.Check(err)
	}
	var told []string
	for _, event := range *e.Reporter.(*sandbox.Events) {
		if event.Reason == "Saved" {
			told = append(told, fmt.Sprint(event.SavedFrom, " ", event.Saved))
		}
	}
	return told
}

// command runs the passes of a command, which makes no events.
func command(s *sandbox.Sandbox, release string) {
	s.Helper()
	e := s.Engine(s.Connect(), "pvc/data")
	e.Reporter = nil
	s.Check(s.Passes(e, release))
}

func retentionOf(s *sandbox.Sandbox, release string) (r v1alpha1.Retention) {
	s.Get("retention/"+release, &r)
	return r
}

func shownAsSaved(s *sandbox.Sandbox, release string) (shown []string) {
	for _, o := range retentionOf(s, release).Status.Objects {
		if o.Saved != nil {
			shown = append(shown, fmt.Sprint(o.Name, " ", o.Saved.From))
		}
	}
	return shown
}

// storeAsEarlierVersion takes out of the Retention all that an earlier version did not write.
func storeAsEarlierVersion(s *sandbox.Sandbox) {
	r := retentionOf(s, "db")
	for i := range r.Spec.Kept {
		r.Spec.Kept[i].InApp, r.Spec.Kept[i].Saved = false, nil
	}
	s.Patch("retention/db", object.TagManager, map[string]any{"spec": r.Spec})
}

func TestWhatCountsAsASave(t *testing.T) {
	withoutClaim := sandbox.Chart(sandbox.Password(), sandbox.Config())
	removed, pruned := []string{"data Removal", "password Removal"}, []string{"data Prune"}
	for name, test := range map[string]struct {
		// story begins with a claim that was marked while the controller was away.
		story       func(*sandbox.Sandbox, *sandbox.Helm)
		told, shown []string
	}{
		"nothing has happened": {story: func(*sandbox.Sandbox, *sandbox.Helm) {}},
		"an uninstall": {func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			s.Check(h.Uninstall())
		}, []string{"Removal 2"}, removed},
		"an uninstall that the guard has refused": {func(_ *sandbox.Sandbox, h *sandbox.Helm) {
			_ = h.Uninstall() // the refusal
		}, []string{"Removal 1"}, []string{"data Removal"}},
		"an uninstall that a command has finished": {func(s *sandbox.Sandbox, h *sandbox.Helm) {
			_ = h.Uninstall() // the refusal
			command(s, "db")
		}, []string{"Removal 1"}, []string{"data Removal"}},
		"an upgrade": {func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			s.Check(h.Upgrade(withoutClaim))
		}, []string{"Prune 1"}, pruned},
		"an upgrade before the controller has seen the mark": {func(_ *sandbox.Sandbox, h *sandbox.Helm) {
			_ = h.Upgrade(withoutClaim) // Helm 4 fails on the refusal
		}, []string{"Prune 1"}, pruned},
		"an uninstall after that upgrade": {func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			s.Check(h.Upgrade(withoutClaim))
			s.Settle("db")
			s.Check(h.Uninstall())
		}, []string{"Removal 1"}, []string{"data Prune", "password Removal"}},
		"a rollback of that upgrade": {story: func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			s.Check(h.Upgrade(withoutClaim))
			s.Settle("db")
			s.Check(h.Rollback())
		}},
		"a second uninstall after a reinstall": {func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			s.Check(h.Uninstall())
			s.Settle("db")
			s.Check(h.Install(sandbox.Chart(sandbox.Claim(), sandbox.Password())))
			s.Settle("db")
			s.Check(h.Uninstall())
		}, []string{"Removal 2"}, removed},
		"the owner of an object of the release": {func(s *sandbox.Sandbox, _ *sandbox.Helm) {
			s.Own("configmap/config", "pvc/data")
			s.Settle("db")
			s.Check(s.Delete("configmap/config"))
		}, []string{"Owner 1"}, []string{"data Owner"}},
		"an owner from which a command has detached it": {func(s *sandbox.Sandbox, _ *sandbox.Helm) {
			s.Own("configmap/config", "pvc/data")
			s.Check(s.Delete("configmap/config"))
			command(s, "db")
		}, []string{"Owner 1"}, []string{"data Owner"}},
		"an owner that goes with the release": {func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Own("configmap/config", "pvc/data")
			s.Settle("db")
			s.Check(h.Uninstall())
		}, []string{"Removal 2"}, removed},
		"an owner that goes some time after the upgrade": {story: func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}")
			s.Own("configmap/owner", "pvc/data")
			s.Settle("db")
			s.Check(h.Upgrade(withoutClaim))
			s.Settle("db")
			s.Check(s.Delete("configmap/owner"))
		}, shown: pruned},
		"what an earlier version had left": {story: func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			s.Check(h.Uninstall())
			s.Settle("db")
			storeAsEarlierVersion(s)
		}},
		"an uninstall between two versions": {func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			storeAsEarlierVersion(s)
			s.Check(h.Uninstall())
		}, []string{"Removal 2"}, removed},
		"a lost Retention": {story: func(s *sandbox.Sandbox, h *sandbox.Helm) {
			s.Settle("db")
			s.Check(h.Uninstall())
			s.Settle("db")
			s.Check(s.Delete("retention/db"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, h := marked(t)
			test.story(s, h)
			s.Equal("the events", test.told, saves(s))
			s.Equal("the events after a restart", []string{}, saves(s))
			s.Equal("the Retention", test.shown, shownAsSaved(s, "db"))
		})
	}
}

func TestAKeepOfWhatWasLeftBehindAlreadyIsNoSave(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	h := s.Install("db", sandbox.Claim("annotations: {helm.sh/resource-policy: keep}"), sandbox.Config())
	s.Check(h.Upgrade(sandbox.Config()))
	s.Annotate("pvc/data", mark)
	s.Equal("the events", []string{}, saves(s))
	s.Check(h.Uninstall())
	s.Equal("the events after an uninstall", []string{}, saves(s))
}

func TestAuditModeSavesNothing(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{Audit: true})
	h := s.Install("db", sandbox.Claim(), sandbox.Config())
	s.Annotate("pvc/data", mark, "helm.sh/resource-policy=keep")
	s.Settle("db")
	s.Check(h.Upgrade(sandbox.Config()))
	s.Equal("the events", []string{}, saves(s))
}

func TestTheTimeOfASaveStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, h := marked(t)
		s.Settle("db")
		s.Check(h.Uninstall())
		s.Settle("db")
		then := time.Now()
		time.Sleep(24 * time.Hour)
		s.Annotate("pvc/data", object.ReasonKey+"=orders")
		s.Settle("db")
		status := retentionOf(s, "db").Status
		s.Equal("the times", []time.Time{then, then}, []time.Time{status.LastSaved.Time, status.Objects[0].Saved.At.Time})
	})
}

func TestOfTwoControllersOnlyOneTellsOfASave(t *testing.T) {
	s, h := marked(t)
	s.Settle("db")
	s.Check(h.Uninstall())
	var second []string
	first := saves(s, func(_ context.Context, request memory.Request, send func() error) error {
		if strings.HasPrefix(request.String(), "update retentions") && second == nil {
			second = saves(s)
		}
		return send()
	})
	s.Equal("the events of the slower", []string{}, first)
	s.Equal("the events of the faster", []string{"Removal 2"}, second)
}

func TestNoUninstallWaitsForTheRecordOfASave(t *testing.T) {
	s, h := marked(t)
	e := s.Engine(s.Connect(sandbox.Forbid("update secrets", "patch secrets shop/sh.helm")))
	_ = s.Passes(e, "db") // the claim is remembered, and the record not sealed
	if h.Uninstall() == nil {
		t.Fatal("the guard has not refused the uninstall")
	}
	s.Equal("the events while the Retention cannot be written", []string{}, saves(s, sandbox.Forbid("update retentions")))
	s.Equal("the release", "uninstalled", s.Metadata("secret/sh.helm.release.v1.db.v1").Labels["status"])
	s.Equal("the events afterwards", []string{"Removal 2"}, saves(s))
}

func TestANamespaceOfNoAppIsSavedFromItsOwner(t *testing.T) {
	s, _ := marked(t)
	s.Create("{apiVersion: v1, kind: Namespace, metadata: {name: tenant}}")
	s.Own("namespace/tenant", "namespace/shop")
	s.Settle("db")
	s.Check(s.Delete("namespace/tenant"))
	e := s.Engine(s.Connect(), "namespace/shop")
	s.Check(s.Passes(e, object.Unmanaged))
	events := *e.Reporter.(*sandbox.Events)
	i := slices.IndexFunc(events, func(e engine.Event) bool { return e.Reason == "Saved" })
	if i < 0 {
		t.Fatalf("the events are %+v", events)
	}
	s.Equal("the message", "Keeper has saved Namespace shop (needed by PersistentVolumeClaim shop/data) from the deletion of the owner Namespace tenant. "+
		"If that was a mistake, make the owner again. To see the kept objects that need it run: keeper list -A", events[i].Message)
	s.Equal("the Retention", []string{"shop Owner"}, shownAsSaved(s, object.Unmanaged))
}
