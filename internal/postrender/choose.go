package postrender

import (
	"cmp"
	"slices"
	"strings"

	"keeper.dev/keeper/core"
)

// chooser gives the objects of one manifest their verdicts.
type chooser struct {
	Options
	objects  []*object
	kinds    catalog
	warnings *warnings
}

func choose(objects []*object, options Options, w *warnings) error {
	objects = slices.DeleteFunc(slices.Clone(objects), (*object).isHook)
	c := chooser{Options: options, objects: objects, kinds: newCatalog(objects), warnings: w}
	wishes := []func(*object) bool{c.byKind()}
	for _, policy := range c.Policies {
		wish, err := c.byPolicy(policy)
		if err != nil {
			return err
		}
		wishes = append(wishes, wish)
	}
	markers := core.Markers()
	var wanted []*object
	for _, o := range objects {
		marked := func(m core.Marker) bool { return m.Dialect != core.DialectHelm && m.In(o.Labels, o.Annotations) }
		c.checkSpelling(o)
		switch {
		case (&core.Object{Annotations: o.Annotations}).Released():
			o.verdict = release
		case c.All || slices.ContainsFunc(markers, marked) || slices.ContainsFunc(wishes, func(wish func(*object) bool) bool { return wish(o) }):
			o.verdict, wanted = keep, append(wanted, o)
		case core.SaysKeep(o.Annotations[core.PolicyKey]):
			// The chart's own keep is made to hold, but as in the controller it asks for nothing more.
			o.verdict = keep
		}
	}
	c.keepDependencies(wanted)
	return nil
}

func (c chooser) checkSpelling(o *object) {
	value, has := o.Annotations[core.KeepKey]
	if value = strings.ToLower(strings.TrimSpace(value)); has && value != "true" && value != "false" {
		c.warnings.add(`%s: %s is neither "true" nor "false", and is ignored`, describe(c.ref(o)), core.KeepKey)
	}
}

// byKind selects every kind that answers to a name, so that a kind which a later
// version of the chart adds cannot take the keep from another.
func (c chooser) byKind() func(*object) bool {
	chosen := catalog{}
	for _, typed := range c.Kinds {
		found := c.kinds.find(typed)
		if len(found) == 0 {
			c.warnings.add("%s", c.kinds.unknown(typed))
		}
		for _, k := range found {
			chosen[k.GroupKind] = k
		}
	}
	return func(o *object) bool { return chosen[o.groupKind()] != nil }
}

// namespace is the one that an object lands in, or for a cluster-scoped object that
// of the release. It is empty if unknown.
func (c chooser) namespace(o *object) string {
	if c.kinds[o.groupKind()].clusterScoped {
		return c.Namespace
	}
	return cmp.Or(o.Namespace, c.Namespace)
}

func (c chooser) ref(o *object) core.Ref {
	if c.kinds[o.groupKind()].clusterScoped {
		return core.NewRef(o.groupKind(), "", o.Name)
	}
	return core.NewRef(o.groupKind(), c.namespace(o), o.Name)
}
