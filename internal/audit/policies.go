package audit

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/policy"
)

const policyNotUnderstood Code = "PolicyNotUnderstood"

// checkPolicies reports the parts of policies that have no effect.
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
		if len(problems) == 0 || !a.mayReach(ctx, rule) {
			continue
		}
		for _, problem := range problems {
			a.report(policyNotUnderstood, nil, &ref, fix{"Correct it where it is written, or with:", a.on(ref, "kubectl", "edit")},
				"%s does not keep all that it was meant to: %s.", ref, phrase.OneLine(problem.Error()))
		}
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
