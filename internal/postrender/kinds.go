package postrender

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/internal/suggest"
)

// kind is a kind with what people call it.
type kind struct {
	schema.GroupKind
	names []string
	// clusterScoped is false for a custom kind whose CRD is not at hand.
	clusterScoped bool
}

// newKind accepts each regular English plural, as only a CRD says which is right.
func newKind(gk schema.GroupKind, names ...string) *kind {
	lower := strings.ToLower(gk.Kind)
	names = append(names, lower, lower+"s", lower+"es")
	if stem, ok := strings.CutSuffix(lower, "y"); ok {
		names = append(names, stem+"ies")
	}
	return &kind{GroupKind: gk, names: names}
}

// catalog stands in for a cluster's discovery: the built-in kinds, and those that a manifest uses or defines.
type catalog map[schema.GroupKind]*kind

func newCatalog(objects []*rendered) catalog {
	c := builtIn()
	for _, o := range objects {
		if o.defines != nil && c[o.defines.GroupKind] == nil {
			c[o.defines.GroupKind] = o.defines
		}
	}
	for _, o := range objects {
		if gk := o.groupKind(); c[gk] == nil {
			c[gk] = newKind(gk)
		}
	}
	return c
}

// leadingVersion is the version in "deployments.v1.apps".
var leadingVersion = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?(\.|$)`)

// find lists the kinds that answer to "pvc", "Secrets", "deploy.apps" or "certificates.v1.cert-manager.io".
func (c catalog) find(typed string) []*kind {
	name, group, qualified := strings.Cut(strings.ToLower(strings.TrimSpace(typed)), ".")
	unversioned := leadingVersion.ReplaceAllString(group, "")
	var found []*kind
	for _, k := range c {
		if name != "" && slices.Contains(k.names, name) && (!qualified || k.Group == group || k.Group == unversioned) {
			found = append(found, k)
		}
	}
	slices.SortFunc(found, func(a, b *kind) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
	return found
}

// lookUp is find, and fails for a name that may be a slip. One command or policy may serve many charts,
// so a custom kind may be absent if it is written with its group, and the manifest has neither of the two.
func (c catalog) lookUp(typed string) ([]*kind, error) {
	if found := c.find(typed); len(found) > 0 {
		return found, nil
	}
	name, group, _ := strings.Cut(strings.ToLower(strings.TrimSpace(typed)), ".")
	group = leadingVersion.ReplaceAllString(group, "")
	absent := strings.Contains(group, ".") && len(c.find(name)) == 0
	var names []string
	for gk := range c {
		absent = absent && gk.Group != group
		if strings.Contains(typed, ".") {
			names = append(names, gk.String())
		} else {
			names = append(names, gk.Kind)
		}
	}
	hint := suggest.Hint(typed, names)
	if absent && hint == "" {
		return nil, nil
	}
	if group == "" {
		hint = cmp.Or(hint, "; write a custom kind that may be absent with its group")
	}
	return nil, fmt.Errorf("kind %q is not built in and matches nothing in the input%s", typed, hint)
}
