package core

import (
	"cmp"
	"slices"
	"strings"
)

// This file answers what list and audit ask about an object, by the planner's own rules.

// ChartKeeps reports whether the object has a live keep of its own that Keeper did not write.
func (s Settings) ChartKeeps(o *Object) bool { return s.chartKeeps(o) }

// Askers names who wrote a mark: field managers, "the chart" or "keeper keep".
func (o *Object) Askers(mark Mark) []string {
	var names []string
	for _, w := range o.writers {
		switch {
		case w.name == TagManager || !slices.Contains(w.fields, markField(mark)):
		case w.name == markManager && w.applies && o.writtenBy(markField(mark), func(other writer) bool { return strings.HasPrefix(other.name, "kubectl") }):
			// Keeper only shares what kubectl wrote.
		case w.tool:
			names = append(names, "the chart")
		case w.name == markManager:
			names = append(names, "keeper keep")
		default:
			names = append(names, OneLine(w.name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Asked is Written less what Keeper's tag wrote. It is empty for an object that says keeper.dev/keep: "false".
func (s Settings) Asked(o *Object) []Mark {
	return slices.DeleteFunc(s.Written(o), func(mark Mark) bool { return o.Released() || o.onlyByKeeper(markField(mark)) })
}

// Pruner is a tool that applies an object, and may delete it when it leaves the tool's source.
type Pruner struct {
	Dialect Dialect
	// Name is how a message calls the tool.
	Name string
	// Marker is how to tell the tool to keep the object, and Told is true if the object does so.
	Marker Mark
	Told   bool
	// Tagged is true if only Keeper's tag tells it.
	Tagged bool
}

var prunerNames = map[Dialect]string{DialectFlux: "its Kustomization", DialectArgoCD: "Argo CD"}

// Pruners lists the tools, Helm aside, that have applied the object.
func (o *Object) Pruners() []Pruner {
	var found []Pruner
	for _, a := range appliers {
		if a.manages(o) {
			found = append(found, Pruner{
				Dialect: a.dialect, Name: cmp.Or(prunerNames[a.dialect], string(a.dialect)), Marker: Mark{Key: a.marker.key, Value: a.value},
				Told:   slices.ContainsFunc(markers, func(m Marker) bool { return m.Dialect == a.dialect && m.In(o.Labels, o.Annotations) }),
				Tagged: o.has(a.marker) && o.onlyByKeeper(a.marker),
			})
		}
	}
	return found
}

// Templated reports whether the object looks like a claim from a StatefulSet's template:
// it names no release, its name ends in an ordinal, and it has the labels that the controller always adds.
func (o *Object) Templated() bool {
	stem := strings.TrimRight(o.Ref.Name, "0123456789")
	_, tagLabel := o.Labels[TagLabel]
	return o.Loose() && stem != o.Ref.Name && strings.HasSuffix(stem, "-") && (len(o.Labels) > 1 || len(o.Labels) == 1 && !tagLabel)
}
