package plan

import (
	"fmt"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// untag plans the patches that end keeps. The early ones come before the Retention is written, and the late ones after.
//
// The order matters if the pass stops in between. A remembered mark on an object with no tag reads as a forced
// replacement, and is put back. A tag that names a cause which the Retention lacks reads as a restored backup.
func (p *planner) untag() (early, late []Action) {
	for _, v := range p.Verdicts {
		if !v.Own || v.Outcome != decide.Leave && v.Outcome != decide.Unkeep || v.Outcome == decide.Leave && p.tagIsAnothers(v) {
			continue
		}
		patch, extra := untagPatch(v), p.tool.Objects[v.Ref]
		if patch.Message = strings.TrimSpace(patch.Message + " " + extra.UntagNote); patch.Empty() {
			patch.Message = "" // it was not kept, so the rest is no news
		}
		patch.WantEnded(p.EndedNote(v))
		p.noteLeftover(v, &patch)
		switch {
		case v.Object.UnkeepPending():
			// Only the Retention knows which policies have ended, so the object has to say that first.
			note := object.Patch{Object: v.Object, Purpose: object.PurposeUntag, Manager: object.TagManager}
			if len(v.Ended.Policies) > 0 {
				note.WantEnded(v.Ended)
			}
			early, late = AppendPatches(early, note), AppendPatches(late, patch)
		case !v.RemembersMark():
			early = AppendPatches(early, patch)
		default:
			cause := object.Patch{Object: v.Object, Purpose: object.PurposeUntag, Manager: object.TagManager}
			cause.WantKeptFor("")
			early, late = AppendPatches(early, cause), AppendPatches(late, patch)
		}
		late = AppendPatches(late, extra.Unkeep)
	}
	return early, late
}

// expire removes the marks that have run out. Beside the tag, the next pass reads that as it would a person's removal of them.
// A command leaves this to the controller, which makes an event of it.
func (p *planner) expire() (actions []Action) {
	for _, v := range p.Verdicts {
		if p.InController && v.Kept() && v.Object.Tagged() && len(v.Wiped) == 0 {
			actions = AppendPatches(actions, object.ExpirePatch(v.Object, v.Marks, p.Now))
		}
	}
	return actions
}

// noteLeftover adds to the untagging of an object that its tool has skipped. The note goes when an app lists the object again.
func (p *planner) noteLeftover(v *decide.Verdict, patch *object.Patch) {
	for _, sign := range p.tool.Objects[v.Ref].Signs {
		patch.Want(sign, "")
	}
	note := object.Annotation(object.LeftByKey)
	switch {
	case !p.LeftItsApp(v):
		patch.Want(note, "")
	case p.Forgotten(v):
		patch.Want(note, p.Key.String())
		patch.Message += " " + app.LeftoverNote
	}
}

// untagPatch removes all that tag wrote, and nothing that others have come to own.
func untagPatch(v *decide.Verdict) object.Patch {
	o := v.Object
	patch := object.Patch{Object: o, Purpose: object.PurposeUntag, Manager: object.TagManager, Message: fmt.Sprintf("%s is no longer kept.", v.Ref)}
	if !o.Tagged() && v.Remembered == nil {
		return patch
	}
	fields := append(o.FieldsOnlyByKeeper(),
		object.TagAnnotationField, object.TagLabelField, object.KeptForField, object.AlsoKeptForField, object.KeptInField, object.AppKeepField, object.FrozenField,
		object.TagNamespaceField, object.KeptBecauseField, object.LockedByField, object.KeptWithField, object.MarkCopyField)
	if v.Outcome == decide.Leave && o.Restored(object.PolicyField) {
		fields = append(fields, object.PolicyField)
	}
	chartKeeps := v.Entry != nil && v.Entry.Keep
	for _, f := range fields {
		if f != object.PolicyField || !chartKeeps {
			patch.Want(f, "")
		}
	}
	return patch
}

// UndoPatch is the write behind `keeper uninstall --restore`. It takes Keeper's tag off
// an object, and gives back a chart's keep that Keeper took away. Marks stay.
// entry is the object's in the newest revision of its app, or nil.
func UndoPatch(o *object.Object, entry *app.Entry) object.Patch {
	patch := untagPatch(&decide.Verdict{Ref: o.Ref, Object: o, Entry: entry, Outcome: decide.Leave})
	patch.Want(object.Annotation(object.ListedByKey), "")
	patch.Want(object.Annotation(object.LeftByKey), "")
	patch.WantEnded(object.Ended{})
	unlistUnfrozen(&patch)
	if entry != nil && entry.Keep && entry.KeepRemoved && !o.Has(object.PolicyField) {
		patch.Set(object.PolicyField, object.PolicyKeep)
	}
	return patch
}
