package core

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// A tool takes a keep back only if it wrote the mark. This file finds the marks
// that something else has taken away, and puts them back.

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
		if tagLeft || i < 0 || m.on(o) != "" {
			continue
		}
		// Only a value of the table is ever written, whatever the Retention says.
		if value := m.match(wish.Marks[i].Value); value != "" {
			lost = append(lost, Mark{Key: m.Key, Value: value, Label: m.Label})
		}
	}
	return lost
}

// contradicted reports whether a chart or Git says no to an object that a person has marked.
// The person's word stands, although the tool's may have overwritten it.
func (s Settings) contradicted(v *verdict) bool {
	o := v.object
	answer, _ := o.answer()
	if answer == overrideField || o.forgetting() || !o.writtenBy(answer, writer.automatic) || o.byHand(answer) {
		return false
	}
	if slices.ContainsFunc(s.marks(o, v.listed), func(m Mark) bool { return o.byHand(markField(m)) }) {
		return true
	}
	// With the tag still there, an override that is missing was removed on purpose.
	return v.wish != nil && v.wish.ByHand && (!o.Tagged() || slices.ContainsFunc(v.wish.Marks, func(m Mark) bool { return markField(m) == answer }))
}

// aboutToBeContradicted is true if a person has overwritten a no that the chart renders, and that its next upgrade would put back.
func (v *verdict) aboutToBeContradicted() bool {
	return v.doc != nil && v.doc.SaysNo && v.object.byHand(keepField) && !v.object.has(overrideField)
}

// repair puts back the marks that were wiped, as the user's.
func repair(v *verdict) Patch {
	patch := Patch{Object: v.object, Purpose: purposeRepair, Manager: markManager,
		message: fmt.Sprintf("A replacement wiped the mark of %s. Keeper put it back.", v.ref)}
	if v.object.Released() || v.aboutToBeContradicted() {
		patch.message = fmt.Sprintf("%s was marked by hand, and its chart or Git says %s=false. It stays kept, by %s; only keeper unkeep ends that.", v.ref, KeepKey, OverrideKey)
	}
	for _, mark := range v.wiped {
		if v.object.has(markField(mark)) {
			patch.say(true) // the chart now has another value there, and Keeper does not fight over it
		} else {
			patch.set(markField(mark), mark.Value)
		}
	}
	return patch
}

// stranded is true for a kept object that a replacement has wiped of all that led to its release. Outside the
// namespace of the Retention, which may be forged, Keeper does not write on its word alone.
func (v *verdict) stranded() bool {
	if v.wish == nil || v.member || v.outcome != leave {
		return false
	}
	_, named := v.object.Release()
	return !named && !v.object.Released() && !v.carries
}

func (v *verdict) strandedNotice() Notice {
	return Noticef(Stalled, "KeepWiped",
		"%s is not kept: a replacement wiped its keep and Helm's annotations. To keep it run: %s. To let it go, give it %s=false.",
		v.ref, keeperCommand("keep", v.ref), KeepKey)
}

// keeperCommand is a command of Keeper's on one object, to be pasted into a shell.
func keeperCommand(verb string, ref Ref) string {
	words := []string{"keeper", verb, lowerASCII(ref.GroupKind().String()) + "/" + ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return Command(words...)
}
