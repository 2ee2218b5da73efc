package audit

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/policy"
)

const (
	policyNotUnderstood Code = "PolicyNotUnderstood"
	policyNotEnforced   Code = "PolicyNotEnforced"
	policyKeepsNothing  Code = "PolicyKeepsNothing"
)

// checkPolicies reports the policies, and the parts of them, that have no effect.
func (a *auditor) checkPolicies(ctx context.Context) {
	namespaces := sets.New(a.Namespace)
	for _, o := range a.Objects {
		if o.Ref.GroupKind() == policy.Namespaced.Kind {
			namespaces.Insert(o.Ref.Namespace)
		}
	}
	for _, namespace := range sets.List(namespaces) {
		a.checkPoliciesOf(ctx, policy.Namespaced, namespace)
	}
	a.checkPoliciesOf(ctx, policy.ClusterWide, "")
}

func (a *auditor) checkPoliciesOf(ctx context.Context, source app.Source, namespace string) {
	found, err := a.View.Read(ctx, source, cluster.Any(source.Kind, namespace))
	if unread := source.Kind.String() + ": " + phrase.Cause(err); err != nil && !slices.Contains(a.Unread, unread) {
		a.Unread = append(a.Unread, unread)
	}
	for _, f := range found {
		ref := f.Object.Ref
		rule, problems := f.Value.(*policy.Policy).Rule(a.View.Kinds())
		if !a.mayReach(ctx, rule) {
			continue
		}
		if len(problems) == 0 {
			a.checkEffect(ref, f.Value.(*policy.Policy), rule)
		}
		for _, problem := range problems {
			a.report(policyNotUnderstood, nil, &ref, fix{"Correct it where it is written, or with:", a.on(ref, "kubectl", "edit")},
				"%s does not keep all that it was meant to: %s.", ref, phrase.OneLine(problem.Error()))
		}
	}
}

// checkEffect goes by what the audit has seen. Of a ClusterKeepPolicy, that is all only in the audit of the cluster.
func (a *auditor) checkEffect(ref object.Ref, p *policy.Policy, rule app.Rule) {
	if why := p.WhyNotEnforced(); why != "" && a.Guard.Enforced() && (rule.Namespace == "" || a.Guard.Settings.CoversNamespace(rule.Namespace)) {
		a.report(policyNotEnforced, nil, &ref, fix{"See that Keeper's controller runs, and what the policy's status says:", a.on(ref, "kubectl", "get")},
			"%s does not guard a new object until Keeper's controller has seen it: %s.", ref, why)
	}
	overridden := 0
	for _, r := range a.Apps {
		overridden += r.Report.Overrides[rule.Source]
		if slices.ContainsFunc(r.Report.Policies, func(t v1alpha1.PolicyTally) bool { return t.Source == rule.Source }) {
			return
		}
	}
	if len(a.Unread) == 0 && (a.Namespace == "" || rule.Namespace != "") {
		namespaces := slices.DeleteFunc(slices.Clone(a.Scanned), func(o *object.Object) bool { return o.Ref.GroupKind() != object.NamespaceKind })
		a.report(policyKeepsNothing, nil, &ref, fix{"If it is meant to keep something now, correct it where it is written, or with:", a.on(ref, "kubectl", "edit")},
			"%s keeps nothing: %s.", ref, policy.WhyNoMatch(rule, namespaces, overridden))
	}
}

// mayReach is false for a policy that is known to leave out the audited namespace. An invalid selector, which
// matches nothing, may have been meant for any.
func (a *auditor) mayReach(ctx context.Context, rule app.Rule) bool {
	if a.Namespace == "" || rule.Namespaces == nil || labels.MatchesNothing(rule.Namespaces) {
		return true
	}
	namespace := cluster.LookAt(ctx, a.View, object.NewRef(object.NamespaceKind, "", a.Namespace)).Object
	return namespace == nil || rule.Namespaces.Matches(labels.Set(namespace.Labels))
}
