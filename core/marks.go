package core

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// The guard says in CEL what this file says in Go, and a test holds them together.

// Mark is a user's wish, written on an object in any dialect.
type Mark = v1alpha1.Mark

func markField(m Mark) field { return field{key: m.Key, label: m.Label} }

// Guards reports whether the guard refuses to delete the object, unless its
// Namespace is already terminating.
func (s Settings) Guards(o *Object) bool {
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
		if value := m.match(o.get(m.field())); value != "" && test(m) {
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
		byHand := o.writtenBy(m.field(), func(w writer) bool { return slices.Contains(HandManagers(), w.name) })
		return inRelease && o.byUser(m.field()) || (attached || o.isClaim()) && byHand
	default:
		return (inRelease || attached) && !o.onlyByKeeper(m.field())
	}
}

// inherited reports whether the object's marks were copied from its controller,
// which has to stay free to delete it. Claims are the exception.
func (s Settings) inherited(o *Object) bool {
	return o.controlled() && !o.isClaim() && !slices.ContainsFunc(s.honoured(), func(m Marker) bool {
		return o.writtenBy(m.field(), func(w writer) bool {
			return w.name != TagManager && (w.name == OperatorManager || !w.setOwners)
		})
	})
}

// Misspelled lists the markers that look like a wish but that nothing honours.
func (s Settings) Misspelled(o *Object) []Marker {
	if s.inherited(o) {
		return nil
	}
	return slices.DeleteFunc(s.honoured(), func(m Marker) bool {
		value, ok := o.lookup(m.field())
		if m.Dialect == DialectKeeper {
			return !ok || o.Released() || m.match(value) != ""
		}
		return !m.nearMiss(value) || !counts(m, o, false)
	})
}

// chartKeeps reports whether the object has a live keep of its own that is not Keeper's.
func (s Settings) chartKeeps(o *Object) bool {
	return SaysKeep(o.get(policyField)) && !o.onlyByKeeper(policyField) && !o.isHook() && !s.inherited(o)
}

// wiped lists the remembered marks that a forced replacement took. The tag tells:
// a person who removes a mark leaves the tag, and a replacement takes both.
func (s Settings) wiped(o *Object, wish *v1alpha1.Wish) []Mark {
	if wish == nil {
		return nil
	}
	var lost []Mark
	for _, m := range s.honoured() {
		tagLeft := o.Tagged()
		if m.Label {
			tagLeft = o.has(tagLabelField)
		}
		// This is another release's fresh tag: its own does not say so while it remembers a mark.
		tagLeft = tagLeft && !o.Dependent()
		i := slices.IndexFunc(wish.Marks, func(mark Mark) bool { return markField(mark) == m.field() })
		if tagLeft || i < 0 || m.match(o.get(m.field())) != "" {
			continue
		}
		// Only a value of the table is ever written, whatever the Retention says.
		if value := m.match(wish.Marks[i].Value); value != "" {
			lost = append(lost, Mark{Key: m.Key, Value: value, Label: m.Label})
		}
	}
	return lost
}
