package app

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// Rule asks to keep many objects at once: a policy, a parent's keep-children, or the keep of a whole app.
type Rule struct {
	// Reason is the kind of rule, as a Retention shows it, and Source names what asked.
	Reason, Source string
	// Namespace, if set, is the only one that the rule reaches.
	Namespace string
	// Namespaces, if set, selects the Namespaces that it reaches.
	Namespaces labels.Selector
	// Incomplete is true if part of it was not understood. What it kept before then stays kept.
	Incomplete bool
	// Note is the user's reason for the keep.
	Note string
	// RetainFor, if set, is how long the keep outlasts the app.
	RetainFor *metav1.Duration

	releases     []*regexp.Regexp
	keep, except []selector
}

// KeepSource is the Source of the rule that `keeper keep release/NAME` makes.
func KeepSource(key object.AppKey) string {
	kind, name := key.Split()
	return "keeper keep " + kind + "/" + name
}

type selector struct {
	kind   *schema.GroupKind
	name   *regexp.Regexp
	labels labels.Selector
}

// NewRule compiles a policy; resolve finds the kind that a person means. A part that is not understood
// gives an error and has no effect: such an entry matches nothing, and such a time limit ends no keep.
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
	except := slices.DeleteFunc(slices.Clone(spec.Except), looksPruned)
	if len(except) < len(spec.Except) {
		problems = append(problems, errors.New("an entry of except is empty or has an empty selector; labels go under selector.matchLabels"))
	}
	r := Rule{Note: spec.Reason, keep: compile(spec.Keep), except: compile(except)}
	if spec.RetainFor != "" {
		if limit, err := v1alpha1.ParseDuration(string(spec.RetainFor)); err != nil {
			problems = append(problems, fmt.Errorf("retainFor: %w", err))
		} else {
			r.RetainFor = &metav1.Duration{Duration: limit}
		}
	}
	for _, pattern := range spec.Releases {
		r.releases = append(r.releases, glob(pattern))
	}
	r.Incomplete = len(problems) > 0
	return r, problems
}

// looksPruned is true for what is left of an entry whose fields were misplaced. Helm 3 does not ask the API
// server to refuse unknown fields, so selector: {tier: cache} is stored as selector: {}, which matches everything.
func looksPruned(entry v1alpha1.ObjectSelector) bool {
	return matchesEverything(entry) || entry.Selector != nil && isEmpty(entry.Selector)
}

func matchesEverything(entry v1alpha1.ObjectSelector) bool {
	return anyKind(entry.Kind) && entry.Name == "" && isEmpty(entry.Selector)
}

func anyKind(typed string) bool {
	return typed == "" || strings.ToLower(strings.TrimSpace(typed)) == "all"
}

func isEmpty(s *metav1.LabelSelector) bool {
	return s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0
}

func newSelector(entry v1alpha1.ObjectSelector, resolve func(string) (schema.GroupKind, error)) (s selector, err error) {
	if !anyKind(entry.Kind) {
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

// CoversApp reports whether the rule is about an app of that name.
func (r Rule) CoversApp(name string) bool {
	return len(r.releases) == 0 || slices.ContainsFunc(r.releases, func(p *regexp.Regexp) bool { return p.MatchString(name) })
}

// Matches reports whether the rule selects an object, its namespace aside.
func (r Rule) Matches(ref object.Ref, objectLabels map[string]string) bool {
	matches := func(s selector) bool {
		return (s.kind == nil || *s.kind == ref.GroupKind()) && (s.name == nil || s.name.MatchString(ref.Name)) &&
			(s.labels == nil || s.labels.Matches(labels.Set(objectLabels)))
	}
	return slices.ContainsFunc(r.keep, matches) && !slices.ContainsFunc(r.except, matches)
}

// MayKeep reports whether the rule could select an object of the kind.
func (r Rule) MayKeep(gk schema.GroupKind) bool {
	return slices.ContainsFunc(r.keep, func(s selector) bool { return s.kind == nil || *s.kind == gk })
}

// Everything reports whether an entry of the list matches every object.
func Everything(entries []v1alpha1.ObjectSelector) bool {
	return slices.ContainsFunc(entries, matchesEverything)
}

// ParseSelectors reads a value such as that of keeper.dev/keep-children: "all", or
// kinds, each with an optional "/NAME". A label cannot hold a comma, so "_" parts them too.
func ParseSelectors(value string) []v1alpha1.ObjectSelector {
	var entries []v1alpha1.ObjectSelector
	for word := range strings.FieldsSeq(strings.NewReplacer(",", " ", "_", " ").Replace(value)) {
		kind, name, _ := strings.Cut(word, "/")
		switch strings.ToLower(word) {
		case "all", "true":
			entries = append(entries, v1alpha1.ObjectSelector{})
		case "none", "false":
		default:
			entries = append(entries, v1alpha1.ObjectSelector{Kind: kind, Name: name})
		}
	}
	return entries
}
