package fanout_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// result is what a test's question finds.
type result struct {
	brief, scope string
	unread       error
}

func (r result) Brief() string     { return r.brief }
func (r result) Scope() string     { return r.scope }
func (r result) Incomplete() error { return r.unread }

// group connects each of the contexts to one cluster.
func group(t *testing.T, client cluster.Cluster, options fanout.Options, names ...string) *fanout.Group {
	options.Open = func(context.Context, string) (fanout.Connection, error) {
		return fanout.Connection{Client: client, Namespace: "shop"}, nil
	}
	return fanout.NewGroup(t.Context(), names, options)
}

var patient = fanout.Options{Parallel: 2, Timeout: time.Minute}

func TestEachContextHasItsTurnAndItsOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start, over := sandbox.New(t), time.Now(), make(chan struct{})
		defer close(over)
		question := func(ctx context.Context, name string, _ fanout.Connection) (time.Duration, error) {
			if name == "deaf" {
				<-over
			}
			select {
			case <-ctx.Done(): // and it says nothing of that
			case <-time.After(40 * time.Second):
			}
			return time.Since(start), nil
		}
		describe := func(replies []fanout.Reply[time.Duration]) (all []string) {
			for _, r := range replies {
				all = append(all, fmt.Sprint(r.Name, " ", r.Value, " ", r.Err))
			}
			return all
		}
		g := group(t, s.Connect(), patient, "deaf", "a", "b", "c")
		const late = " 0s no answer within 1m0s"
		s.Equal("the replies", []string{"deaf" + late, "a 40s <nil>", "b 1m20s <nil>", "c 1m41s <nil>"}, describe(fanout.Ask(g, question)))
		s.Equal("those to a second question", []string{"deaf" + late, "a" + late, "b" + late, "c" + late}, describe(fanout.Ask(g, question)))
	})
}

func TestTheContextsOfOneClusterCountOnce(t *testing.T) {
	whole, partial := result{brief: "3"}, result{brief: "1", unread: errors.New("forbidden")}
	for name, c := range map[string]struct {
		a, b      result
		forbidden string
		results   string
		clusters  int
	}{
		"TheSame":                  {a: whole, b: whole, results: "a", clusters: 1},
		"TheOneThatSeesMoreCounts": {a: partial, b: whole, results: "b", clusters: 1},
		"TwoNamespaces":            {a: whole, b: result{brief: "3", scope: "other"}, results: "a b", clusters: 1},
		"ACopyOfItsEtcd":           {a: whole, b: result{brief: "4"}, results: "a b", clusters: 2},
		"NothingTellsThem":         {a: whole, b: whole, forbidden: "get namespaces", results: "a b", clusters: 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t)
			client := s.Connect(s.ReadOnly)
			if c.forbidden != "" {
				client = s.Connect(sandbox.Forbid(c.forbidden))
			}
			answers := fanout.Gather(fanout.Ask(group(t, client, patient, "a", "b"), func(_ context.Context, name string, _ fanout.Connection) (result, error) {
				return map[string]result{"a": c.a, "b": c.b}[name], nil
			}))
			var counted []string
			for _, a := range answers.WithResults() {
				counted = append(counted, a.Context)
			}
			s.Equal("the results", c.results, strings.Join(counted, " "))
			s.Equal("the clusters", c.clusters, answers.Tally().Clusters)
			s.Check(errors.Join(answers.Err(), answers.Incomplete()))
		})
	}
}

func TestProtection(t *testing.T) {
	const binding = "validatingadmissionpolicybinding/" + object.GuardName
	started := func(s *sandbox.Sandbox) { s.StoreHold(trash.Rules{On: true, Default: true}) }
	unhealthy := func(reason string) func(*sandbox.Sandbox) {
		return func(s *sandbox.Sandbox) {
			started(s)
			ready := map[string]any{"type": "Ready", "status": "False", "reason": reason, "message": reason + ": why"}
			s.Check(s.Connect().PatchStatus(s.Context(), &object.Object{Ref: object.Health}, []any{ready}, "status", "conditions"))
		}
	}
	for name, c := range map[string]struct {
		settings   *object.Settings
		story      func(*sandbox.Sandbox)
		namespaced bool
		forbidden  []string
		want, why  string
	}{
		"NoKeeper":     {want: "no", why: "not installed"},
		"Installed":    {settings: &object.Settings{}, story: started, want: "yes"},
		"NoController": {settings: &object.Settings{}, want: "partly", why: "has not started"},
		"AuditMode":    {settings: &object.Settings{Audit: true}, story: started, want: "no", why: "audit mode"},
		"NoBinding":    {settings: &object.Settings{}, story: func(s *sandbox.Sandbox) { s.Check(s.Delete(binding)) }, want: "no", why: "keeper --context a install"},
		"ABindingThatWarns": {settings: &object.Settings{}, want: "no", why: "no longer denies", story: func(s *sandbox.Sandbox) {
			s.Patch(binding, "someone", map[string]any{"spec": map[string]any{"validationActions": []string{"Warn"}}})
		}},
		"ALapsedLease": {settings: &object.Settings{}, want: "partly", why: "does not seem to run", story: func(s *sandbox.Sandbox) {
			started(s)
			s.Create(sandbox.CRD("coordination.k8s.io", "Lease", "leases"))
			s.In(object.Namespace).Create("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: keeper}, spec: {}}")
		}},
		"AnUnreadLease": {settings: &object.Settings{}, want: "unknown", why: "forbidden", forbidden: []string{"list leases"}, story: func(s *sandbox.Sandbox) {
			started(s)
			s.Create(sandbox.CRD("coordination.k8s.io", "Lease", "leases"))
		}},
		"AGuardThatFailsItsCheck": {settings: &object.Settings{}, story: unhealthy("GuardNotEnforced"), want: "no", why: "GuardNotEnforced: why"},
		"AnUnreadableUpstream":    {settings: &object.Settings{}, story: unhealthy("UpstreamUnreadable"), want: "partly", why: "UpstreamUnreadable: why"},
		"ANamespaceLeftOut":       {settings: &object.Settings{Exclude: []string{"shop"}}, story: started, want: "partly", why: "shop"},
		"ThatNamespace":           {settings: &object.Settings{Exclude: []string{"shop"}}, story: started, namespaced: true, want: "no", why: "shop"},
		"AnUnreadBinding":         {settings: &object.Settings{}, story: started, forbidden: []string{"list validatingadmissionpolicybindings"}, want: "unknown", why: "forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t)
			if c.settings != nil {
				s = sandbox.WithKeeper(t, *c.settings)
			}
			if c.story != nil {
				c.story(s)
			}
			options := patient
			options.Namespaced = c.namespaced
			got := fanout.Gather(fanout.Ask(group(t, s.Connect(s.ReadOnly, sandbox.Forbid(c.forbidden...)), options, "a"),
				func(context.Context, string, fanout.Connection) (result, error) { return result{}, nil }))[0]
			if string(got.Protected) != c.want || !strings.Contains(got.Why, c.why) {
				t.Errorf("got %+v, want %s because of %q", got.Protection, c.want, c.why)
			}
		})
	}
}
