package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/policy"
)

// rules gathers the requests that are about many objects at once.
func (o *observation) rules(ctx context.Context) {
	if memory := o.Memory(); !o.Unmanaged() {
		o.addRule(app.ReasonApp, app.KeepSource(o.Key), v1alpha1.KeepPolicySpec{Keep: memory.Keep, Reason: memory.Reason})
		o.addRule(app.ReasonParent, o.Parent.Name, v1alpha1.KeepPolicySpec{Keep: app.ParseSelectors(o.Parent.Children)})
		for _, above := range o.parentsAbove(ctx) {
			o.Parent.Above = append(o.Parent.Above, above.Ref.String())
			o.addRule(app.ReasonParent, above.Ref.String(), v1alpha1.KeepPolicySpec{Keep: app.ParseSelectors(above.Request(object.ChildrenKey))})
		}
	}
	namespaces := o.namespaces()
	for _, namespace := range namespaces {
		o.policies(ctx, policy.Namespaced, namespace)
	}
	o.policies(ctx, policy.ClusterWide, "")
	inForce := &o.Snapshot.InForce
	inForce.Rules, inForce.Leaving = reaching(inForce.Rules, namespaces), reaching(inForce.Leaving, namespaces)
	if slices.ContainsFunc(slices.Concat(o.Rules, inForce.Rules, inForce.Leaving), func(rule app.Rule) bool { return rule.Namespaces != nil }) {
		o.namespaceLabels(ctx)
	}
	o.clearing()
}

// reaching leaves out the rules of other namespaces' KeepPolicies.
func reaching(rules []app.Rule, namespaces []string) (near []app.Rule) {
	for _, rule := range rules {
		if rule.Namespace == "" || slices.Contains(namespaces, rule.Namespace) {
			near = append(near, rule)
		}
	}
	return near
}

func (o *observation) addRule(reason, source string, spec v1alpha1.KeepPolicySpec) {
	if len(spec.Keep) == 0 {
		return
	}
	rule := o.compile(source, spec)
	rule.Reason, rule.Source = reason, source
	o.Rules = append(o.Rules, rule)
}

func (o *observation) compile(source string, spec v1alpha1.KeepPolicySpec) app.Rule {
	rule, problems := app.NewRule(spec, o.Cluster.Kinds().ResolveKind)
	for _, problem := range problems {
		o.follow(cluster.Any(object.CRDKind, ""))
		o.Notices = append(o.Notices, app.Noticef(app.Stalled, "WishNotUnderstood",
			"Part of what %s asks for selects nothing: %s. The rest applies.", source, phrase.OneLine(problem.Error())))
	}
	return rule
}

// policies leaves it to a policy's own status to tell of its faults.
func (o *observation) policies(ctx context.Context, source app.Source, namespace string) {
	found, err := o.view.Read(ctx, source, cluster.Any(source.Kind, namespace))
	if err != nil {
		o.RulesUnknown = fmt.Sprintf("%s cannot be read: %s", source.Kind, phrase.Cause(err))
	}
	for _, f := range found {
		rule, problems := f.Value.(*policy.Policy).Rule(o.Cluster.Kinds())
		if len(problems) > 0 {
			o.follow(cluster.Any(object.CRDKind, ""))
		}
		o.Rules = append(o.Rules, rule)
	}
}

func (o *observation) namespaceLabels(ctx context.Context) {
	refs := []object.Ref{o.NamespaceOf(object.Ref{})}
	for _, name := range o.namespaces() {
		refs = append(refs, object.NewRef(object.NamespaceKind, "", name))
	}
	o.look(ctx, refs...)
	for _, ref := range refs {
		if why := o.Objects[ref].Unreadable; why != "" {
			o.RulesUnknown = "The labels of Namespaces cannot be read: " + why
		}
	}
}

// clearing reads the requests to clear leaked keeps.
func (o *observation) clearing() {
	if !o.Parent.MayLeak {
		return
	}
	values := []string{o.Parent.ClearLeaks}
	if o.Retention != nil {
		values = append(values, o.Retention.Annotations[object.ClearLeaksKey])
	}
	all, named := parseClearing(strings.Join(values, ","))
	o.Clearing = app.Clearing{Asked: all || o.Snapshot.Settings.ClearLeaks, Named: o.compile(object.ClearLeaksKey, named)}

	all, named = parseClearing(o.Memory().ClearLeaks)
	rule, _ := app.NewRule(named, o.Cluster.Kinds().ResolveKind) // its faults were told when it was asked
	o.LastClearing = app.Clearing{Asked: all, Named: rule}
}

func parseClearing(value string) (all bool, named v1alpha1.KeepPolicySpec) {
	entries := app.ParseSelectors(value)
	all = app.Everything(entries)
	named.Keep = slices.DeleteFunc(entries, func(entry v1alpha1.ObjectSelector) bool { return entry == v1alpha1.ObjectSelector{} })
	return all, named
}
