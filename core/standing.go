package core

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// Standing is what keeps an object besides the marks that people put on it.
type Standing struct {
	// Asking names a chart, a policy or a parent that still asks for the keep.
	Asking string
	// AskingHolds is true if that keep brings the object's dependencies along. A chart's Helm keep does so only on some kinds.
	AskingHolds bool
	// Remembered is true if a policy or a parent keeps it, and none that does is still asking.
	Remembered bool
	// Left is true if no installed release lists it, so that no upgrade brings its chart's marks back.
	Left bool
	// Holders are the kept objects that depend on it. HoldersUnknown is true if it stays kept for some that could not be listed.
	Holders        []Ref
	HoldersUnknown bool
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
		Holders: v.holders, HoldersUnknown: v.outcome == unknown && s.Sightings[v.ref].HoldersUnknown,
		Left: s.gone() || !v.listed && s.Head().Content != nil,
	}
	if standing.Asking = s.ruleAsking(v, ended); standing.Asking != "" {
		standing.AskingHolds = true
	} else if standing.Remembered = len(v.causes) > 0; !standing.Left {
		standing.Asking, standing.AskingHolds = s.chartAsking(v)
	}
	if v.outcome == keep && v.doc != nil && s.uninstalling() && s.Parent.Uninstall.Denial == DenialRetry {
		standing.Deleter = s.Parent.Tool
	} else if slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return s.deleted(o, owner) }) {
		standing.Deleter = "The garbage collector"
	}
	return standing
}

// ruleAsking names a policy or a parent that would keep the object again if it were forgotten.
func (s *Snapshot) ruleAsking(v *verdict, ended func(v1alpha1.Cause) bool) string {
	if !v.listed || s.gone() {
		return ""
	}
	if rules := s.selecting(v.object); len(rules) > 0 {
		return rules[0].Source + " selects it"
	}
	for _, cause := range v.causes {
		if cause.LapsingSince == nil && !ended(cause) && !s.knownToSkip(cause) {
			return cause.Source + " may still select it" // it cannot be seen from here
		}
	}
	return ""
}

// knownToSkip is true for a policy that was read whole, or is known to be gone, and so does not select the object unseen.
func (s *Snapshot) knownToSkip(cause v1alpha1.Cause) bool {
	return cause.Reason == ReasonPolicy && s.RulesUnknown == "" &&
		!slices.ContainsFunc(s.Rules, func(rule Rule) bool { return rule.Source == cause.Source && rule.Incomplete })
}

// chartAsking names a keep that the chart renders, and tells whether that brings dependencies along.
func (s *Snapshot) chartAsking(v *verdict) (asking string, holds bool) {
	if i := slices.IndexFunc(v.marks, func(mark Mark) bool { return v.object.byTool(markField(mark)) }); i >= 0 {
		return "its chart renders " + v.marks[i].String(), true
	}
	rendered := v.reason == ReasonChartOwned || v.doc != nil && (v.doc.Spared || v.doc.Keep)
	// A claim from a StatefulSet's template has no document. A keep that is a mark goes with the other marks.
	holds = s.Settings.chartHolds(v.object) && (rendered || !slices.ContainsFunc(v.marks, func(mark Mark) bool { return markField(mark) == policyField }))
	if rendered || holds {
		asking = "its chart renders " + PolicyKey
	}
	return asking, holds
}
