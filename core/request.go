package core

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// errHook is returned for a hook other than a claim: Helm has to stay free to replace it.
var errHook = errors.New("it is a Helm hook, and of hooks only claims can be kept")

// MarkPatch is the write behind `keeper keep`. It is empty if the object says so already.
func MarkPatch(o *Object, reason string) (Patch, error) {
	patch := Patch{Object: o, Purpose: purposeMark, Manager: markManager, message: fmt.Sprintf("%s is marked.", o.Ref)}
	switch {
	case o.Deleting:
		return patch, errors.New("it is already being deleted")
	case o.isHook() && !o.isClaim():
		return patch, errHook
	}
	switch {
	case o.keepValue() != "true":
		patch.set(keepField, "true")
	case (Settings{}).inherited(o):
		// Its controller has copied the mark. Only an apply makes a value that is there already ours too.
		patch.Apply = true
		for _, f := range wishFields {
			if f == keepField || o.sharedByKeeper(f) {
				patch.set(f, o.get(f))
			}
		}
	}
	if reason != "" {
		patch.want(field{key: reasonKey}, reason)
	}
	return patch, nil
}

// Standing is what keeps an object besides the marks that people put on it.
type Standing struct {
	// Asking names a chart, a policy or a parent that still asks for the keep.
	Asking string
	// Remembered is true if one that no longer asks has not lapsed yet.
	Remembered bool
	// Left is true if no installed release lists it, so that no upgrade brings its chart's marks back.
	Left bool
	// Holders are the kept objects that depend on it.
	Holders []Ref
	// Deleter names what is retrying a deletion that only the keep holds up.
	Deleter string
}

// Standings describes each object that the release answers for. ended picks the causes that are known to have stopped asking.
func (s *Snapshot) Standings(ended func(v1alpha1.Cause) bool) map[Ref]Standing {
	all := map[Ref]Standing{}
	for _, v := range decide(s).verdicts {
		if v.member {
			all[v.ref] = s.standing(v, ended)
		}
	}
	return all
}

func (s *Snapshot) standing(v *verdict, ended func(v1alpha1.Cause) bool) Standing {
	o := v.object
	standing := Standing{
		Holders:    v.holders,
		Remembered: slices.ContainsFunc(v.causes, func(c v1alpha1.Cause) bool { return c.Reason != ReasonRelease || len(s.Memory().Keep) > 0 }),
		Left:       s.gone() || !v.listed && s.Head().Content != nil,
	}
	for _, mark := range v.marks {
		if o.byTool(markField(mark)) && !standing.Left {
			standing.Asking = "its chart renders " + mark.String()
		}
	}
	if v.reason == ReasonChartOwned || v.doc != nil && (v.doc.Spared || v.doc.Keep) && !s.gone() {
		standing.Asking = "its chart renders " + PolicyKey
	}
	if rules := s.selecting(o); len(rules) > 0 && v.listed && !s.gone() {
		standing.Asking = rules[0].Source + " selects it"
	}
	// What cannot be seen from here may well go on asking.
	if i := slices.IndexFunc(v.causes, func(c v1alpha1.Cause) bool { return c.LapsingSince == nil && !ended(c) }); i >= 0 && v.listed && !s.gone() && standing.Asking == "" {
		standing.Asking = v.causes[i].Source + " may still select it"
	}
	if v.outcome == keep && v.doc != nil && s.uninstalling() && s.Parent.Uninstall.Denial == DenialRetry {
		standing.Deleter = s.Parent.Tool
	} else if slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return s.deleted(o, owner) }) {
		standing.Deleter = "The garbage collector"
	}
	return standing
}

// UnmarkPatch is the write behind `keeper unkeep`. It removes the marks that people
// put on the object and, if it has left its release, its chart's. To overrule what else keeps it, it writes keeper.dev/keep: "false".
func (s Settings) UnmarkPatch(o *Object, left, overrule bool) Patch {
	patch := Patch{Object: o, Purpose: purposeUnmark, Manager: markManager, message: fmt.Sprintf("%s is unmarked.", o.Ref)}
	for _, m := range s.honoured() {
		if value := o.get(m.field()); m.match(value) != "" && counts(m, o, o.isTaggedForRelease()) && (left || !o.byTool(m.field())) {
			patch.want(m.field(), m.without(value))
		}
	}
	patch.want(field{key: reasonKey}, "")
	patch.want(field{key: ListedByKey}, "")
	if overrule && !o.Released() {
		patch.set(keepField, "false")
	}
	return patch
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

// ResetPatch removes a keeper.dev/keep: "false" that was written only to end a remembered keep.
func ResetPatch(o *Object) Patch {
	patch := Patch{Object: o, Purpose: purposeUnmark, Manager: markManager}
	if o.Released() {
		patch.remove(keepField)
	}
	return patch
}
