package policy

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// Set is the policies of a cluster, for a command that has to know what they select before Keeper has tagged it.
type Set struct {
	// enforced has the rules of those whose status says that the API server has them, and asked has all.
	asked, enforced []app.Rule
	namespaces      map[string]*object.Object
}

// Read does without what its user may not read, and then takes fewer objects for guarded than are.
// The namespace, if any, is one whose policies and labels they may read although not those of all.
func Read(ctx context.Context, client cluster.Cluster, namespace string) *Set {
	set, view := &Set{namespaces: map[string]*object.Object{}}, client.Listing("")
	take := func(whole *unstructured.Unstructured) {
		p := read(whole)
		rule, _ := p.Rule(client.Kinds())
		set.asked = append(set.asked, rule)
		if p.WhyNotEnforced() == "" {
			set.enforced = append(set.enforced, rule)
		}
	}
	if kind, _ := client.Kinds().Lookup(ClusterWide.Kind); kind == nil {
		return set
	}
	_ = view.Whole(ctx, ClusterWide.Kind, "", take)
	if view.Whole(ctx, Namespaced.Kind, "", take) != nil && namespace != "" {
		_ = view.Whole(ctx, Namespaced.Kind, namespace, take)
	}
	if !slices.ContainsFunc(set.asked, func(rule app.Rule) bool { return rule.Namespaces != nil }) {
		return set
	}
	all, err := view.List(ctx, object.NamespaceKind, "", metav1.ListOptions{})
	if err != nil && namespace != "" {
		if own, err := client.Get(ctx, object.NewRef(object.NamespaceKind, "", namespace)); err == nil {
			all = append(all, own)
		}
	}
	for _, o := range all {
		set.namespaces[o.Ref.Name] = o
	}
	return set
}

// Guarding implements object.Policies.
func (s *Set) Guarding(settings object.Settings, o *object.Object) string {
	return s.first(s.enforced, settings, o)
}

// Asking is Guarding for all the policies, whether or not the API server has them yet.
func (s *Set) Asking(settings object.Settings, o *object.Object) string {
	return s.first(s.asked, settings, o)
}

func (s *Set) first(rules []app.Rule, settings object.Settings, o *object.Object) string {
	if i := slices.IndexFunc(rules, func(rule app.Rule) bool { return rule.Guards(settings, o, s.namespaces[o.Ref.Namespace]) }); i >= 0 {
		return rules[i].Source
	}
	return ""
}
