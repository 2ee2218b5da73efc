package core

import (
	"slices"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
)

// The guard says in CEL what this file says in Go, and a test holds them together.

// Mark is a user's wish, written on an object in any dialect.
type Mark = v1alpha1.Mark

func markField(m Mark) field { return field{key: m.Key, label: m.Label} }

// Guards reports whether the guard refuses to delete the object. It does not once the object's Namespace
// is terminating, nor for a volume that was kept only for a claim which has gone.
func (s Settings) Guards(o *Object) bool { return s.showsKeep(o) && !Unguardable(o.Ref) }

// Unguardable is true for admission policies and their bindings, which Kubernetes exempts from admission.
func Unguardable(ref Ref) bool {
	return ref.Group == "admissionregistration.k8s.io" && strings.Contains(ref.Kind, "AdmissionPolicy")
}

// showsKeep reports whether the object has a mark or a tag that counts.
func (s Settings) showsKeep(o *Object) bool {
	return s.Covers(o) && !o.Deleting && !o.Released() && (o.Tagged() || len(s.Marks(o)) > 0)
}

// Marks lists the object's own marks, in the order of the table of markers.
func (s Settings) Marks(o *Object) []Mark { return s.marks(o, o.isTaggedForRelease()) }

// marks takes attached for an object that is known to be a release's, whatever its annotations say.
// The guard cannot know that of a StatefulSet's claim, and sees the tag instead.
func (s Settings) marks(o *Object, attached bool) []Mark {
	return s.matching(o, func(m Marker) bool { return counts(m, o, attached) })
}

// Written lists the markers that say keep on the object, whoever wrote them and whether or not the guard counts them.
func (s Settings) Written(o *Object) []Mark {
	return s.matching(o, func(Marker) bool { return true })
}

func (s Settings) matching(o *Object, test func(Marker) bool) []Mark {
	if o.Ref == Canary || s.inherited(o) {
		return nil
	}
	var marks []Mark
	for _, m := range s.honoured() {
		if value := m.on(o); value != "" && test(m) && (m.Dialect == DialectKeeper || !o.PartOfKeeper()) {
			marks = append(marks, Mark{Key: m.Key, Value: value, Label: m.Label})
		}
	}
	return marks
}

// counts reports whether a marker that matches is a wish on this object.
func counts(m Marker, o *Object, attached bool) bool {
	// Helm deletes and re-creates hooks freely, which matters only for a claim.
	if o.isHook() && !o.isClaim() {
		return false
	}
	inRelease := o.isHook() || o.has(field{key: ReleaseNameKey})
	switch m.Dialect {
	case DialectKeeper:
		return true
	case DialectHelm:
		// A claim made from a StatefulSet's template names no release. Other appliers
		// pass a chart's keep through, so outside a release only an edit by hand counts.
		return inRelease && o.byUser(m.field()) || (attached || o.isClaim()) && o.byHand(m.field())
	default:
		return (inRelease || attached) && !o.onlyByKeeper(m.field())
	}
}

// inherited reports whether the object's marks were copied from its controller,
// which has to stay free to delete it. Claims are the exception.
func (s Settings) inherited(o *Object) bool {
	// Endpoints get the labels of their Service, and no owner.
	derived := o.controlled() || o.Ref.GroupKind() == EndpointsKind
	return derived && !o.isClaim() && !slices.ContainsFunc(s.honoured(), func(m Marker) bool {
		return o.writtenBy(m.field(), func(w writer) bool {
			return w.name != TagManager && w.name != KubernetesManager && (w.name == OperatorManager || !w.setOwners)
		})
	})
}

// Misspelled lists the markers that look like a wish but that nothing honours.
func (s Settings) Misspelled(o *Object) []Marker {
	if s.inherited(o) {
		return nil
	}
	return slices.DeleteFunc(s.honoured(), func(m Marker) bool { return !m.nearMiss(o.get(m.field())) || !counts(m, o, false) })
}

// chartKeeps reports whether the object has a live keep of its own that is no part of Keeper's tag.
// One that Keeper wrote on an object with no tag is the chart's, given back after keeper.dev/keep: "false".
func (s Settings) chartKeeps(o *Object) bool {
	inTag := o.Tagged() && o.onlyByKeeper(policyField)
	return SaysKeep(o.get(policyField)) && !inTag && !o.isHook() && !s.inherited(o) && !o.PartOfKeeper()
}
