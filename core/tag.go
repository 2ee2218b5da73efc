package core

import "fmt"

var (
	policyField        = field{key: PolicyKey}
	keepField          = field{key: KeepKey}
	tagAnnotationField = field{key: TagAnnotation}
	tagLabelField      = field{key: TagLabel, label: true}
)

// protect plans the patches that make keeps hold.
func (p *planner) protect() []Action {
	var actions []Action
	for _, v := range p.verdicts {
		if v.kept() {
			actions = appendPatches(actions, repair(v), respell(v), tag(v))
		} else if v.member {
			actions = appendPatches(actions, p.restore(v))
		}
	}
	return actions
}

// takeBack plans the patches that follow the record's edits: the record first, the object second.
func (p *planner) takeBack() []Action {
	var actions []Action
	for _, v := range p.verdicts {
		if v.member && (v.outcome == leave || v.outcome == release) {
			actions = appendPatches(actions, untag(v), p.releaseLive(v))
		}
	}
	return actions
}

func appendPatches(actions []Action, patches ...Patch) []Action {
	for _, patch := range patches {
		if !patch.Empty() {
			actions = append(actions, patch)
		}
	}
	return actions
}

// repair puts back the marks that a replacement wiped, as the user's.
func repair(v verdict) Patch {
	patch := Patch{Object: v.object, Purpose: PurposeRepair, Manager: MarkManager,
		Message: fmt.Sprintf("A replacement wiped the mark of %s. Keeper put it back.", v.ref)}
	for _, mark := range v.wiped {
		if v.object.has(markField(mark)) {
			// The chart now has another value there, and Keeper does not fight over it.
			patch.set(keepField, "true")
		} else {
			patch.set(markField(mark), mark.Value)
		}
	}
	return patch
}

// respell corrects a user's "Keep", which an upgrade that drops the object would not honour.
func respell(v verdict) Patch {
	patch := Patch{Object: v.object, Purpose: PurposeRespell, Manager: MarkManager,
		Message: fmt.Sprintf("The resource policy of %s is now spelled %q, as Helm's upgrade needs it.", v.ref, PolicyKeep)}
	if policy := v.object.get(policyField); policy != PolicyKeep && SaysKeep(policy) && !v.object.byTool(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	return patch
}

// tag writes the live policy together with the tag: a guarded object without
// it fails a Helm 4 upgrade that drops it.
func tag(v verdict) Patch {
	o := v.object
	patch := Patch{Object: o, Purpose: PurposeTag, Manager: TagManager,
		Message: fmt.Sprintf("%s is kept by %s.", v.ref, v.source)}
	if !o.has(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	if !o.Tagged() {
		patch.set(tagAnnotationField, tagValue(o.Ref))
	}
	if o.get(tagLabelField) != "true" {
		patch.set(tagLabelField, "true")
	}
	return patch
}

// untag removes all that tag wrote, and nothing that others have come to own.
func untag(v verdict) Patch {
	o := v.object
	patch := Patch{Object: o, Purpose: PurposeUntag, Manager: TagManager,
		Message: fmt.Sprintf("%s is no longer kept.", v.ref)}
	if !o.Tagged() && v.wish == nil {
		return patch
	}
	for _, f := range []field{tagAnnotationField, tagLabelField} {
		if o.has(f) {
			patch.remove(f)
		}
	}
	chartKeeps := v.doc != nil && v.doc.Keep
	if o.has(policyField) && o.onlyByKeeper(policyField) && !chartKeeps {
		patch.remove(policyField)
	}
	return patch
}

// releaseLive removes the chart's keep from the object, so that an upgrade may prune it too.
func (p *planner) releaseLive(v verdict) Patch {
	patch := Patch{Object: v.object, Purpose: PurposeRelease, Manager: TagManager,
		Message: fmt.Sprintf("%s is released against its chart by %s.", v.ref, v.source)}
	if v.againstChart() && v.doc.Keep && p.headEditable() && p.headEdit(*v.doc).Release &&
		v.object.has(policyField) && !v.object.byUser(policyField) {
		patch.remove(policyField)
	}
	return patch
}

// restore undoes releaseLive. It has to precede the record's edit, which is the only sign that it is due.
func (p *planner) restore(v verdict) Patch {
	patch := Patch{Object: v.object, Purpose: PurposeRestore, Manager: TagManager,
		Message: fmt.Sprintf("%s has its chart's keep again.", v.ref)}
	if v.doc != nil && v.doc.Keep && v.doc.Edit.Release && !p.headEdit(*v.doc).Release && !v.object.has(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	return patch
}
