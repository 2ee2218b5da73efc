package object

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"keeper.dev/keeper/core/phrase"
)

// This file has the writes behind `keeper keep` and `keeper unkeep`.

// Marking is what a person gives with a keep.
type Marking struct {
	Reason string
	// Until is when the keep is to end, or zero for never.
	Until time.Time
}

// Outlasts reports whether the marking ends later than a keep that ends at that time, which is zero for never.
func (m Marking) Outlasts(until time.Time) bool {
	return !until.IsZero() && (m.Until.IsZero() || m.Until.After(until))
}

// MarkPatch marks the object. It is empty if a person has done so already, for as long or longer.
func MarkPatch(o *Object, marking Marking) (Patch, error) {
	patch := Patch{Object: o, Purpose: PurposeMark, Manager: MarkManager, Message: fmt.Sprintf("%s is marked.", o.Ref)}
	switch {
	case o.Deleting:
		return patch, errors.New("it is already being deleted")
	case o.IsHook() && !o.IsClaim():
		return patch, errors.New("it is a Helm hook, and of hooks only claims can be kept")
	}
	value := "true"
	if !marking.Until.IsZero() {
		value = pinValue(marking.Until)
	}
	switch answer, copied := o.Answer(), (Settings{}).marksAreCopied(o); {
	case !o.saysYes():
		patch.say(value)
	case copied && !marking.Until.IsZero(), !o.ByHand(answer) && !parsePin(o.Get(answer)).IsZero():
		patch.Set(OverrideField, value) // a program's pin is the program's to end
	case copied:
		// Its controller has copied the mark. Only an apply makes a value that is there already ours too.
		patch.Apply = true
		for _, f := range o.vocabulary().requestFields {
			if f == answer || o.sharedByKeeper(f) {
				patch.Set(f, o.Get(f))
			}
		}
	case answer != OverrideField && o.OnlyBySource(answer):
		patch.Set(OverrideField, value) // the chart or Git may change its mind
	case marking.Outlasts(o.PinnedUntil(answer)):
		patch.Set(answer, value)
	}
	if marking.Reason != "" {
		patch.Want(Annotation(ReasonKey), marking.Reason)
	}
	return patch, nil
}

// MarksUntil is when the mark that a MarkPatch writes, or leaves as it is, runs out. It is zero if it does not.
func (p Patch) MarksUntil() time.Time {
	for _, written := range []*string{p.Annotations[OverrideKey], p.Annotations[KeepKey], p.Labels[KeepKey]} {
		if written != nil {
			return parsePin(*written)
		}
	}
	return p.Object.PinnedUntil(p.Object.Answer())
}

// UnmarkPatch removes the marks that people put on the object and, if it has left its app,
// its chart's keep. To overrule what else keeps it, it makes the object say no.
func (s Settings) UnmarkPatch(o *Object, leftItsApp, overrule bool) Patch {
	patch := Patch{Object: o, Purpose: PurposeUnmark, Manager: MarkManager, Message: fmt.Sprintf("%s is unmarked.", o.Ref)}
	for _, m := range s.honoured(o) {
		if m.on(o) != "" && counts(m, o, o.TaggedForApp()) && (leftItsApp || !o.ByChart(m.Field())) {
			patch.Want(m.Field(), m.without(o.Get(m.Field())))
		}
	}
	if leftItsApp && s.ChartKeeps(o) {
		patch.Remove(PolicyField)
	}
	patch.Want(Annotation(ReasonKey), "")
	patch.Want(Annotation(ListedByKey), "")
	patch.Want(MarkCopyField, "")
	if overrule && !o.SaysNo() {
		patch.Say(false)
	}
	return patch
}

// OverruledBy names the key that says no once an UnmarkPatch has overruled.
func (p Patch) OverruledBy() string {
	if p.Annotations[OverrideKey] != nil || p.Object.Has(OverrideField) {
		return OverrideKey
	}
	return KeepKey
}

// ForgetPatch makes the next pass forget what only the Retention keeps the object for: a policy or a parent
// that has stopped asking, or a mark that was wiped. It changes only the tag, and exempts the object
// from nothing, so a command that is interrupted after it leaves no more than a keep behind.
func ForgetPatch(o *Object) Patch {
	patch := Patch{Object: o, Purpose: PurposeUnmark, Manager: TagManager}
	patch.Want(TagAnnotationField, TagValue(o.Ref))
	if !o.PassesLabelsOn() {
		patch.Want(TagLabelField, "true")
	}
	patch.WantKeptFor(keptForUnkeep)
	patch.Want(AppKeepField, "")
	return patch
}

// EndRequestPatch removes keeper.dev/keep-children from a parent.
func EndRequestPatch(parent *Object) Patch {
	patch := Patch{Object: parent, Purpose: PurposeUnmark, Manager: MarkManager}
	patch.Want(Annotation(ChildrenKey), "")
	patch.Want(Label(ChildrenKey), "")
	return patch
}

// Comeback is a mark or a request that a program has written, and will or may write again.
type Comeback struct {
	// Writer is the program's field manager.
	Key, Writer string
	// Certain is true for a program that is known to apply what Git or a chart says.
	Certain bool
}

// Comebacks lists what the patch takes away only until its writer next applies the object.
func (p Patch) Comebacks(leftItsApp bool) []Comeback {
	var all []Comeback
	for _, w := range p.Object.writers {
		oneOff := strings.HasPrefix(w.name, "kubectl-") && w.name != "kubectl-client-side-apply" || w.restoredBackup ||
			slices.Contains([]string{TagManager, MarkManager, KubernetesManager, "before-first-apply"}, w.name)
		if oneOff || w.installsCharts && leftItsApp {
			continue
		}
		for _, f := range w.fields {
			changes := p.Annotations
			if f.Label {
				changes = p.Labels
			}
			if _, changed := changes[f.Key]; changed && f.Key != ReasonKey {
				all = append(all, Comeback{Key: f.Key, Writer: phrase.OneLine(w.name), Certain: w.automatic})
			}
		}
	}
	return all
}
