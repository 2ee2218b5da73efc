package core

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
)

// errHook is returned for a hook other than a claim: Helm has to stay free to replace it.
var errHook = errors.New("it is a Helm hook, and of hooks only claims can be kept")

// MarkPatch is the write behind `keeper keep`. It is empty if a person has said so already.
func MarkPatch(o *Object, reason string) (Patch, error) {
	patch := Patch{Object: o, Purpose: purposeMark, Manager: markManager, message: fmt.Sprintf("%s is marked.", o.Ref)}
	switch {
	case o.Deleting:
		return patch, errors.New("it is already being deleted")
	case o.isHook() && !o.isClaim():
		return patch, errHook
	}
	switch answer, _ := o.answer(); {
	case o.keepValue() != "true":
		patch.say(true)
	case (Settings{}).inherited(o):
		// Its controller has copied the mark. Only an apply makes a value that is there already ours too.
		patch.Apply = true
		for _, f := range wishFields {
			if f == answer || o.sharedByKeeper(f) {
				patch.set(f, o.get(f))
			}
		}
	case answer != overrideField && o.writtenBy(answer, writer.automatic) && !o.byHand(answer):
		patch.set(overrideField, "true") // the chart or Git may change its mind
	}
	if reason != "" {
		patch.want(field{key: reasonKey}, reason)
	}
	return patch, nil
}

// UnmarkPatch is the write behind `keeper unkeep`. It removes the marks that people put on the object and,
// if it has left its release, its chart's keep. To overrule what else keeps it, it makes the object say no.
func (s Settings) UnmarkPatch(o *Object, left, overrule bool) Patch {
	patch := Patch{Object: o, Purpose: purposeUnmark, Manager: markManager, message: fmt.Sprintf("%s is unmarked.", o.Ref)}
	for _, m := range s.honoured() {
		if m.on(o) != "" && counts(m, o, o.isTaggedForRelease()) && (left || !o.byTool(m.field())) {
			patch.want(m.field(), m.without(o.get(m.field())))
		}
	}
	if left && s.chartKeeps(o) {
		patch.remove(policyField)
	}
	patch.want(field{key: reasonKey}, "")
	patch.want(field{key: ListedByKey}, "")
	if overrule && !o.Released() {
		patch.say(false)
	}
	return patch
}

// OverruledBy names the key that says no once an UnmarkPatch has overruled.
func (p Patch) OverruledBy() string {
	if p.Annotations[OverrideKey] != nil || p.Object.has(overrideField) {
		return OverrideKey
	}
	return KeepKey
}

// UnwishPatch removes keeper.dev/keep-children from a parent, if all of its release is to be freed.
func UnwishPatch(parent *Object, freed []v1alpha1.ObjectSelector) Patch {
	patch := Patch{Object: parent, Purpose: purposeUnmark, Manager: markManager}
	if Everything(freed) {
		patch.want(field{key: ChildrenKey}, "")
		patch.want(field{key: ChildrenKey, label: true}, "")
	}
	return patch
}

// Comeback is a mark or a wish that a program has written, and will or may write again.
type Comeback struct {
	// Writer is the program's field manager.
	Key, Writer string
	// Certain is true for a program that is known to apply what Git or a chart says.
	Certain bool
}

// Comebacks lists what the patch takes away only until its writer next applies the object.
// left is true if no release renders the object any more.
func (p Patch) Comebacks(left bool) []Comeback {
	var all []Comeback
	for _, w := range p.Object.writers {
		oneOff := strings.HasPrefix(w.name, "kubectl-") && w.name != "kubectl-client-side-apply"
		if oneOff || w.restorer || w.tool && left || slices.Contains([]string{TagManager, markManager, KubernetesManager, "before-first-apply"}, w.name) {
			continue
		}
		for _, f := range w.fields {
			changes := p.Annotations
			if f.label {
				changes = p.Labels
			}
			if _, changed := changes[f.key]; changed && f.key != reasonKey {
				all = append(all, Comeback{Key: f.key, Writer: OneLine(w.name), Certain: w.automatic()})
			}
		}
	}
	return all
}
