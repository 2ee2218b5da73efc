package object

import (
	"slices"
	"strconv"
	"strings"
)

// An object says yes or no to Keeper in up to three places. The first that is present is its answer.
var (
	OverrideField = Annotation(OverrideKey)
	KeepField     = Annotation(KeepKey)
	answerFields  = []Field{OverrideField, KeepField, Label(KeepKey)}
)

// NoWords lists the values of keeper.dev/keep that let an object go. Every other value keeps it.
func NoWords() []string { return []string{"false", "no", "n", "off", "0"} }

// SaysNo reports whether a value of keeper.dev/keep clearly says no.
func SaysNo(value string) bool {
	return slices.Contains(NoWords(), lowerASCII(strings.TrimSpace(value)))
}

// Answer finds the field that has the object's answer. It is zero if there is none.
func (o *Object) Answer() Field {
	if i := slices.IndexFunc(answerFields, o.Has); i >= 0 {
		return answerFields[i]
	}
	return Field{}
}

// SaysNo reports whether the object's answer is no, as with keeper.dev/keep: "false".
func (o *Object) SaysNo() bool { return SaysNo(o.Get(o.Answer())) }

// CopiedNo reports whether the object says no only by the word of the program that gave it its owner. Operators copy
// their resource's annotations and labels over those of its children, so such a no may not be meant for this object.
func (o *Object) CopiedNo() bool {
	operator := func(w writer) bool {
		return w.setOwners && !strings.HasPrefix(w.name, "kubectl") && !strings.HasPrefix(w.name, TagManager)
	}
	return o.SaysNo() && o.writtenBy(o.Answer(), operator) && !o.writtenBy(o.Answer(), func(w writer) bool { return !operator(w) })
}

// freed reports whether the object's no ends its keep at once. Against a lock it never does.
// Whether a copied no does depends on who asked for the keep, so the tag holds until Keeper has looked.
func (o *Object) freed() bool {
	return o.SaysNo() && o.LockedBy() == "" && (!o.Tagged() || !o.CopiedNo())
}

func (o *Object) saysYes() bool { return o.Answer() != Field{} && !o.SaysNo() }

// Say makes the object say yes or no. A chart or Git would put its own value of keeper.dev/keep
// back, or fail on the conflict, so against those the answer goes into keeper.dev/override.
func (p *Patch) Say(keep bool) { p.say(strconv.FormatBool(keep)) }

func (p *Patch) say(value string) {
	o, into, keep := p.Object, KeepField, !SaysNo(value)
	saysTheOpposite := o.Has(KeepField) && SaysNo(o.Get(KeepField)) == keep
	byAProgram := o.writtenBy(KeepField, func(w writer) bool { return !w.byHand() })
	if saysTheOpposite && byAProgram || o.Has(OverrideField) {
		into = OverrideField
	}
	p.Set(into, value)
}
