package object

import (
	"slices"
	"strings"
)

// Dialect is one tool's way of saying keep, as --dialects calls it.
type Dialect string

// DialectKeeper is Keeper's own, and cannot be switched off.
const DialectKeeper Dialect = "keeper"

// Marker is a key and the values with which it says keep. It matches as its own tool does.
type Marker struct {
	Dialect Dialect
	Key     string
	Values  []string
	// Label is true if the key is a label, and false if it is an annotation.
	Label bool
	// List splits the value at commas, Trim ignores space around it, and AnyCase its ASCII case.
	List, Trim, AnyCase bool
	// UnlessNo takes any value for the first of Values, unless it clearly says no or is a pin.
	UnlessNo bool
	Counts   Counts
}

// Counts says where a marker that matches is a mark, and so makes Keeper keep the object.
type Counts int

const (
	// CountsInApps counts on claims, volumes and the objects of other tools' apps, unless only Keeper's tag has written it.
	CountsInApps Counts = iota
	// CountsUnlessRendered counts where a user has written it, and not where a chart renders it.
	CountsUnlessRendered
	// CountsAlways counts on any object.
	CountsAlways
)

var keepersNames = Names{AnnotationPrefix: "keeper.dev", Disposables: kubernetesDisposables, Markers: []Marker{
	{Dialect: DialectKeeper, Key: OverrideKey, Values: []string{"true"}, UnlessNo: true, Counts: CountsAlways},
	{Dialect: DialectKeeper, Key: KeepKey, Values: []string{"true"}, UnlessNo: true, Counts: CountsAlways},
	{Dialect: DialectKeeper, Key: KeepKey, Values: []string{"true"}, UnlessNo: true, Counts: CountsAlways, Label: true},
}}

// Field is where the marker stands.
func (m Marker) Field() Field { return Field{Key: m.Key, Label: m.Label} }

// In reports whether the marker says keep in an object's labels or annotations, whoever wrote it.
func (m Marker) In(labels, annotations map[string]string) bool {
	return m.on(&Object{Labels: labels, Annotations: annotations}) != ""
}

// match returns the marker's values that occur in value, joined by commas.
func (m Marker) match(value string) string {
	if m.UnlessNo && !SaysNo(value) {
		if until := parsePin(value); !until.IsZero() {
			return pinValue(until)
		}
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
	if value, ok := o.Lookup(m.Field()); ok {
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

// lowerASCII folds case as CEL's lowerAscii does.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}
