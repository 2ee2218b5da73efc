package trash

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

const day = 24 * time.Hour

var now = time.Date(2030, 1, 10, 12, 0, 0, 0, time.UTC)

// withPolicies names them a, b and so on.
func withPolicies(t *testing.T, settings object.Settings, specs ...string) *Cluster {
	t.Helper()
	c := &Cluster{Now: now, Settings: settings, Pools: []string{"local"}}
	for i, spec := range specs {
		p := &v1alpha1.TrashPolicy{ObjectMeta: metav1.ObjectMeta{Name: string(rune('a' + i))}}
		if err := yaml.UnmarshalStrict([]byte(spec), &p.Spec); err != nil {
			t.Fatal(err)
		}
		c.Policies = append(c.Policies, p)
	}
	return c
}

func TestWaitFor(t *testing.T) {
	const production = "namespaceSelector: {matchLabels: {env: prod}}"
	byDefault, hours := Wait{Default: true}, func(n int64, policy string) Wait { return Wait{Seconds: n * 3600, Policy: policy} }
	for reason, tc := range map[string]struct {
		settings object.Settings
		policies []string
		class    string
		// unknown leaves the claim and its Namespace out.
		unknown bool
		want    Wait
		why     Exposure
	}{
		"the default needs no setting":           {want: byDefault},
		"it can be turned off":                   {settings: object.Settings{NoTrash: true}, why: Off},
		"a policy applies all the same":          {settings: object.Settings{NoTrash: true}, policies: []string{"retainFor: 2h"}, want: hours(2, "a")},
		"audit mode holds nothing":               {settings: object.Settings{Audit: true}, policies: []string{"retainFor: 2h"}, why: Off},
		"excluded namespaces apply":              {settings: object.Settings{Exclude: []string{"shop"}}, policies: []string{"retainFor: 2h"}, why: OutOfScope},
		"included ones too":                      {settings: object.Settings{Include: []string{"other"}}, why: OutOfScope},
		"the default leaves a pool out":          {class: "local", why: InPool},
		"a policy does not":                      {class: "local", policies: []string{"{retainFor: 1d, storageClasses: ['LOC*']}"}, want: hours(24, "a")},
		"the longest time wins":                  {policies: []string{"retainFor: 0", "retainFor: 1w", "retainFor: 2h"}, want: hours(168, "b")},
		"zero is no trash, also as text":         {policies: []string{"retainFor: '0'", "retainFor: 0s"}, why: ByPolicy},
		"another class is left to the default":   {policies: []string{"{retainFor: 0, storageClasses: [slow]}"}, want: byDefault},
		"and so is another namespace":            {policies: []string{"{retainFor: 0, namespaceSelector: {matchLabels: {env: ci}}}"}, want: byDefault},
		"an exception gets no default either":    {policies: []string{"{retainFor: 2h, except: [{name: '*-cache'}]}"}, why: ByPolicy},
		"but another policy's time":              {policies: []string{"{retainFor: 2h, except: [{name: '*-cache'}]}", "retainFor: 1h"}, want: hours(1, "b")},
		"an empty exception excepts nothing":     {policies: []string{"{retainFor: 2h, except: [{selector: {}}]}"}, want: hours(2, "a")},
		"a time that overflows shortens nothing": {policies: []string{"retainFor: 999999w"}, want: byDefault},
		"nor does a bad selector":                {policies: []string{"{retainFor: 0, namespaceSelector: {matchLabels: {'a b': c}}}"}, want: byDefault},
		"nor an empty one":                       {policies: []string{"{retainFor: 0, namespaceSelector: {}}"}, want: byDefault},
		"and then its exceptions hold":           {policies: []string{"{retainFor: 30d, namespaceSelector: {}, except: [{name: '*-cache'}]}"}, why: ByPolicy},
		"though it can lengthen":                 {policies: []string{"{retainFor: 30d, namespaceSelector: {}}"}, want: hours(720, "a")},
		"a known Namespace decides":              {policies: []string{"{retainFor: 2h, " + production + "}"}, want: hours(2, "a")},
		"an unknown one gets all that could apply": {
			unknown: true, policies: []string{"{retainFor: 2h, " + production + "}"}, want: Wait{Default: true, Seconds: 7200, Policy: "a"},
		},
		"unknown labels except nothing": {
			unknown: true, policies: []string{"{retainFor: 2h, except: [{selector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}]}"}, want: hours(2, "a"),
		},
	} {
		v := &Volume{Class: tc.class, Claim: object.NewRef(object.ClaimKind, "shop", "web-cache")}
		claim, namespace := &object.Object{Ref: v.Claim}, &object.Object{Labels: map[string]string{"env": "prod"}}
		if tc.unknown {
			claim, namespace = nil, nil
		}
		// They have to mean the same once the hold has stored them.
		rules := DecodeRules(withPolicies(t, tc.settings, tc.policies...).Wanted(Rules{}).Encode())
		got, why := rules.WaitFor(nil, v, claim, namespace)
		if got != tc.want || why != tc.why {
			t.Errorf("%s: got %+v because %q, want %+v because %q", reason, got, why, tc.want, tc.why)
		}
		if v.Policy = Delete; !got.None() && !rules.Holds(tc.settings, v) {
			t.Errorf("%s: the volume gets trash, and the hold does not cover it", reason)
		}
	}
}

func TestADeletedPolicyAppliesForADay(t *testing.T) {
	rules := withPolicies(t, object.Settings{}, "retainFor: 30d", "retainFor: 0").Wanted(Rules{})
	var got []Wait
	for _, later := range []time.Duration{0, day - time.Second, day} {
		c := withPolicies(t, object.Settings{})
		c.Now = now.Add(later)
		rules = DecodeRules(c.Wanted(rules).Encode())
		wait, _ := rules.WaitFor(nil, &Volume{}, nil, nil)
		got = append(got, wait)
	}
	lingering := Wait{Default: true, Seconds: int64(30 * day / time.Second), Policy: "a"}
	if diff := cmp.Diff([]Wait{lingering, lingering, {Default: true}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheDefaultIsAsLongAsTheVolumeHadLived(t *testing.T) {
	for lived, want := range map[time.Duration]time.Duration{-day: time.Hour, time.Minute: time.Hour, 3 * day: 3 * day, 400 * day: 7 * day} {
		if got := (Wait{Default: true}).Until(&Volume{Created: now.Add(-lived)}, now).Sub(now); got != want {
			t.Errorf("after a life of %s it waits for %s, want %s", lived, got, want)
		}
	}
}
