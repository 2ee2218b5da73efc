package core

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"keeper.dev/keeper/api/v1alpha1"
)

// causes lists the rules that keep an object: those that select it now, and those that did and have not lapsed.
func (s *Snapshot) causes(v *verdict) []v1alpha1.Cause {
	remembered := s.remembered(v)
	var causes []v1alpha1.Cause
	for _, rule := range s.selecting(v.object) {
		// A rule starts no keep on what a removed release has left behind.
		if !s.gone() && (v.listed || len(remembered) > 0) || hasSource(remembered, rule.Source) {
			causes = append(causes, v1alpha1.Cause{Reason: rule.Reason, Source: rule.Source, RetainFor: rule.retainFor})
		}
	}
	asked := slices.ContainsFunc(causes, func(c v1alpha1.Cause) bool { return c.Reason != ReasonProvisional })
	parentAsks := slices.ContainsFunc(causes, func(c v1alpha1.Cause) bool { return c.Reason == ReasonParent })
	for _, cause := range remembered {
		switch {
		case hasSource(causes, cause.Source), cause.Reason == reasonRecovered && asked:
			continue
		case cause.Reason == ReasonParent && parentAsks:
			continue // a former parent's wish would never lapse
		case cause.Reason == ReasonRelease && s.Retention != nil && len(s.Memory().Keep) == 0:
			continue // someone has said unkeep
		case cause.Reason == ReasonProvisional && s.wishesSeen():
			continue
		case s.outlasts(cause):
			cause.LapsingSince = nil
		case cause.LapsingSince == nil && s.stoppedAsking(cause):
			cause.LapsingSince = new(s.timestamp())
		}
		causes = append(causes, cause)
	}
	return slices.DeleteFunc(causes, func(cause v1alpha1.Cause) bool {
		end := s.endOf(v, cause)
		return !end.IsZero() && !s.Now.Before(end)
	})
}

// remembered lists the causes of the object's wish. Where the wish is lost, as
// when a backup restores the object before its Retention, the tag stands in.
func (s *Snapshot) remembered(v *verdict) []v1alpha1.Cause {
	switch source := v.object.keptFor(); {
	case source == keptForUnkeep:
		return nil
	case v.wish != nil:
		return slices.DeleteFunc(slices.Clone(v.wish.Causes), func(c v1alpha1.Cause) bool { return c.Reason == ReasonDependency })
	case source == "", source == KeptForDependents, source == keptForChart:
		return nil
	case source == provisionalSource:
		return []v1alpha1.Cause{{Reason: ReasonProvisional, Source: source}}
	case source == ReleaseSource(s.Key) && v.object.has(releaseKeepField):
		return []v1alpha1.Cause{{Reason: ReasonRelease, Source: source}}
	default:
		return []v1alpha1.Cause{{Reason: reasonRecovered, Source: OneLine(source)}}
	}
}

// selecting lists the rules that select an object of the release.
// None selects Keeper's own, or its uninstall could leave a guard with no controller to let removals finish.
func (s *Snapshot) selecting(o *Object) []Rule {
	if o.Labels[OwnLabel] == OwnName && o.Annotations[ReleaseNamespaceKey] == Namespace && s.Content().Lists(Canary) {
		return nil
	}
	var rules []Rule
	for _, rule := range s.Rules {
		if rule.CoversRelease(s.Key.Name) && s.reaches(rule, o.Ref) && s.Takes(rule, o) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (s *Snapshot) reaches(rule Rule, ref Ref) bool {
	if rule.Namespace != "" {
		return rule.Namespace == ref.Namespace
	}
	if rule.Namespaces == nil {
		return true
	}
	namespace := s.Sightings[s.NamespaceOf(ref)].Object
	return namespace != nil && rule.Namespaces.Matches(labels.Set(namespace.Labels))
}

// outlasts is true if the keep stays whether or not its source still asks. One Git commit often removes a policy and its release together.
func (s *Snapshot) outlasts(cause v1alpha1.Cause) bool {
	return s.gone() || s.uninstalling() || s.Parent.Leaving || cause.Reason == ReasonRelease && s.Retention == nil ||
		cause.Reason == ReasonParent && s.Parent.Name != "" && cause.Source != s.Parent.Name ||
		slices.ContainsFunc(s.Rules, func(rule Rule) bool { return rule.Source == cause.Source && rule.Incomplete })
}

// stoppedAsking is false if the source could not be read. A countdown then neither starts nor ends.
func (s *Snapshot) stoppedAsking(cause v1alpha1.Cause) bool {
	return !s.outlasts(cause) && s.Head().Content != nil && s.Parent.Unreadable == "" && s.RulesUnknown == "" &&
		(cause.Reason != ReasonParent || s.Parent.Name != "") && (cause.Reason != ReasonProvisional || s.Parent.Unseen == "")
}

// timestamp is the time as a Retention stores it, in whole seconds. It is rounded up, so that no keep ends early.
func (s *Snapshot) timestamp() metav1.Time {
	return metav1.NewTime(s.Now.Add(time.Second - 1).Truncate(time.Second))
}

func hasSource(causes []v1alpha1.Cause, source string) bool {
	return slices.ContainsFunc(causes, func(c v1alpha1.Cause) bool { return c.Source == source })
}
