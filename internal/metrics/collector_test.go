package metrics

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/engine"
)

// claims answers with a claim of 1Ki, and counts the reads.
type claims struct{ reads int }

func (c *claims) Fetch(context.Context, object.Ref) (*unstructured.Unstructured, error) {
	c.reads++
	u := &unstructured.Unstructured{}
	return u, u.UnmarshalJSON([]byte(`{"kind":"PersistentVolumeClaim","metadata":{"resourceVersion":"1"},"spec":{"resources":{"requests":{"storage":"1Ki"}}}}`))
}

func enforced() Health { return Health{Enforced: true} }

func found(report *plan.Report) engine.Result {
	result := engine.Result{Snapshot: &app.Snapshot{Objects: map[object.Ref]app.Lookup{}}, Plan: plan.Plan{Report: report}}
	if report != nil {
		for _, o := range report.Objects {
			result.Snapshot.Objects[o.ObjectReference] = app.Lookup{Object: &object.Object{ResourceVersion: "1"}}
		}
	}
	return result
}

// scrape returns the series that are not zero. A histogram gives its sum.
func scrape(t *testing.T, c prometheus.Collector) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.Metric {
			name := family.GetName()
			for _, label := range m.Label {
				name += " " + label.GetValue()
			}
			if value := m.GetGauge().GetValue() + m.GetHistogram().GetSampleSum(); value != 0 {
				series[name] = value
			}
		}
	}
	return series
}

func TestFiguresFollowThePasses(t *testing.T) {
	const releases = 100
	fetcher := &claims{}
	c := New(fetcher, enforced)
	each := func(report func(name string) *plan.Report) {
		for i := range releases {
			name := fmt.Sprint("db", i)
			c.Begin(object.AppKey{Namespace: "shop", Name: name})(t.Context(), found(report(name)), nil)
		}
	}
	troubled := func(name string) *plan.Report {
		return &plan.Report{
			Removing: true,
			Objects: []v1alpha1.ObjectStatus{
				{ObjectReference: object.NewRef(object.ClaimKind, "shop", name), State: v1alpha1.StateOrphaned, Reason: app.ReasonMarked},
				{ObjectReference: object.NewRef(object.SecretKind, "shop", name), State: v1alpha1.StatePending, Reason: app.ReasonPolicy},
				{ObjectReference: object.NewRef(object.CRDKind, "", name), State: v1alpha1.StateReleased, Reason: app.ReasonKeepFalse},
			},
			Dependencies: []v1alpha1.ObjectStatus{
				{ObjectReference: object.NewRef(object.NamespaceKind, "", "shop"), State: v1alpha1.StateGuarded, Reason: app.ReasonDependency},
			},
			Notices: []app.Notice{{Level: app.Stalled, Reason: "UninstallUnfinished", Message: name}, {Reason: "KeepStale"}, {Reason: "KeepStale"}},
		}
	}
	each(troubled)
	each(troubled)
	c.Begin(object.AppKey{Namespace: "shop", Name: "db0"})(t.Context(), engine.Result{}, errors.New("unreachable"))
	c.Failed(object.AppKey{Namespace: "shop", Name: "db0"}, engine.FailureNotice(errors.New("unreachable")))
	if diff := cmp.Diff(map[string]float64{
		"keeper_notices KeepStale": releases, "keeper_notices UninstallUnfinished": releases, "keeper_unready_releases PassFailed": 1,
		"keeper_kept_objects Marked Orphaned": releases, "keeper_kept_objects Policy Pending": releases, "keeper_kept_objects Dependency Guarded": 1,
		"keeper_pending_keeps": releases, "keeper_unready_releases UninstallUnfinished": releases - 1, "keeper_waiting_uninstalls": releases,
		"keeper_orphans": releases, "keeper_orphan_bytes": releases * 1024, "keeper_guard_enforced": 1,
	}, scrape(t, c)); diff != "" {
		t.Error(diff)
	}
	if fetcher.reads != releases {
		t.Errorf("%d claims that did not change were read %d times", releases, fetcher.reads)
	}

	each(func(string) *plan.Report { return nil })
	if diff := cmp.Diff(map[string]float64{"keeper_guard_enforced": 1}, scrape(t, c)); diff != "" {
		t.Errorf("after the releases have gone: %s", diff)
	}
}

func TestSealDelayCountsTheQueueAndFailedTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, key := New(&claims{}, enforced), object.AppKey{Namespace: "shop", Name: "db"}
		sealing := found(nil)
		sealing.Plan.Actions = []plan.Action{seal{}}

		c.Due(key)
		c.Begin(key)(t.Context(), found(nil), nil)
		time.Sleep(time.Hour)
		for _, err := range []error{errors.New("conflict"), nil} {
			c.Due(key)
			time.Sleep(time.Second)
			c.Begin(key)(t.Context(), sealing, err)
		}
		if got := scrape(t, c)["keeper_seal_delay_seconds"]; got != 2 {
			t.Errorf("got %v seconds, want 2", got)
		}
	})
}

// seal is an action that adds a seal.
type seal struct{ plan.Remember }

func (seal) Seals() bool { return true }
