package core

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
)

// Rule is a wish about many objects: a policy, a parent's keep-children, or the keep of a release.
type Rule struct {
	// Reason is the kind of wish, as a Retention shows it, and Source names what asked.
	Reason, Source string
	// Namespace, if set, is the only one that the rule reaches.
	Namespace string
	// Namespaces, if set, selects the Namespaces that it reaches.
	Namespaces labels.Selector
	// Incomplete is true if part of it was not understood. What it kept before then stays kept.
	Incomplete bool

	note         string
	retainFor    *metav1.Duration
	releases     []*regexp.Regexp
	keep, except []selector
}

// ReleaseSource is the Source of the rule that `keeper keep release/NAME` makes.
func ReleaseSource(key ReleaseKey) string { return "keeper keep release/" + key.Name }

type selector struct {
	kind   *schema.GroupKind
	name   *regexp.Regexp
	labels labels.Selector
}

// NewRule compiles a policy; resolve finds the kind that a person means.
// An entry that is not understood matches nothing, and gives an error.
func NewRule(spec v1alpha1.KeepPolicySpec, resolve func(string) (schema.GroupKind, error)) (Rule, []error) {
	var problems []error
	compile := func(entries []v1alpha1.ObjectSelector) (selectors []selector) {
		for _, entry := range entries {
			if s, err := newSelector(entry, resolve); err != nil {
				problems = append(problems, err)
			} else {
				selectors = append(selectors, s)
			}
		}
		return selectors
	}
	r := Rule{note: spec.Reason, retainFor: spec.RetainFor, keep: compile(spec.Keep), except: compile(spec.Except)}
	for _, pattern := range spec.Releases {
		r.releases = append(r.releases, glob(pattern))
	}
	r.Incomplete = len(problems) > 0
	return r, problems
}

func newSelector(entry v1alpha1.ObjectSelector, resolve func(string) (schema.GroupKind, error)) (s selector, err error) {
	if entry.Kind != "" {
		kind, err := resolve(entry.Kind)
		if err != nil {
			return s, err
		}
		s.kind = &kind
	}
	if entry.Name != "" {
		s.name = glob(entry.Name)
	}
	if entry.Selector != nil {
		if s.labels, err = metav1.LabelSelectorAsSelector(entry.Selector); err != nil {
			return s, fmt.Errorf("a selector is not valid: %w", err)
		}
	}
	return s, nil
}

// glob knows * and ? only, so that every pattern is valid.
func glob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(pattern), "?"))
	return regexp.MustCompile("(?i)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}

// CoversRelease reports whether the rule is about a release of that name.
func (r Rule) CoversRelease(name string) bool {
	return len(r.releases) == 0 || slices.ContainsFunc(r.releases, func(p *regexp.Regexp) bool { return p.MatchString(name) })
}

// Matches reports whether the rule selects an object, its namespace aside.
func (r Rule) Matches(ref Ref, objectLabels map[string]string) bool {
	matches := func(s selector) bool {
		return (s.kind == nil || *s.kind == ref.GroupKind()) && (s.name == nil || s.name.MatchString(ref.Name)) &&
			(s.labels == nil || s.labels.Matches(labels.Set(objectLabels)))
	}
	return slices.ContainsFunc(r.keep, matches) && !slices.ContainsFunc(r.except, matches)
}

// Everything reports whether an entry of the list matches every object.
func Everything(entries []v1alpha1.ObjectSelector) bool {
	return slices.Contains(entries, v1alpha1.ObjectSelector{})
}

// ParseSelectors reads a value such as that of keeper.dev/keep-children: "all", or
// kinds, each with an optional "/NAME". A label cannot hold a comma, so "_" parts them too.
func ParseSelectors(value string) []v1alpha1.ObjectSelector {
	var entries []v1alpha1.ObjectSelector
	for word := range strings.FieldsSeq(strings.NewReplacer(",", " ", "_", " ").Replace(value)) {
		kind, name, _ := strings.Cut(word, "/")
		switch lowerASCII(word) {
		case "all", "true":
			entries = append(entries, v1alpha1.ObjectSelector{})
		case "none", "false":
		default:
			entries = append(entries, v1alpha1.ObjectSelector{Kind: kind, Name: name})
		}
	}
	return entries
}
