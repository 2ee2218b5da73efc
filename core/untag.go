package core

import (
	"fmt"
)

// takeBack plans the patches that follow the record's edits: the record first, the object second.
//
// Some come before the Retention forgets, and some after. A remembered mark without a tag
// reads as a forced replacement, and a tag's cause without a wish as a restored backup.
func (p *planner) takeBack() (before, after []Action) {
	for _, v := range p.verdicts {
		if !v.member || v.outcome != leave && v.outcome != release {
			continue
		}
		patch := untag(v)
		if v.object.Dependent() && v.ref.GroupKind() == SecretKind && !v.listed && p.status() == StatusDeployed {
			patch.message += " It has left its release, so no removal deletes it, and Helm 3.19 cannot roll back to it while it is there."
		}
		switch {
		case v.object.forgetting():
			after = appendPatches(after, patch)
		case v.wish == nil || len(v.wish.Marks) == 0:
			before = appendPatches(before, patch)
		default:
			cause := Patch{Object: v.object, Purpose: purposeUntag, Manager: TagManager}
			cause.want(keptForField, "")
			before, after = appendPatches(before, cause), appendPatches(after, patch)
		}
		after = appendPatches(after, p.releaseLive(v))
	}
	return before, after
}

// untag removes all that tag wrote, and nothing that others have come to own.
func untag(v *verdict) Patch {
	o := v.object
	patch := Patch{Object: o, Purpose: purposeUntag, Manager: TagManager, message: fmt.Sprintf("%s is no longer kept.", v.ref)}
	if !o.Tagged() && v.wish == nil {
		return patch
	}
	fields := append(o.keepersAlone(), tagAnnotationField, tagLabelField, keptForField, keptInField, releaseKeepField, frozenField)
	if v.outcome == leave && o.restored(policyField) {
		fields = append(fields, policyField)
	}
	for _, f := range fields {
		if f != policyField || v.doc == nil || !v.doc.Keep {
			patch.want(f, "")
		}
	}
	return patch
}

// releaseLive removes the chart's keep from the object, so that an upgrade may prune it too.
func (p *planner) releaseLive(v *verdict) Patch {
	patch := Patch{Object: v.object, Purpose: purposeRelease, Manager: TagManager,
		message: fmt.Sprintf("%s is released against its chart by %s.", v.ref, v.source)}
	inRecord := v.againstChart() && v.doc.Keep && p.headEditable() && p.headEdit(*v.doc).Release
	if (inRecord || v.doc == nil && v.reason == reasonLeakCleared) && v.object.has(policyField) && !v.object.byUser(policyField) {
		patch.remove(policyField)
	}
	return patch
}

// restore undoes releaseLive. It has to precede the record's edit, which is the only sign that it is due.
func (p *planner) restore(v *verdict) Patch {
	patch := Patch{Object: v.object, Purpose: purposeRestore, Manager: TagManager,
		message: fmt.Sprintf("%s has its chart's keep again.", v.ref)}
	if v.doc != nil && v.doc.Keep && v.doc.Edit.Release && !p.headEdit(*v.doc).Release && !v.object.has(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	return patch
}

// UndoPatch is the write behind `keeper uninstall --restore`. It takes Keeper's tag off
// an object, and gives back a chart's keep that Keeper took away. Marks stay.
// doc is the object's document in the newest record of its release, or nil.
func UndoPatch(o *Object, doc *Document) Patch {
	patch := untag(&verdict{ref: o.Ref, object: o, doc: doc})
	patch.want(field{key: ListedByKey}, "")
	if doc != nil && doc.Keep && doc.Edit.Release && !o.has(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	return patch
}
