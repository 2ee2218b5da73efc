package object

import (
	"slices"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
)

// This file answers "does the guard keep this object?". internal/guard says the same in CEL, from the same Vocabulary.

// Mark is a marker that counts: a user's request, written on the object, that it be kept.
type Mark = v1alpha1.Mark

// FieldOf is where a mark stands.
func FieldOf(m Mark) Field { return Field{Key: m.Key, Label: m.Label} }

// Guards reports whether the guard refuses to delete the object. It does not once the object's Namespace
// is terminating, nor for a volume that was kept only for a claim which has gone.
func (s Settings) Guards(o *Object) bool { return s.MarkedOrTagged(o) && !Unguardable(o.Ref) }

// Unguardable is true for admission policies and their bindings, which Kubernetes exempts from admission.
func Unguardable(ref Ref) bool {
	return ref.Group == admissionGroup && strings.Contains(ref.Kind, "AdmissionPolicy")
}

// MarkedOrTagged reports whether the object has a mark or a tag that is in force.
func (s Settings) MarkedOrTagged(o *Object) bool {
	return s.Covers(o) && !o.Deleting && !o.freed() && (o.Tagged() || len(s.Marks(o)) > 0)
}

// KeptForItself reports whether the object has a mark, or a tag that is not for others' sake. It asks neither where it is nor whether it is being deleted.
func (s Settings) KeptForItself(o *Object) bool {
	return !o.freed() && (len(s.Marks(o)) > 0 || o.Tagged() && !o.KeptAsDependency())
}

// HasKeepKeys reports whether the object has a tag, the note that a keep has ended, or a marker's key with any value.
func (o *Object) HasKeepKeys() bool {
	return o.Tagged() || o.Ended().Present || slices.ContainsFunc(o.vocabulary().markers, func(m Marker) bool { return o.Has(m.Field()) && !o.protectsKeeper(m) })
}

// protectsKeeper is true for the other tools' markers on Keeper's own objects. They stop a prune of Keeper, and ask for no keep.
func (o *Object) protectsKeeper(m Marker) bool { return m.Dialect != DialectKeeper && o.PartOfKeeper() }

// Marks lists the object's marks, in the order of the Vocabulary.
func (s Settings) Marks(o *Object) []Mark { return s.MarksInApp(o, o.TaggedForApp()) }

// MarksInApp is Marks for a caller that knows whether an app accounts for the object, whatever its annotations say.
// The guard cannot know that of a StatefulSet's claim, and goes by the tag instead.
func (s Settings) MarksInApp(o *Object, inApp bool) []Mark {
	return s.matching(o, func(m Marker) bool { return counts(m, o, inApp) })
}

// Written lists the markers that say keep on the object, whoever wrote them and whether or not they count.
func (s Settings) Written(o *Object) []Mark {
	return s.matching(o, func(Marker) bool { return true })
}

// Asked is Written less what Keeper's tag wrote. It is empty for an object that says no.
func (s Settings) Asked(o *Object) []Mark {
	return slices.DeleteFunc(s.Written(o), func(mark Mark) bool { return o.SaysNo() || o.OnlyByKeeper(FieldOf(mark)) })
}

// Misspelled lists the markers that would count, but for their case or their spaces.
func (s Settings) Misspelled(o *Object) []Marker {
	if s.marksAreCopied(o) {
		return nil
	}
	return slices.DeleteFunc(s.honoured(o), func(m Marker) bool { return !m.nearMiss(o.Get(m.Field())) || !counts(m, o, false) })
}

func (s Settings) matching(o *Object, test func(Marker) bool) []Mark {
	if o.Ref == Canary || s.marksAreCopied(o) {
		return nil
	}
	var marks []Mark
	for _, m := range s.honoured(o) {
		if value := m.on(o); value != "" && test(m) && !o.protectsKeeper(m) {
			marks = append(marks, Mark{Key: m.Key, Value: value, Label: m.Label})
		}
	}
	return marks
}

// honoured lists the markers of the chosen dialects.
func (s Settings) honoured(o *Object) []Marker {
	return slices.DeleteFunc(o.vocabulary().Markers(), func(m Marker) bool { return !s.honours(m.Dialect) })
}

// counts reports whether a marker that matches is a mark on this object.
func counts(m Marker, o *Object, inApp bool) bool {
	// A tool has to stay free to replace a hook. Only a claim is worth the failure.
	if o.IsHook() && !o.IsClaim() {
		return false
	}
	if m.Counts != CountsAlways && o.cameWithCopiedTag(m.Field()) {
		return false
	}
	inRelease := o.IsHook() || o.Has(Annotation(ReleaseNameKey))
	switch m.Counts {
	case CountsAlways:
		return true
	case CountsUnlessRendered:
		// Outside a release, the writer may be any tool that passes a chart's keep through, or a StatefulSet's controller.
		// So only an edit by hand counts, and on a claim or a volume also kubectl's apply of what does not look like a chart's.
		return inRelease && o.ByUser(m.Field()) || (inApp || o.HoldsData()) && o.ByHand(m.Field()) ||
			o.HoldsData() && !o.looksRendered() && o.byKubectl(m.Field())
	default:
		// What Git says in the words of the tool that applies it, that tool honours unaided.
		needsHelp := inApp && (!o.prunedBy(m.Dialect) || o.ByHand(m.Field()))
		return (inRelease || needsHelp || o.HoldsData()) && !o.OnlyByKeeper(m.Field())
	}
}

// marksAreCopied reports whether the object's markers came from its controller, which has to stay free to delete it.
// They did unless someone wrote one who is not the object's creator. On a claim they count
// all the same, unless it is temporary: then only a person can have meant one.
func (s Settings) marksAreCopied(o *Object) bool {
	if o.IsTemporaryClaim() {
		return !slices.ContainsFunc(s.honoured(o), func(m Marker) bool { return o.ByHand(m.Field()) })
	}
	// Endpoints get the labels of their Service, and no owner.
	if made := o.Controlled() || o.Ref.GroupKind() == EndpointsKind; !made || o.IsClaim() {
		return false
	}
	asks := func(w writer) bool {
		installedIt := slices.Contains(o.vocabulary().owningManagers, w.name) || o.listed && w.installsCharts
		isCreator := w.setOwners && !installedIt
		return w.name != TagManager && w.name != KubernetesManager && !isCreator
	}
	return !slices.ContainsFunc(s.honoured(o), func(m Marker) bool { return o.writtenBy(m.Field(), asks) })
}
