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

	// Locked is true if no object that it selects can say no.
	Locked bool

	// Releases, if there are any, match the names of the Helm releases that it is about, and ExceptReleases those of them that it leaves out.
	Releases, ExceptReleases []*regexp.Regexp
	Keep, Except             []Selector
}

// KeepCommand begins each KeepSource.
const KeepCommand = "keeper keep "

// KeepSource is the Source of the rule that `keeper keep release/NAME` makes.
func KeepSource(key object.AppKey) string {
	kind, name := key.Split()
	return KeepCommand + kind + "/" + name
}

// Selector matches the objects that pass each of its fields that is set.
type Selector struct {
	Kind   *schema.GroupKind
	Name   *regexp.Regexp
	Labels labels.Selector
}

func (s Selector) matches(ref object.Ref, objectLabels map[string]string) bool {
	return (s.Kind == nil || *s.Kind == ref.GroupKind()) && (s.Name == nil || s.Name.MatchString(ref.Name)) &&
		(s.Labels == nil || s.Labels.Matches(labels.Set(objectLabels)))
}

// NewRule compiles a policy; resolve finds the kind that a person means. A part that is not understood
// gives an error and has no effect: such an entry matches nothing, and such a time limit ends no keep.
func NewRule(spec v1alpha1.KeepPolicySpec, resolve func(string) (schema.GroupKind, error)) (Rule, []error) {
	var problems []error
	compile := func(entries []v1alpha1.ObjectSelector) (selectors []Selector) {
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
	r := Rule{Note: spec.Reason, Keep: compile(spec.Keep), Except: compile(except)}
	if spec.RetainFor != "" {
		if limit, err := v1alpha1.ParseDuration(string(spec.RetainFor)); err != nil {
			problems = append(problems, fmt.Errorf("retainFor: %w", err))
		} else {
			r.RetainFor = &metav1.Duration{Duration: limit}
		}
	}
	for _, pattern := range spec.Releases {
		if pattern, negated := strings.CutPrefix(strings.TrimSpace(pattern), "!"); negated {
			r.ExceptReleases = append(r.ExceptReleases, Glob(pattern))
		} else {
			r.Releases = append(r.Releases, Glob(pattern))
		}
	}
	if len(r.Releases) == 0 && len(r.ExceptReleases) > 0 {
		r.Releases = append(r.Releases, Glob("*"))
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

func newSelector(entry v1alpha1.ObjectSelector, resolve func(string) (schema.GroupKind, error)) (s Selector, err error) {
	if !anyKind(entry.Kind) {
		kind, err := resolve(entry.Kind)
		if err != nil {
			return s, err
		}
		s.Kind = &kind
	}
	if entry.Name != "" {
		s.Name = Glob(entry.Name)
	}
	if entry.Selector != nil {
		if s.Labels, err = metav1.LabelSelectorAsSelector(entry.Selector); err != nil {
			return s, fmt.Errorf("a selector is not valid: %w", err)
		}
	}
	return s, nil
}

// Glob compiles a name with wildcards. It knows * and ? only, so that every pattern is valid.
func Glob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(pattern), "?"))
	return regexp.MustCompile("(?i)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}

// CoversApp reports whether the rule is about an app.
func (r Rule) CoversApp(key object.AppKey) bool {
	kind, name := key.Split()
	return len(r.Releases) == 0 || kind == object.ReleaseKind && name != object.Unmanaged && r.namesRelease(name)
}

func (r Rule) namesRelease(name string) bool {
	matches := func(p *regexp.Regexp) bool { return p.MatchString(name) }
	return slices.ContainsFunc(r.Releases, matches) && !slices.ContainsFunc(r.ExceptReleases, matches)
}

// Matches reports whether the rule selects an object, its namespace aside.
func (r Rule) Matches(ref object.Ref, objectLabels map[string]string) bool {
	return r.MatchesRendered(ref, objectLabels, false)
}

// Excepts reports whether an entry of Except matches the object.
func (r Rule) Excepts(ref object.Ref, objectLabels map[string]string) bool {
	return slices.ContainsFunc(r.Except, func(s Selector) bool { return s.matches(ref, objectLabels) })
}

// MayKeep reports whether the rule could select an object of the kind.
func (r Rule) MayKeep(gk schema.GroupKind) bool {
	return slices.ContainsFunc(r.Keep, func(s Selector) bool { return s.Kind == nil || *s.Kind == gk })
}

// Kinds lists the kinds that the entries of Keep name. anyKind is true if one of them names none.
func (r Rule) Kinds() (named []schema.GroupKind, anyKind bool) {
	for _, s := range r.Keep {
		if s.Kind == nil {
			anyKind = true
		} else if !slices.Contains(named, *s.Kind) {
			named = append(named, *s.Kind)
		}
	}
	return named, anyKind
}

// KeepsEverything reports whether an entry of Keep matches every object.
func (r Rule) KeepsEverything() bool {
	return slices.ContainsFunc(r.Keep, func(s Selector) bool {
		return s.Kind == nil && (s.Name == nil || s.Name.String() == anyName) && (s.Labels == nil || s.Labels.Empty())
	})
}

var anyName = Glob("*").String()

// Everything reports whether an entry of the list matches every object.
func Everything(entries []v1alpha1.ObjectSelector) bool {
	return slices.ContainsFunc(entries, matchesEverything)
}

// ParseSelectors reads a value such as that of keeper.dev/keep-children: "all", a yes or a no, or
// kinds, each with an optional "/NAME". A label cannot hold a comma, so "_" parts them too.
func ParseSelectors(value string) []v1alpha1.ObjectSelector {
	var entries []v1alpha1.ObjectSelector
	for word := range strings.FieldsSeq(strings.NewReplacer(",", " ", "_", " ").Replace(value)) {
		kind, name, _ := strings.Cut(word, "/")
		switch lower := strings.ToLower(word); {
		case slices.Contains([]string{"all", "true", "yes", "y", "on", "1"}, lower):
			entries = append(entries, v1alpha1.ObjectSelector{})
		case lower == "none" || object.SaysNo(word):
		default:
			entries = append(entries, v1alpha1.ObjectSelector{Kind: kind, Name: name})
		}
	}
	return entries
}
