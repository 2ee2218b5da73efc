package postrender

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// needer returns a wanted object that needs the given one, or nil.
type needer func(*rendered) *rendered

// keepDependencies keeps what the wanted objects, or their data, would be lost without.
// What each step keeps is wanted in the next.
func (c chooser) keepDependencies(wanted []*rendered) error {
	claimsOf, volumesOf := c.partners(object.VolumeKind, object.ClaimKind), c.partners(object.ClaimKind, object.VolumeKind)
	for _, step := range []func([]*rendered) needer{claimsOf, volumesOf, secretsOf, c.containersOf} {
		neederOf := step(wanted)
		for _, o := range c.objects {
			switch by := neederOf(o); {
			case by == nil:
			case o.verdict != release:
				o.verdict, wanted = keep, append(wanted, o)
			case takes(o, by):
				return fmt.Errorf("%s cannot be kept, because it needs %s, which says %s=false: remove that, or write it on both",
					c.describe(by), c.describe(o), object.KeepKey)
			}
		}
	}
	return nil
}

// takes reports whether the deletion of a dependency takes the object that needs it, or its disk.
func takes(dependency, by *rendered) bool {
	if dependency.groupKind() == object.ClaimKind {
		return by.wiped
	}
	return dependency.groupKind() != object.SecretKind
}

// partners ties the wanted claims to their volumes, or the wanted volumes to their claims.
func (c chooser) partners(from, to schema.GroupKind) func([]*rendered) needer {
	return func(wanted []*rendered) needer {
		// A claim and its volume name each other, from one side or from both.
		byOwnName, byPartner := map[object.Ref]*rendered{}, map[object.Ref]*rendered{}
		for _, o := range slices.Backward(wanted) {
			if o.groupKind() == from {
				byOwnName[c.ref(o)] = o
				for _, ref := range o.partner() {
					byPartner[ref] = o
				}
			}
		}
		return func(o *rendered) (by *rendered) {
			if o.groupKind() != to {
				return nil
			}
			by = byPartner[c.ref(o)]
			for _, ref := range o.partner() {
				by = cmp.Or(by, byOwnName[ref])
			}
			return by
		}
	}
}

// partner lists the names under which the manifest may have a claim's volume or a volume's claim.
func (o *rendered) partner() (refs []object.Ref) {
	if o.volume != "" {
		return []object.Ref{object.NewRef(object.VolumeKind, "", o.volume)}
	}
	if o.claim.Name == "" {
		return nil
	}
	// The claim's namespace may be unknown, and the name of a template lacks the ordinal.
	for _, name := range []string{o.claim.Name, strings.TrimRight(o.claim.Name, "0123456789")} {
		if name == o.claim.Name || strings.HasSuffix(name, "-") {
			refs = append(refs, object.NewRef(object.ClaimKind, o.claim.Namespace, name), object.NewRef(object.ClaimKind, "", name))
		}
	}
	return refs
}

// secretsOf gives a claim all the Secrets of the manifest: any of them may be what opens its data.
func secretsOf(wanted []*rendered) needer {
	claim := slices.IndexFunc(wanted, func(o *rendered) bool { return o.groupKind() == object.ClaimKind })
	return func(o *rendered) *rendered {
		if claim < 0 || o.groupKind() != object.SecretKind {
			return nil
		}
		return wanted[claim]
	}
}

// containersOf is for Namespaces and CRDs.
func (c chooser) containersOf(wanted []*rendered) needer {
	kinds, namespaces, unplaced := map[schema.GroupKind]*rendered{}, map[string]*rendered{}, (*rendered)(nil)
	for _, o := range slices.Backward(wanted) {
		kinds[o.groupKind()] = o
		if namespace := c.ref(o).Namespace; namespace != "" {
			namespaces[namespace] = o
		} else if !c.kinds[o.groupKind()].clusterScoped {
			unplaced = o
		}
	}
	return func(o *rendered) *rendered {
		switch o.groupKind() {
		case object.CRDKind:
			return kinds[o.defines.GroupKind]
		case object.NamespaceKind:
			// An object whose namespace is unknown may land in any.
			return cmp.Or(namespaces[o.Name], unplaced)
		}
		return nil
	}
}
