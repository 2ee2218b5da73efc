package kinds

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resolve finds the kind that a person means by "pvc", "pvcs", "Secrets", "deploy.apps"
// or "certificates.v1.cert-manager.io". A name that several groups share means
// Kubernetes' own kind if there is one, as with kubectl, and is an error otherwise.
func (t *Table) Resolve(typed string) (Kind, error) {
	name, group, qualified := strings.Cut(strings.ToLower(strings.TrimSpace(typed)), ".")
	find := func(names func(Kind) []string, name string) []Kind {
		return slices.DeleteFunc(t.Stored(), func(k Kind) bool {
			return name == "" || !slices.Contains(names(k), name) || qualified && !k.inGroup(group)
		})
	}
	found := find(func(k Kind) []string { return k.names }, name)
	// A name that the cluster serves comes first, so that "pvcs" cannot hide a kind of that name.
	if singular, plural := strings.CutSuffix(name, "s"); plural && len(found) == 0 {
		found = find(func(k Kind) []string { return k.shortNames }, singular)
	}
	if len(found) == 0 {
		if len(t.failed) > 0 {
			return Kind{}, fmt.Errorf("the cluster serves no kind %q, but these API groups do not answer: %s", typed, strings.Join(t.Failed(), ", "))
		}
		return Kind{}, fmt.Errorf("the cluster serves no kind %q; kubectl api-resources lists those it does", typed)
	}
	// A group without a dot cannot be a CRD's.
	if builtIn := slices.IndexFunc(found, func(k Kind) bool { return !strings.Contains(k.Group, ".") }); builtIn >= 0 {
		return found[builtIn], nil
	}
	if len(found) > 1 {
		var choices []string
		for _, k := range found {
			choices = append(choices, k.String())
		}
		return Kind{}, fmt.Errorf("kind %q is ambiguous: write %s", typed, strings.Join(choices, " or "))
	}
	return found[0], nil
}

// ResolveKind is Resolve for those who need only the kind's name.
func (t *Table) ResolveKind(typed string) (schema.GroupKind, error) {
	kind, err := t.Resolve(typed)
	return kind.GroupKind, err
}

func (k Kind) inGroup(typed string) bool {
	version, group, _ := strings.Cut(typed, ".")
	return typed == k.Group || group == k.Group && slices.Contains(k.Versions, version)
}
