package object

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A pin is a mark with a time limit, as `keeper keep --for` writes it. The time stands in the mark's own
// value, so whoever writes another value has replaced the pin, and no time limit is left behind.

// PinPrefix begins the value of a pin. A time in RFC 3339 follows.
const PinPrefix = "until "

func pinValue(until time.Time) string { return PinPrefix + until.UTC().Format(time.RFC3339) }

// parsePin returns the zero time for any other value, which keeps with no limit.
func parsePin(value string) time.Time {
	stamp, isPin := strings.CutPrefix(lowerASCII(strings.TrimSpace(value)), PinPrefix)
	until, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(stamp)))
	if !isPin || err != nil {
		return time.Time{}
	}
	return until
}

// PinnedUntil is when the mark in that field runs out, or zero if it does not. Only a person's does,
// also after a restore. A chart, Git or an operator would put theirs back.
func (o *Object) PinnedUntil(f Field) time.Time {
	if !slices.Contains(answerFields, f) || !o.ByHand(f) && !o.Restored(f) {
		return time.Time{}
	}
	return parsePin(o.Get(f))
}

// PinnedOver reports whether a program has written a pin over one of these marks, as an operator does that copies its resource's annotations.
func (o *Object) PinnedOver(marks []Mark) bool {
	pin := parsePin(o.Get(KeepField))
	return !pin.IsZero() && !o.ByHand(KeepField) &&
		slices.ContainsFunc(marks, func(m Mark) bool { return FieldOf(m) == KeepField && m.Value != pinValue(pin) })
}

// HasLastingMark reports whether the object has a mark that does not run out.
func (s Settings) HasLastingMark(o *Object) bool {
	return slices.ContainsFunc(s.Marks(o), func(m Mark) bool { return o.PinnedUntil(FieldOf(m)).IsZero() })
}

// ExpirePatch removes those of the object's marks that have run out, and with the last one the note on why.
func ExpirePatch(o *Object, marks []Mark, now time.Time) Patch {
	patch := Patch{Object: o, Purpose: PurposeExpire, Manager: MarkManager}
	left := len(marks)
	for _, mark := range marks {
		if until := o.PinnedUntil(FieldOf(mark)); !until.IsZero() && !now.Before(until) {
			patch.Remove(FieldOf(mark))
			patch.Message = fmt.Sprintf("%s was marked %s. That time has come, so the mark is gone.", o.Ref, pinValue(until))
			left--
		}
	}
	if left == 0 && !patch.Empty() {
		patch.Want(Annotation(ReasonKey), "")
	}
	return patch
}
