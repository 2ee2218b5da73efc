package postrender

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
)

// readLinks notes what ties the object to others. A field of the wrong type is the API server's to refuse.
func (o *object) readLinks(fields map[string]any) {
	spec := func(path ...string) string {
		value, _, _ := unstructured.NestedString(fields, append([]string{"spec"}, path...)...)
		return value
	}
	switch o.groupKind() {
	case core.ClaimKind:
		o.volume = spec("volumeName")
	case core.VolumeKind:
		o.claim = core.NewRef(core.ClaimKind, spec("claimRef", "namespace"), spec("claimRef", "name"))
	case core.CRDKind:
		short, _, _ := unstructured.NestedStringSlice(fields, "spec", "names", "shortNames")
		o.defines = newKind(schema.GroupKind{Group: spec("group"), Kind: spec("names", "kind")},
			append(short, spec("names", "plural"), spec("names", "singular"))...)
		o.defines.clusterScoped = spec("scope") == "Cluster"
	}
}

// keepDependencies keeps the Namespaces, CRDs and volumes of the manifest whose
// deletion would take a wanted object, or its data, with them.
func (c chooser) keepDependencies(wanted []*object) {
	// Each map leads from what is needed to the first object that needs it.
	kinds, refs, unplaced := map[schema.GroupKind]*object{}, map[core.Ref]*object{}, (*object)(nil)
	for _, o := range slices.Backward(wanted) {
		ref := c.ref(o)
		kinds[o.groupKind()], refs[ref] = o, o
		if o.volume != "" {
			refs[core.NewRef(core.VolumeKind, "", o.volume)] = o
		}
		if ref.Namespace != "" {
			refs[core.NewRef(core.NamespaceKind, "", ref.Namespace)] = o
		} else if !c.kinds[o.groupKind()].clusterScoped {
			unplaced = o
		}
	}
	for _, o := range c.objects {
		var needer *object
		switch o.groupKind() {
		case core.CRDKind:
			needer = kinds[o.defines.GroupKind]
		case core.VolumeKind:
			needer = cmp.Or(refs[c.ref(o)], refs[o.claim], refs[core.NewRef(core.ClaimKind, "", o.claim.Name)])
		case core.NamespaceKind:
			// An object whose namespace is unknown may land in any.
			needer = cmp.Or(refs[c.ref(o)], unplaced)
		}
		switch {
		case needer == nil:
		case o.verdict == release:
			c.warnings.add(`%s says %s: "false", but the kept %s needs it`, describe(c.ref(o)), core.KeepKey, describe(c.ref(needer)))
		default:
			o.verdict = keep
		}
	}
}
