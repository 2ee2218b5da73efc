package guard

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/kinds"
)

// Rule is one revision of a policy, as an admission policy has it. That also stores it as data,
// since the rule has to outlast its policy until Keeper has tagged what it guards.
type Rule struct {
	app.Rule
	// ID is that data, in JSON. Two rules are the same if their IDs are.
	ID string

	resources []schema.GroupResource
	cel       string
}

// Size is the number of bytes that the rule adds to an admission policy, as data or as CEL.
func (r *Rule) Size() int { return max(len(r.ID), len(r.cel)) }

type storedRule struct {
	Source         string           `json:"source"`
	Namespace      string           `json:"namespace,omitempty"`
	Namespaces     []requirement    `json:"namespaces,omitempty"`
	Releases       []string         `json:"releases,omitempty"`
	ExceptReleases []string         `json:"exceptReleases,omitempty"`
	Keep           []storedSelector `json:"keep"`
	Except         []storedSelector `json:"except,omitempty"`
	Locked         bool             `json:"locked,omitempty"`
	RetainFor      *metav1.Duration `json:"retainFor,omitempty"`
	Note           string           `json:"note,omitempty"`
	Resources      []string         `json:"resources,omitempty"`
}

type storedSelector struct {
	Kind string `json:"kind,omitempty"`
	// Name is a regular expression, as are a rule's Releases.
	Name   string        `json:"name,omitempty"`
	Labels []requirement `json:"labels,omitempty"`
}

type requirement struct {
	Key      string             `json:"key"`
	Operator selection.Operator `json:"op"`
	Values   []string           `json:"values,omitempty"`
}

// NewRule returns nil for a policy that can select nothing.
func NewRule(rule app.Rule, table *kinds.Table) *Rule {
	if len(rule.Keep) == 0 || rule.Namespaces != nil && labels.MatchesNothing(rule.Namespaces) {
		return nil
	}
	stored := storedRule{
		Source: rule.Source, Namespace: rule.Namespace, Namespaces: requirements(rule.Namespaces),
		Keep: storeSelectors(rule.Keep), Except: storeSelectors(rule.Except), Locked: rule.Locked, RetainFor: rule.RetainFor, Note: phrase.OneLine(rule.Note),
	}
	for _, pattern := range rule.Releases {
		stored.Releases = append(stored.Releases, pattern.String())
	}
	for _, pattern := range rule.ExceptReleases {
		stored.ExceptReleases = append(stored.ExceptReleases, pattern.String())
	}
	named, _ := rule.Kinds()
	for _, gk := range named {
		if kind, _ := table.Lookup(gk); kind != nil {
			stored.Resources = append(stored.Resources, kind.Resource.GroupResource().String())
		}
	}
	return stored.with(rule)
}

func (s storedRule) with(rule app.Rule) *Rule {
	r := &Rule{Rule: rule, ID: toJSON(s), cel: s.inCEL()}
	for _, resource := range s.Resources {
		r.resources = append(r.resources, schema.ParseGroupResource(resource))
	}
	return r
}

func requirements(selector labels.Selector) (all []requirement) {
	if selector == nil {
		return nil
	}
	found, _ := selector.Requirements()
	for _, r := range found {
		all = append(all, requirement{r.Key(), r.Operator(), r.Values().List()})
	}
	return all
}

func storeSelectors(selectors []app.Selector) (all []storedSelector) {
	for _, s := range selectors {
		stored := storedSelector{Labels: requirements(s.Labels)}
		if s.Kind != nil {
			stored.Kind = s.Kind.String()
		}
		if s.Name != nil {
			stored.Name = s.Name.String()
		}
		all = append(all, stored)
	}
	return all
}

func encodeRules(rules []*Rule) string {
	ids := make([]string, len(rules))
	for i, r := range rules {
		ids[i] = r.ID
	}
	return "[" + strings.Join(ids, ",") + "]"
}

// DecodeRules reads the ContentKey of an admission policy. It leaves out what is damaged, which is then written anew if its policy is still there.
func DecodeRules(content string) (rules []*Rule) {
	var all []storedRule
	if json.Unmarshal([]byte(content), &all) != nil {
		return nil
	}
	for _, s := range all {
		var d decoder
		rule := app.Rule{
			Reason: app.ReasonPolicy, Source: s.Source, Namespace: s.Namespace, Namespaces: d.selector(s.Namespaces),
			Keep: d.selectors(s.Keep), Except: d.selectors(s.Except), Locked: s.Locked, RetainFor: s.RetainFor, Note: s.Note,
		}
		for _, pattern := range s.Releases {
			rule.Releases = append(rule.Releases, d.pattern(pattern))
		}
		for _, pattern := range s.ExceptReleases {
			rule.ExceptReleases = append(rule.ExceptReleases, d.pattern(pattern))
		}
		if d.err == nil && len(rule.Keep) > 0 {
			rules = append(rules, s.with(rule))
		}
	}
	return rules
}

// decoder gathers the errors of one rule.
type decoder struct{ err error }

func (d *decoder) pattern(text string) *regexp.Regexp {
	pattern, err := regexp.Compile(text)
	d.err = errors.Join(d.err, err)
	return pattern
}

func (d *decoder) selector(all []requirement) labels.Selector {
	if len(all) == 0 {
		return nil
	}
	selector := labels.NewSelector()
	for _, stored := range all {
		r, err := labels.NewRequirement(stored.Key, stored.Operator, stored.Values)
		if d.err = errors.Join(d.err, err); err == nil {
			selector = selector.Add(*r)
		}
	}
	return selector
}

func (d *decoder) selectors(all []storedSelector) (selectors []app.Selector) {
	for _, stored := range all {
		s := app.Selector{Labels: d.selector(stored.Labels)}
		if stored.Kind != "" {
			s.Kind = new(schema.ParseGroupKind(stored.Kind))
		}
		if stored.Name != "" {
			s.Name = d.pattern(stored.Name)
		}
		selectors = append(selectors, s)
	}
	return selectors
}
