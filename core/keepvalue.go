package core

import (
	"slices"
	"strings"
)

// An object says yes or no to Keeper in up to three places. The first that is present decides.
var (
	overrideField  = field{key: OverrideKey}
	keepField      = field{key: KeepKey}
	keepLabelField = field{key: KeepKey, label: true}
	answerFields   = []field{overrideField, keepField, keepLabelField}
)

// NoWords lists the values of keeper.dev/keep that release an object. Every other value keeps it.
func NoWords() []string { return []string{"false", "no", "n", "off", "0"} }

// SaysNo reports whether a value of keeper.dev/keep clearly says no.
func SaysNo(value string) bool {
	return slices.Contains(NoWords(), lowerASCII(strings.TrimSpace(value)))
}

// answer finds the key that decides.
func (o *Object) answer() (field, bool) {
	if i := slices.IndexFunc(answerFields, o.has); i >= 0 {
		return answerFields[i], true
	}
	return field{}, false
}

// Released reports whether the object says no, as with keeper.dev/keep: "false".
func (o *Object) Released() bool { return o.keepValue() == "false" }

// keepValue is "true" or "false", however the object spells it, or empty if it says neither.
func (o *Object) keepValue() string {
	switch f, ok := o.answer(); {
	case !ok:
		return ""
	case SaysNo(o.get(f)):
		return "false"
	}
	return "true"
}

// say makes the object say yes or no. A chart or Git would put its own value of keeper.dev/keep
// back, or fail on the conflict, so against those the answer goes into keeper.dev/override.
func (p *Patch) say(keep bool) {
	o, into, value := p.Object, keepField, "false"
	if keep {
		value = "true"
	}
	contested := o.has(keepField) && SaysNo(o.get(keepField)) == keep &&
		o.writtenBy(keepField, func(w writer) bool { return !slices.Contains(HandManagers(), w.name) })
	if contested || o.has(overrideField) {
		into = overrideField
	}
	p.set(into, value)
}
