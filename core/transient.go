package core

import (
	"slices"
	"strings"
)

// A chart counts on some of its objects being deleted, and its next upgrade or test fails if one is kept.
// So a rule passes them over. A mark, which is about that very object, is another matter.

// Takes reports whether a rule selects an object of the release, its namespace aside.
func (s *Snapshot) Takes(rule Rule, o *Object) bool {
	return (!o.isHook() || o.IsLastingHook()) && rule.MatchesRendered(o.Ref, o.Labels, s.expires(o.Ref))
}

// MatchesRendered is Matches for an object of a manifest. If it expires, only an entry that names its kind selects it.
func (r Rule) MatchesRendered(ref Ref, labels map[string]string, expires bool) bool {
	if expires {
		r.keep = slices.DeleteFunc(slices.Clone(r.keep), func(entry selector) bool { return entry.kind == nil })
	}
	return r.Matches(ref, labels)
}

// IsLastingHook is true for a hook that is a claim and may hold data.
func (o *Object) IsLastingHook() bool { return o.isHook() && o.isClaim() && !o.scratch() }

// expires is true for a Job with a time to live. An upgrade cannot change its pods while it exists.
func (s *Snapshot) expires(ref Ref) bool {
	return ref.Kind == "Job" && slices.ContainsFunc(s.Content().Documents, func(doc Document) bool { return doc.Expires && doc.Ref == ref })
}

// scratch is true for a hook that holds nothing lasting: Helm deletes it once it has served, or makes it only for tests.
func (o *Object) scratch() bool {
	return slices.Contains(o.hookWords(HookDeleteKey), "hook-succeeded") ||
		!slices.ContainsFunc(o.hookWords(HookKey), func(event string) bool { return event != "test" && event != "test-success" })
}

// hookWords reads an annotation of a hook as Helm does.
func (o *Object) hookWords(key string) []string {
	words := strings.Split(lowerASCII(o.Annotations[key]), ",")
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return words
}
