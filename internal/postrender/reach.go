package postrender

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// byPolicy selects what a policy would in a cluster. What only a cluster could
// tell is taken to match, as keeping too much is the lesser harm.
func (c chooser) byPolicy(p Policy) (selection, error) {
	name := describe(p.ref)
	if len(p.spec.Releases) > 0 && c.Release == "" {
		return nil, fmt.Errorf("%s covers only some releases, and a manifest does not name its own: give it with --release", name)
	}
	rule, problems := app.NewRule(p.spec, c.resolve)
	// A policy for other releases names the kinds of other charts.
	if !rule.CoversApp(object.AppKey{Name: c.Release}) {
		return func(*rendered) bool { return false }, nil
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("%s: %w", name, errors.Join(problems...))
	}
	for _, r := range p.namespaces {
		if r.Key() != corev1.LabelMetadataName {
			c.warnings.add("%s: only a cluster knows the label %s of a namespace, so it is taken to match", name, r.Key())
		}
	}
	selects := c.byRule(rule)
	return func(o *rendered) bool { return c.reaches(p, o) && selects(o) }, nil
}

func (c chooser) reaches(p Policy, o *rendered) bool {
	namespace := c.namespace(o)
	if p.ref.Kind == namespacedPolicy {
		own := cmp.Or(p.ref.Namespace, c.Namespace)
		return !c.kinds[o.groupKind()].clusterScoped && (own == "" || namespace == "" || namespace == own)
	}
	return namespace == "" || !slices.ContainsFunc(p.namespaces, func(r labels.Requirement) bool {
		return r.Key() == corev1.LabelMetadataName && !r.Matches(labels.Set{corev1.LabelMetadataName: namespace})
	})
}

// resolve reads a kind of a policy as the controller does: a name that several groups
// share means Kubernetes' own kind if there is one, and is an error otherwise.
func (c chooser) resolve(typed string) (schema.GroupKind, error) {
	found, err := c.kinds.lookUp(typed)
	if len(found) == 0 {
		return schema.GroupKind{}, err
	}
	// A group without a dot cannot be a CRD's.
	if own := slices.IndexFunc(found, func(k *kind) bool { return !strings.Contains(k.Group, ".") }); own >= 0 {
		return found[own].GroupKind, nil
	}
	if len(found) > 1 {
		var choices []string
		for _, k := range found {
			choices = append(choices, phrase.OneLine(k.String()))
		}
		return schema.GroupKind{}, fmt.Errorf("kind %q is ambiguous: write %s", typed, strings.Join(choices, " or "))
	}
	return found[0].GroupKind, nil
}
