package decide

import (
	"slices"

	"keeper.dev/keeper/core/object"
)

// The rule: a mark keeps its object until a person, or the tool that wrote it, takes it back.
// So a mark that a forced replacement has wiped, or that a chart has overwritten, still counts and is put back.

var override = object.Mark{Key: object.OverrideKey, Value: "true"}

// marks lists the object's marks, with those that are to be put back.
func (d *Decision) marks(v *Verdict) []object.Mark {
	o := v.Object
	if v.Entry != nil && o.Controlled() {
		o = o.AsListed()
	}
	marks := append(d.Settings.MarksInApp(o, v.Listed || o.TaggedForApp()), v.Wiped...)
	// After a restore, the Helm keep in Keeper's tag looks like a user's. The Retention knows whether it was.
	if v.Remembered != nil && o.Restored(object.PolicyField) && !slices.ContainsFunc(v.Remembered.Marks, isHelmKeep) {
		return slices.DeleteFunc(marks, isHelmKeep)
	}
	return marks
}

func isHelmKeep(m object.Mark) bool { return object.FieldOf(m) == object.PolicyField }

// wipedMarks lists the marks that have to be put back on one of the app's own objects.
func (d *Decision) wipedMarks(v *Verdict) (wiped []object.Mark) {
	if v.Object.SaysNo() {
		return []object.Mark{override} // see sourceOverruledAPerson
	}
	if v.Remembered != nil {
		wiped = d.Settings.WipedMarks(v.Object, v.Remembered.Marks)
	}
	if len(wiped) == 0 {
		wiped = d.Settings.UndoneMarks(v.Object)
	}
	// The program will remove its pin again, and the person's mark would go with it.
	pinnedOver := v.Remembered != nil && v.Remembered.ByHand && v.Object.PinnedOver(v.Remembered.Marks) && !v.Object.Has(object.OverrideField)
	if v.SourceWillSayNo() || pinnedOver {
		wiped = append(wiped, override)
	}
	return wiped
}

// sourceOverruledAPerson reports whether the object says no only because its chart, Git or its controller does, although a person
// has marked it. The person's word stands, even if the tool has overwritten it.
func (d *Decision) sourceOverruledAPerson(v *Verdict) bool {
	o := v.Object
	answer := o.Answer()
	bySource := answer != object.OverrideField && o.OnlyBySource(answer) || o.CopiedNo() && !o.ByChart(answer)
	if o.UnkeepPending() || !bySource {
		return false
	}
	if slices.ContainsFunc(d.Settings.MarksInApp(o, v.Listed), func(m object.Mark) bool { return o.ByHand(object.FieldOf(m)) }) {
		return true
	}
	if len(d.Settings.UndoneMarks(o)) > 0 {
		return true
	}
	if v.Remembered == nil || !v.Remembered.ByHand {
		return false
	}
	// If the tag is still there, a mark that nothing has overwritten has not been wiped, but removed on purpose.
	return !o.Tagged() || slices.ContainsFunc(v.Remembered.Marks, func(m object.Mark) bool { return object.SaysNo(o.Get(object.FieldOf(m))) })
}

// SourceWillSayNo is true if a person has overwritten a no that the chart renders, and that its next upgrade would put back.
func (v *Verdict) SourceWillSayNo() bool {
	return v.Entry != nil && v.Entry.SaysNo && v.Object.ByHand(object.KeepField) && !v.Object.Has(object.OverrideField)
}

// wipedInTakeover lists the marks that went when another app took the object over by force. Only the old
// Retention still has them. We trust it within its own namespace: whoever can write it could also mark the object.
func (d *Decision) wipedInTakeover(v *Verdict) []object.Mark {
	o := v.Object
	if _, taken := o.App(); !taken || v.Remembered == nil || o.Tagged() || o.SaysNo() || o.Ref.Namespace != d.Key.Namespace {
		return nil
	}
	return d.Settings.WipedMarks(o, v.Remembered.Marks)
}

// Stranded is true for a kept object that a replacement has wiped of its keep and of its app's name. It is outside
// the namespace of the Retention, which may be forged, so Keeper does not write to it on the Retention's word alone.
func (v *Verdict) Stranded() bool {
	if v.Remembered == nil || v.Own || v.Outcome != Leave {
		return false
	}
	_, namesAnApp := v.Object.App()
	return !namesAnApp && !v.Object.SaysNo() && !v.keptByAnother
}
