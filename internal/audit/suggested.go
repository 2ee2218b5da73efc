package audit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/policy"
)

// Policy is a KeepPolicy or a ClusterKeepPolicy to suggest.
type Policy struct {
	Ref  object.Ref
	Spec v1alpha1.ClusterKeepPolicySpec
	// Comment says what it is for.
	Comment string
}

// These keep a policy's rule within the size that Keeper enforces, even with names of the greatest length.
const (
	mostNamespaces = 100
	mostEntries    = 20
)

// policiesFor keeps all the claims in the namespaces of those among the objects, and the other objects by their names.
func (a *auditor) policiesFor(refs []object.Ref) (policies []Policy) {
	claims, others := map[string]int{}, map[string][]v1alpha1.ObjectSelector{}
	for _, ref := range refs {
		if ref.GroupKind() == object.ClaimKind {
			claims[ref.Namespace]++
		} else {
			others[ref.Namespace] = append(others[ref.Namespace], v1alpha1.ObjectSelector{Kind: a.View.Kinds().Arg(ref.GroupKind()), Name: ref.Name})
		}
	}
	add := func(namespace, name string, p Policy) {
		p.Ref = a.freeName(namespace, name, policies)
		policies = append(policies, p)
	}
	for namespaces := range slices.Chunk(slices.Sorted(maps.Keys(claims)), mostNamespaces) {
		count := 0
		for _, namespace := range namespaces {
			count += claims[namespace]
		}
		p := Policy{Comment: fmt.Sprintf("For %s that the audit found. It keeps every claim there, those of the future too, with its Namespace, its volume and its passwords. "+
			"Take out what is meant to be torn down, or add except entries, as for caches.", phrase.Count(count, "claim"))}
		p.Spec.Keep = []v1alpha1.ObjectSelector{{Kind: object.ClaimKind.Kind}}
		if len(claims) == 1 {
			add(namespaces[0], "claims", p)
			continue
		}
		p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces},
		}}
		add("", "claims", p)
	}
	for _, namespace := range slices.Sorted(maps.Keys(others)) {
		for entries := range slices.Chunk(others[namespace], mostEntries) {
			p := Policy{Comment: "A tool would delete these, although they are to be kept, or something needs them."}
			p.Spec.Keep = entries
			add(namespace, "named-objects", p)
		}
	}
	return policies
}

// freeName passes over the names of existing policies, since applying a namesake would replace one, and end its keeps.
func (a *auditor) freeName(namespace, name string, suggested []Policy) object.Ref {
	ref := object.NewRef(policy.Namespaced.Kind, namespace, name)
	if namespace == "" {
		ref = object.NewRef(policy.ClusterWide.Kind, "", name)
	}
	for n := 2; a.seen[ref] != nil || slices.ContainsFunc(suggested, func(p Policy) bool { return p.Ref == ref }); n++ {
		ref.Name = fmt.Sprintf("%s-%d", name, n)
	}
	return ref
}
