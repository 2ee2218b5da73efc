package app

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"keeper.dev/keeper/core/object"
)

// A rule selects an object in two ways. A policy selects it by its metadata alone, whoever applied it, and the API server
// can do the same. And any rule selects what it matches among an app's objects, for which it takes a look at the app.

// Selects is the first way. namespace is the object's Namespace, or nil if it has none or that is not known.
// internal/guard says the same in CEL.
func (r Rule) Selects(o, namespace *object.Object) bool {
	if o.Ref.GroupKind() == object.NamespaceKind {
		namespace = o
	}
	release := o.Annotations[object.ReleaseNameKey]
	// Metadata does not show whether a Job expires.
	onlyIfKindIsNamed := release == "" || o.Ref.GroupKind() == object.JobKind
	return r.Reason == ReasonPolicy && r.reaches(o.Ref, namespace) &&
		(len(r.Releases) == 0 || release != "" && r.namesRelease(release)) &&
		r.MatchesRendered(o.Ref, o.Labels, onlyIfKindIsNamed) && o.MeantToLast()
}

// Guards reports whether the API server refuses to delete the object, once it enforces the rule.
func (r Rule) Guards(s object.Settings, o, namespace *object.Object) bool {
	return r.Selects(o, namespace) && s.Covers(o) && !o.Deleting && (namespace == nil || !namespace.Deleting) &&
		(r.Locked || !o.SaysNo()) && (!r.CanEnd() || !slices.Contains(o.Ended().Policies, r.Source))
}

// CanEnd is false for a rule whose keeps neither an unkeep nor a countdown can end.
func (r Rule) CanEnd() bool { return !r.Locked || r.RetainFor != nil }

func (r Rule) reaches(ref object.Ref, namespace *object.Object) bool {
	if r.Namespace != "" {
		return r.Namespace == ref.Namespace
	}
	return r.Namespaces == nil || namespace != nil && r.Namespaces.Matches(labels.Set(namespace.Labels))
}

// SelectsAlone is Rule.Selects for an object of the snapshot.
func (s *Snapshot) SelectsAlone(rule Rule, o *object.Object) bool {
	var namespace *object.Object
	if o.Ref.Namespace != "" {
		namespace = s.Objects[s.NamespaceOf(o.Ref)].Object
	}
	return rule.Selects(o, namespace)
}

// Selecting lists the rules that select an object of the app, in either way.
// None selects Keeper's own, or its uninstall could leave a guard with no controller to let removals finish.
func (s *Snapshot) Selecting(o *object.Object) []Rule {
	if o.Labels[object.OwnLabel] == object.OwnName && o.Annotations[object.ReleaseNamespaceKey] == object.Namespace && s.Content().Lists(object.Canary) {
		return nil
	}
	var rules []Rule
	for _, rule := range s.Rules {
		if s.SelectsAlone(rule, o) || s.Reaches(rule, o.Ref) && s.Takes(rule, o) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Reaches reports whether a rule is about the app, and about the place of one of its objects.
func (s *Snapshot) Reaches(rule Rule, ref object.Ref) bool {
	return !s.Unmanaged() && rule.reaches(ref, s.Objects[s.NamespaceOf(ref)].Object) && rule.CoversApp(s.Key)
}

// Takes reports whether a rule selects an object of the app, its namespace aside.
//
// A chart counts on its hooks and its expiring Jobs being deleted, and its next upgrade or test fails if one is kept.
// So a rule passes them over. A mark, which is about that very object, is another matter.
func (s *Snapshot) Takes(rule Rule, o *object.Object) bool {
	expires := o.Ref.Kind == "Job" && slices.ContainsFunc(s.Content().Entries, func(e Entry) bool { return e.Expires && e.Ref == o.Ref })
	return (!o.IsHook() || o.IsLastingHook()) && !o.IsTemporaryClaim() && rule.MatchesRendered(o.Ref, o.Labels, expires)
}

// MatchesRendered is Matches for an object that only an entry which names its kind may select, such as a Job that expires.
func (r Rule) MatchesRendered(ref object.Ref, labels map[string]string, onlyIfKindIsNamed bool) bool {
	keeps := func(s Selector) bool { return (s.Kind != nil || !onlyIfKindIsNamed) && s.matches(ref, labels) }
	return slices.ContainsFunc(r.Keep, keeps) && !r.Excepts(ref, labels)
}

// ProvisionalSource is what a tag and a refusal give as the reason for a provisional keep.
const ProvisionalSource = "a provisional keep, as Keeper cannot see what its release asks for"

// ProvisionalRule keeps an app's claims. It is for as long as the parent's requests cannot be seen.
func ProvisionalRule() Rule {
	return Rule{Reason: ReasonProvisional, Source: ProvisionalSource, Keep: []Selector{{Kind: &object.ClaimKind}}}
}
