package core

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

var (
	policyField        = field{key: PolicyKey}
	tagAnnotationField = field{key: TagAnnotation}
	tagLabelField      = field{key: TagLabel, label: true}
	keptForField       = field{key: KeptForKey}
	keptInField        = field{key: KeptInKey}
)

// protect plans the patches that make keeps hold. A dependency is tagged only
// once its holder is, since it would be taken back otherwise.
func (p *planner) protect() []Action {
	actions := appendPatches(nil, share(p.Parent.Object, nil))
	for _, v := range p.verdicts {
		switch {
		case v.kept():
			for _, patch := range []Patch{repair(v), respell(v), p.restore(v), p.tag(v), share(v.object, v.marks)} {
				patch.Again = v.wish != nil
				actions = appendPatches(actions, patch)
			}
		case v.member && v.outcome != uncovered:
			actions = appendPatches(actions, p.restore(v))
			if v.object.Released() {
				actions = appendPatches(actions, share(v.object, nil))
			}
		case len(v.wiped) > 0:
			actions = appendPatches(actions, repair(v))
		case v.needed() && !v.object.Tagged() && slices.ContainsFunc(v.holders, p.visiblyHolds):
			// The release that answers for the object looks after its tag from here on.
			patch := baseTag(v)
			patch.set(keptForField, KeptForDependents)
			patch.Again = p.Retention != nil &&
				slices.ContainsFunc(p.Retention.Status.Dependencies, func(d v1alpha1.ObjectStatus) bool { return d.ObjectReference == v.ref })
			actions = append(actions, patch)
		}
	}
	return actions
}

// visiblyHolds reports whether other releases can tell that the object is kept.
func (p *planner) visiblyHolds(ref Ref) bool { return p.Settings.Holds(p.byRef[ref].object) }

// respell corrects a user's "Keep", which an upgrade that drops the object would not honour.
func respell(v *verdict) Patch {
	patch := Patch{Object: v.object, Purpose: purposeRespell, Manager: markManager,
		message: fmt.Sprintf("The resource policy of %s is now spelled %q, as Helm's upgrade needs it.", v.ref, PolicyKeep)}
	if policy := v.object.get(policyField); policy != PolicyKeep && SaysKeep(policy) && !v.object.byTool(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	return patch
}

// baseTag writes the live policy together with the tag: a guarded object without
// it fails a Helm 4 upgrade that drops it.
func baseTag(v *verdict) Patch {
	o := v.object
	patch := Patch{Object: o, Purpose: purposeTag, Manager: TagManager, message: fmt.Sprintf("%s is kept by %s.", v.ref, v.source)}
	if v.reason == ReasonDependency {
		patch.message = fmt.Sprintf("%s is kept: it %s.", v.ref, v.source)
	}
	if !o.has(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	patch.want(tagAnnotationField, tagValue(o.Ref))
	// Many operators replace the labels of their objects, and the guard goes by the annotation.
	// Only beside a mark that is a label does Keeper need its own, to tell a replacement from a change of mind.
	if !o.Tagged() || !o.controlled() || slices.ContainsFunc(v.marks, func(m Mark) bool { return m.Label }) {
		patch.want(tagLabelField, "true")
	}
	for _, a := range unmet(o) {
		if !o.has(a.marker) {
			patch.set(a.marker, a.value)
		}
	}
	return patch
}

// tag adds what only the release that answers for the object knows.
func (p *planner) tag(v *verdict) Patch {
	o, patch := v.object, baseTag(v)
	if o.Tagged() && p.Sightings[v.ref].Elsewhere {
		return patch // two releases must not take turns at these
	}
	if !v.yetToForget() {
		patch.want(keptForField, v.keptFor())
	}
	patch.want(releaseKeepField, p.releaseKeep(v))
	p.freeze(v, &patch)
	if p.Key.Name != NoRelease {
		keptIn := ""
		if named, _ := o.Release(); named != p.Key {
			keptIn = p.Key.String()
		}
		patch.want(keptInField, keptIn)
	}
	for key, value := range p.Parent.OrphanLabels {
		switch f := (field{key: key, label: true}); {
		case p.gone() || p.Content().Namespace == "":
		case !v.listed && !o.has(f):
			patch.set(f, value)
		case v.listed && o.onlyByKeeper(f):
			patch.remove(f)
		}
	}
	if o.Tagged() {
		patch.message = "" // it is kept already, so this is no news
	}
	return patch
}

func (v *verdict) keptFor() string {
	switch {
	case len(v.causes) > 0:
		return v.causes[0].Source
	case len(v.marks) > 0, v.reason == ReasonDependency && v.wish != nil && len(v.wish.Marks) > 0:
		return ""
	case v.reason == ReasonDependency:
		return KeptForDependents
	}
	return keptForChart
}
