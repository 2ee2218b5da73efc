package app

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"keeper.dev/keeper/core/object"
)

// Selecting lists the rules that select an object of the app.
// None selects Keeper's own, or its uninstall could leave a guard with no controller to let removals finish.
func (s *Snapshot) Selecting(o *object.Object) []Rule {
	if o.Labels[object.OwnLabel] == object.OwnName && o.Annotations[object.ReleaseNamespaceKey] == object.Namespace && s.Content().Lists(object.Canary) {
		return nil
	}
	var rules []Rule
	for _, rule := range s.Rules {
		if rule.CoversApp(s.Key.Name) && s.reaches(rule, o.Ref) && s.Takes(rule, o) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (s *Snapshot) reaches(rule Rule, ref object.Ref) bool {
	if rule.Namespace != "" {
		return rule.Namespace == ref.Namespace
	}
	if rule.Namespaces == nil {
		return true
	}
	namespace := s.Objects[s.NamespaceOf(ref)].Object
	return namespace != nil && rule.Namespaces.Matches(labels.Set(namespace.Labels))
}

// Takes reports whether a rule selects an object of the app, its namespace aside.
//
// A chart counts on its hooks and its expiring Jobs being deleted, and its next upgrade or test fails if one is kept.
// So a rule passes them over. A mark, which is about that very object, is another matter.
func (s *Snapshot) Takes(rule Rule, o *object.Object) bool {
	expires := o.Ref.Kind == "Job" && slices.ContainsFunc(s.Content().Entries, func(e Entry) bool { return e.Expires && e.Ref == o.Ref })
	return (!o.IsHook() || o.IsLastingHook()) && rule.MatchesRendered(o.Ref, o.Labels, expires)
}

// MatchesRendered is Matches for an object of a chart. If it expires, only an entry that names its kind selects it.
func (r Rule) MatchesRendered(ref object.Ref, labels map[string]string, expires bool) bool {
	if expires {
		r.keep = slices.DeleteFunc(slices.Clone(r.keep), func(entry selector) bool { return entry.kind == nil })
	}
	return r.Matches(ref, labels)
}

// ProvisionalSource is what a tag and a refusal give as the reason for a provisional keep.
const ProvisionalSource = "a provisional keep, as Keeper cannot see what its release asks for"

// ProvisionalRule keeps an app's claims. It is for as long as the parent's requests cannot be seen.
func ProvisionalRule() Rule {
	return Rule{Reason: ReasonProvisional, Source: ProvisionalSource, keep: []selector{{kind: &object.ClaimKind}}}
}
