package object

import (
	"slices"
	"strings"
)

// The tag is what Keeper writes on each object that it keeps. The guard honours it as it does a mark.
const (
	// TagAnnotation holds "Kind/name", so that a copy on another object means nothing.
	TagAnnotation = "keeper.dev/guarded"
	// TagLabel is "true". It serves to find tagged objects.
	TagLabel = "keeper.dev/guard"
	// KeptForKey names what asked for the keep, if no mark did: a policy, a parent, or one of the values below.
	KeptForKey = "keeper.dev/kept-for"
	// AlsoKeptForKey names, with semicolons between them, the others that asked.
	AlsoKeptForKey = "keeper.dev/also-kept-for"
	// TagNamespaceKey stands beside KeptForKey, and holds the object's namespace, so that a copy in another one means nothing.
	TagNamespaceKey = "keeper.dev/guarded-in"
	// KeptBecauseKey is the reason of the policy that keeps the object. A refusal repeats it.
	KeptBecauseKey = "keeper.dev/kept-because"
	// LockedByKey names a locked policy that keeps the object, or one that depends on it.
	LockedByKey = "keeper.dev/locked-by"
	// KeptWithKey, on a Secret, names a kept claim whose pods use it, where the Secret's own app does not show that.
	KeptWithKey = "keeper.dev/kept-with"
	// KeptInKey is "NAMESPACE/NAME" of the object's Retention, where a release's annotations do not say that.
	KeptInKey = "keeper.dev/kept-in"
	// AppKeepKey is a copy, in JSON, of what `keeper keep release/NAME` has asked for.
	AppKeepKey = "keeper.dev/release-keep"
	// MarkCopyKey is "KEY=VALUE" of a mark that a tool's first apply would remove.
	MarkCopyKey = "keeper.dev/mark-copy"
	// FrozenKey is "true" on a Secret whose values the guard protects. A person may set it to "false".
	FrozenKey = "keeper.dev/frozen"
)

// The same, as fields.
var (
	TagAnnotationField = Annotation(TagAnnotation)
	TagLabelField      = Label(TagLabel)
	KeptForField       = Annotation(KeptForKey)
	AlsoKeptForField   = Annotation(AlsoKeptForKey)
	TagNamespaceField  = Annotation(TagNamespaceKey)
	KeptBecauseField   = Annotation(KeptBecauseKey)
	LockedByField      = Annotation(LockedByKey)
	KeptWithField      = Annotation(KeptWithKey)
	KeptInField        = Annotation(KeptInKey)
	AppKeepField       = Annotation(AppKeepKey)
	MarkCopyField      = Annotation(MarkCopyKey)
	FrozenField        = Annotation(FrozenKey)
)

// Values of KeptForKey.
const (
	KeptForDependents = "dependents"
	KeptForChart      = "its chart"
	// KeptForAdoption stands between an adoption and the install that follows it.
	// No countdown runs meanwhile; then the policy or the parent's request takes over.
	KeptForAdoption = "keeper adopt"
	// keptForUnkeep asks the next pass to forget why the object was kept.
	keptForUnkeep = "an unfinished keeper unkeep"
)

// TagValue is the value of TagAnnotation on that object.
func TagValue(ref Ref) string { return ref.Kind + "/" + ref.Name }

// Tagged reports whether the object carries a tag that was written for it.
func (o *Object) Tagged() bool {
	namespace := o.Get(TagNamespaceField)
	return o.Annotations[TagAnnotation] == TagValue(o.Ref) && (namespace == "" || namespace == o.Ref.Namespace || !o.Has(KeptForField))
}

// cameWithCopiedTag reports whether a tool's marker is taken for part of another object's tag, as in a copy of that one's YAML.
// A tag that has no KeptForKey was written for a mark. The marker may then be that mark, and a copy of a mark is a mark.
func (o *Object) cameWithCopiedTag(marker Field) bool {
	return o.Has(TagAnnotationField) && o.Has(KeptForField) && !o.Tagged() && !o.ByHand(marker)
}

// mostOtherSources bounds AlsoKeptForKey. Anyone can write a tag, and what it names goes into a Retention.
const mostOtherSources = 20

// WantKeptFor makes the tag name what asked for the keep, or nothing if source is empty.
func (p *Patch) WantKeptFor(source string, others ...string) {
	p.Want(KeptForField, source)
	p.Want(AlsoKeptForField, strings.Join(others[:min(len(others), mostOtherSources)], ";"))
	if source == "" {
		p.Want(TagNamespaceField, "")
	} else {
		p.Want(TagNamespaceField, p.Object.Ref.Namespace)
	}
}

// KeptFor returns the tag's KeptForKey. It is empty on a copy of the tag.
func (o *Object) KeptFor() string {
	if !o.Tagged() {
		return ""
	}
	return o.Annotations[KeptForKey]
}

// AllKeptFor lists KeptFor and the others that the tag names beside it.
func (o *Object) AllKeptFor() []string {
	if o.KeptFor() == "" {
		return nil
	}
	others := slices.DeleteFunc(strings.Split(o.Get(AlsoKeptForField), ";"), func(source string) bool { return source == "" })
	return append([]string{o.KeptFor()}, others[:min(len(others), mostOtherSources)]...)
}

// LockedBy returns the tag's LockedByKey. It is empty on a copy of the tag.
func (o *Object) LockedBy() string {
	if !o.Tagged() {
		return ""
	}
	return o.Get(LockedByField)
}

// KeptWith returns the claim that the tag names, if it names one.
func (o *Object) KeptWith() (Ref, bool) {
	name := o.Get(KeptWithField)
	return NewRef(ClaimKind, o.Ref.Namespace, name), name != "" && o.Tagged()
}

// KeptAsDependency reports whether the tag says that the object is kept because others depend on it.
func (o *Object) KeptAsDependency() bool { return o.KeptFor() == KeptForDependents }

// UnkeepPending reports whether the tag was written by ForgetPatch.
func (o *Object) UnkeepPending() bool { return o.KeptFor() == keptForUnkeep }

// KeptIn returns the app that the tag names, if it names one.
func (o *Object) KeptIn() (AppKey, bool) {
	key, ok := parseAppKey(o.Annotations[KeptInKey])
	return key, ok && o.Tagged()
}

// AppOfTag returns the app that looks after the tag: the one that the tag names, or else the one that the object does.
func (o *Object) AppOfTag() (AppKey, bool) {
	if key, ok := o.KeptIn(); ok {
		return key, true
	}
	key, ok := o.App()
	return key, ok && o.Tagged()
}

// TaggedForApp reports whether the tag names an app.
func (o *Object) TaggedForApp() bool {
	_, ok := o.KeptIn()
	return ok
}
