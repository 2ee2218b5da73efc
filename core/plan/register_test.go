package plan_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

func claimsRule(selector *metav1.LabelSelector, releases ...string) app.Rule {
	spec := v1alpha1.KeepPolicySpec{Releases: releases, Keep: []v1alpha1.ObjectSelector{{Kind: "pvc", Selector: selector}}}
	rule, _ := app.NewRule(spec, func(string) (schema.GroupKind, error) { return object.ClaimKind, nil })
	rule.Reason, rule.Source = app.ReasonPolicy, policy
	return rule
}

func asks(rule app.Rule) change { return func(s *scene) { s.Rules = append(s.Rules, rule) } }

func TestTheRegisterHasWhatNoRuleGuardsAfterAReplacement(t *testing.T) {
	byLabel := claimsRule(&metav1.LabelSelector{MatchLabels: map[string]string{"tier": "db"}})
	for name, tc := range map[string]struct {
		seen change
		want bool
	}{
		"Marked":          {marked(claim), true},
		"ByKind":          {asks(claimsRule(nil)), false},
		"ByKindAndMarked": {all(asks(claimsRule(nil)), marked(claim)), true},
		"ByLabel":         {all(asks(byLabel), labelled(claim, "tier", "db")), true},
		"ByRelease":       {asks(claimsRule(nil, "db")), true},
	} {
		registered := plan.New(snapshot(tc.seen)).Registration.Objects
		if got := slices.ContainsFunc(registered, func(o *object.Object) bool { return o.Ref == claim }); got != tc.want {
			t.Errorf("%s: the claim is in the register: %t", name, got)
		}
	}
}

func TestARuleThatCannotGoIsReported(t *testing.T) {
	stuck := all(unwritable(claim), func(s *scene) { s.InForce = app.InForce{Known: true, Rules: []app.Rule{claimsRule(nil)}} })
	for want, seen := range map[bool]change{true: stuck, false: all(stuck, asks(claimsRule(nil)))} {
		if got := noticeReasons(seen); slices.Contains(got, "RuleStillInForce") != want || !slices.Contains(got, "ObjectNotWritable") {
			t.Errorf("the policy is gone: %t; the notices are %v", want, got)
		}
	}
}
