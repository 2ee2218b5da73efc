package cascade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// unkept lists the keeps that are taken away from objects which stay.
func (w *Walk) unkept() (remarks []Remark) {
	add := func(ref object.Ref, message string) {
		if message != "" {
			remarks = append(remarks, Remark{Ref: ref, Message: message})
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(w.updated), object.CompareRefs) {
		if u := w.updated[ref]; !w.Going(ref) {
			next := u.next.Metadata(w.Tools.Vocabulary)
			add(ref, w.lostMark(u.live, next))
			add(ref, lostChildren(u.live, next))
			if ref.GroupKind() == object.VolumeKind && w.losesRetain(ref) {
				add(ref, "Its reclaim policy changes from Retain to Delete, so its disk would go with its claim.")
			}
		}
	}
	if w.guardGoes {
		add(object.GuardPolicy, "Keeper's guard goes, and without it the API server refuses no deletion.")
	}
	for _, ref := range w.alteredTrashPolicies() {
		if w.Find(ref).Object != nil {
			add(ref, "It changes or goes, so disks may wait in the trash for less time, or not at all.")
		}
	}
	return append(remarks, w.unkeptByPolicies()...)
}

// lostMark says how an object's next manifest ends its keep. It is empty if it does not.
func (w *Walk) lostMark(live, next *object.Object) string {
	var all object.Settings
	asked, enforced := all.Asked(live), w.guard.Covers(live)
	byPerson := func(m object.Mark) bool { return !live.OnlyBySource(object.FieldOf(m)) }
	if enforced && (live.LockedBy() != "" || slices.ContainsFunc(w.guard.Settings.Marks(live), byPerson)) {
		return ""
	}
	if next.SaysNo() && (len(asked) > 0 || w.guard.Keeps(live)) {
		return fmt.Sprintf("Its next manifest says %s: false, which ends its keep.", next.Answer().Key)
	}
	if enforced && len(w.guard.Settings.Marks(next)) > 0 {
		return ""
	}
	var remaining []string
	for _, m := range all.Written(next) {
		for value := range strings.SplitSeq(m.Value, ",") {
			remaining = append(remaining, m.Key+"="+value)
		}
	}
	for _, m := range slices.DeleteFunc(asked, byPerson) {
		for value := range strings.SplitSeq(m.Value, ",") {
			if marker := m.Key + "=" + value; !slices.Contains(remaining, marker) && !w.staysUnderPolicy(live) {
				return "Its next manifest no longer has " + marker + "."
			}
		}
	}
	return ""
}

// lostChildren says which entries of a parent's keeper.dev/keep-children its next manifest lacks.
func lostChildren(live, next *object.Object) string {
	if !live.OnlyBySource(object.Annotation(object.ChildrenKey)) && !live.OnlyBySource(object.Label(object.ChildrenKey)) {
		return ""
	}
	before, after := live.Request(object.ChildrenKey), app.ParseSelectors(next.Request(object.ChildrenKey))
	isGone := func(entry v1alpha1.ObjectSelector) bool { return !slices.Contains(after, entry) }
	if app.Everything(after) || !slices.ContainsFunc(app.ParseSelectors(before), isGone) {
		return ""
	}
	return fmt.Sprintf("Its next manifest no longer asks for all of %s=%s. %s", object.ChildrenKey, phrase.OneLine(before), keepsGoStale)
}

const keepsGoStale = "New objects will not be kept. By default, the claims and volumes that are kept now stay kept, and other keeps end after a day."

var trashPolicyKind = v1alpha1.GroupVersion.WithKind("TrashPolicy").GroupKind()

// alteredTrashPolicies lists those that come, go or change.
func (w *Walk) alteredTrashPolicies() (refs []object.Ref) {
	for ref := range w.nodes {
		if ref.GroupKind() == trashPolicyKind && w.Going(ref) && len(w.applied[ref]) == 0 {
			refs = append(refs, ref)
		}
	}
	for ref, manifests := range w.applied {
		if ref.GroupKind() == trashPolicyKind && !Same(manifests[0].Body["spec"], w.whole(ref, false)["spec"]) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, object.CompareRefs)
	return refs
}
