package core

import (
	"slices"
	"strings"
)

// Dialect is one tool's way of saying keep.
type Dialect string

// The dialects. DialectKeeper cannot be switched off.
const (
	DialectKeeper Dialect = "keeper"
	DialectHelm   Dialect = "helm"
	DialectFlux   Dialect = "flux"
	DialectArgoCD Dialect = "argocd"
	DialectKapp   Dialect = "kapp"
	DialectKpt    Dialect = "kpt"
	DialectWerf   Dialect = "werf"
)

// Marker is a key and the values with which it says keep. It matches as its own tool does.
type Marker struct {
	Dialect Dialect
	Key     string
	Values  []string
	// Label is true if the key is a label, and false if it is an annotation.
	Label bool
	// List splits the value at commas, Trim ignores space around it, and AnyCase its ASCII case.
	List, Trim, AnyCase bool
	// UnlessNo takes any value for the first of Values, unless it clearly says no.
	UnlessNo bool
}

// Markers returns the table from which both the planner and the guard are made.
func Markers() []Marker { return slices.Clone(markers) }

const (
	fluxPruneKey    = "kustomize.toolkit.fluxcd.io/prune"
	argoOptionsKey  = "argocd.argoproj.io/sync-options"
	kappStrategyKey = "kapp.k14s.io/delete-strategy"
	kptRemoveKey    = "cli-utils.sigs.k8s.io/on-remove"
)

var markers = []Marker{
	{Dialect: DialectKeeper, Key: OverrideKey, Values: []string{"true"}, UnlessNo: true},
	{Dialect: DialectKeeper, Key: KeepKey, Values: []string{"true"}, UnlessNo: true},
	{Dialect: DialectKeeper, Key: KeepKey, Values: []string{"true"}, UnlessNo: true, Label: true},
	{Dialect: DialectHelm, Key: PolicyKey, Values: []string{PolicyKeep}, Trim: true, AnyCase: true},
	{Dialect: DialectFlux, Key: fluxPruneKey, Values: []string{"disabled"}, AnyCase: true},
	{Dialect: DialectFlux, Key: fluxPruneKey, Values: []string{"disabled"}, AnyCase: true, Label: true},
	{Dialect: DialectArgoCD, Key: argoOptionsKey, Values: []string{"Prune=false", "Delete=false"}, List: true, Trim: true},
	{Dialect: DialectKapp, Key: kappStrategyKey, Values: []string{"orphan"}},
	{Dialect: DialectKpt, Key: kptRemoveKey, Values: []string{"keep"}},
	{Dialect: DialectKpt, Key: "client.lifecycle.config.k8s.io/deletion", Values: []string{"detach"}},
	{Dialect: DialectWerf, Key: "werf.io/resource-policy", Values: []string{"skip-delete", "keep"}, List: true, Trim: true},
}

// Dialects lists every dialect.
func Dialects() []Dialect {
	var all []Dialect
	for _, m := range markers {
		all = append(all, m.Dialect)
	}
	return slices.Compact(all)
}

// match returns the marker's values that occur in value, joined by commas.
func (m Marker) match(value string) string {
	if m.UnlessNo && !SaysNo(value) {
		return m.Values[0]
	}
	var found []string
	for _, want := range m.Values {
		if slices.ContainsFunc(m.parts(value), func(part string) bool { return m.normal(part) == want }) {
			found = append(found, want)
		}
	}
	return strings.Join(found, ",")
}

// on is match for the value that an object has. It is empty if the object does not have the key.
func (m Marker) on(o *Object) string {
	if value, ok := o.lookup(m.field()); ok {
		return m.match(value)
	}
	return ""
}

// nearMiss reports whether value fails to match only by its case or by spaces.
func (m Marker) nearMiss(value string) bool {
	return m.match(value) == "" && slices.ContainsFunc(m.parts(value), func(part string) bool {
		return slices.ContainsFunc(m.Values, func(want string) bool {
			return strings.EqualFold(strings.Join(strings.Fields(part), ""), want)
		})
	})
}

// without returns value less the parts that say keep.
func (m Marker) without(value string) string {
	return strings.Join(slices.DeleteFunc(m.parts(value), func(part string) bool {
		return m.match(part) != ""
	}), ",")
}

func (m Marker) parts(value string) []string {
	if m.List {
		return strings.Split(value, ",")
	}
	return []string{value}
}

func (m Marker) normal(part string) string {
	if m.Trim {
		part = strings.TrimSpace(part)
	}
	if m.AnyCase {
		part = lowerASCII(part)
	}
	return part
}

func (m Marker) field() field { return field{key: m.Key, label: m.Label} }

// lowerASCII folds case as CEL's lowerAscii does.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// SaysKeep reports whether Helm's uninstall takes the value of a resource policy for keep.
func SaysKeep(policy string) bool { return lowerASCII(strings.TrimSpace(policy)) == PolicyKeep }

// In reports whether the marker says keep in an object's labels or annotations, whoever wrote it.
func (m Marker) In(labels, annotations map[string]string) bool {
	return m.on(&Object{Labels: labels, Annotations: annotations}) != ""
}
