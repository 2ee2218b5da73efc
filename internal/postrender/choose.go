package postrender

import (
	"cmp"
	"errors"
	"slices"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// chooser gives the objects of one manifest their verdicts.
type chooser struct {
	Options
	markers []object.Marker
	// objects are those that the filter can edit, and the claim templates of their StatefulSets.
	objects  []*rendered
	kinds    catalog
	warnings *warnings
}

// selection reports whether an option selects an object.
type selection func(*rendered) bool

// choose fails if a keep that is asked for would not hold: Helm and Pulumi show no warning.
func choose(vocabulary *object.Vocabulary, objects []*rendered, options Options, w *warnings) error {
	c := chooser{Options: options, markers: vocabulary.Markers(), kinds: newCatalog(objects), warnings: w}
	selections, err := c.selections()
	if err != nil {
		return err
	}
	var wanted []*rendered
	for _, o := range objects {
		if o.isHook() {
			if err := c.checkHook(o, selections); err != nil {
				return err
			}
			continue
		}
		c.objects = append(append(c.objects, o), o.makes...)
	}
	for _, o := range c.objects {
		var bringsDependencies bool
		if o.verdict, bringsDependencies = decide(o, c.markers, selections); bringsDependencies {
			wanted = append(wanted, o)
		}
	}
	if err := c.keepDependencies(wanted); err != nil {
		return err
	}
	return c.checkTemplates()
}

// decide reads an object's marks as the controller does.
func decide(o *rendered, markers []object.Marker, selections []selection) (v verdict, bringsDependencies bool) {
	marked := func(m object.Marker) bool { return m.Dialect != helm.Dialect && m.In(o.Labels, o.Annotations) }
	selected := func(w selection) bool { return slices.ContainsFunc(o.instances(), w) }
	switch kind := o.groupKind(); {
	case o.metadata().SaysNo():
		return release, false
	case slices.ContainsFunc(markers, marked), slices.ContainsFunc(selections, selected):
		return keep, true
	case object.SaysKeep(o.Annotations[object.PolicyKey]):
		// The chart's own keep is made to hold, and asks for more only where there is a disk.
		return keep, kind == object.ClaimKind || kind == object.VolumeKind
	}
	return leave, false
}

func (c chooser) selections() ([]selection, error) {
	byKind, err := c.byKind()
	if err != nil {
		return nil, err
	}
	selections := []selection{byKind}
	if c.All {
		everything, _ := app.NewRule(v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{{}}}, nil) // it has nothing to misread
		selections = append(selections, c.byRule(everything))
	}
	for _, policy := range c.Policies {
		byPolicy, err := c.byPolicy(policy)
		if err != nil {
			return nil, err
		}
		selections = append(selections, byPolicy)
	}
	return selections, nil
}

func (c chooser) byRule(rule app.Rule) selection {
	return func(o *rendered) bool { return rule.MatchesRendered(c.ref(o), o.Labels, o.Expires) }
}

// byKind selects every kind that answers to a name, so that a kind which a later
// version of the chart adds cannot take the keep from another.
func (c chooser) byKind() (selection, error) {
	chosen := catalog{}
	var problems []error
	for _, typed := range c.Kinds {
		found, err := c.kinds.lookUp(typed)
		problems = append(problems, err)
		for _, k := range found {
			chosen[k.GroupKind] = k
		}
	}
	return func(o *rendered) bool { return chosen[o.groupKind()] != nil }, errors.Join(problems...)
}

// namespace is the one that an object lands in, or for a cluster-scoped object that
// of the release. It is empty if unknown.
func (c chooser) namespace(o *rendered) string {
	if c.kinds[o.groupKind()].clusterScoped {
		return c.Namespace
	}
	return cmp.Or(o.Namespace, c.Namespace)
}

func (c chooser) ref(o *rendered) object.Ref {
	if c.kinds[o.groupKind()].clusterScoped {
		return object.NewRef(o.groupKind(), "", o.Name)
	}
	return object.NewRef(o.groupKind(), c.namespace(o), o.Name)
}

// describe names an object in a message, and a template by its first claim.
func (c chooser) describe(o *rendered) string { return describe(c.ref(o.instances()[0])) }
