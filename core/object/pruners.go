package object

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Pruner is a tool that deletes what has left its source. A kept object gets the tool's
// own marker with its tag, so that the tool skips it rather than fails on the guard.
type Pruner struct {
	Dialect Dialect
	// Name is how a message about an object calls the tool, as in "its Kustomization".
	Name string
	// Sign is a key that the tool writes on all that it applies. Manager is its field manager, if that tells too.
	Sign    Field
	Manager string
	// Marker tells the tool to skip an object.
	Marker Mark
	// UndoesKubectl is true if each apply removes the keys that only kubectl owns.
	UndoesKubectl bool
	// Calm, if set, is an entry of a list with which the tool does not count an object that it has skipped as a fault.
	Calm Mark
	// MindsLoneLabel is true if the tool can take any label for drift, on an object whose manifest has none.
	MindsLoneLabel bool
	// MarksWhenDropped is true if the tool's adapter writes the marker over Git's value, once the object has left Git.
	MarksWhenDropped bool
	// HalfKeep, if set, says in a sentence what the object's markers stop and what they do not. It returns nothing if they stop neither.
	HalfKeep func(*Object) string
}

// Pruning is a Pruner that has applied a certain object.
type Pruning struct {
	Pruner
	// Told is true if one of the tool's markers says keep on the object. Tagged is true if only Keeper's tag has written it.
	Told, Tagged bool
}

// Pruners lists the tools that have applied the object, and may prune it.
func (o *Object) Pruners() []Pruning {
	var found []Pruning
	for _, p := range o.vocabulary().pruners {
		if o.Has(p.Sign) || p.Manager != "" && o.prunerManager == p.Manager {
			found = append(found, Pruning{
				Pruner: p, Tagged: o.Has(FieldOf(p.Marker)) && o.OnlyByKeeper(FieldOf(p.Marker)),
				Told: slices.ContainsFunc(o.vocabulary().markers, func(m Marker) bool { return m.Dialect == p.Dialect && m.on(o) != "" }),
			})
		}
	}
	return found
}

// prunedBy reports whether the tool of that dialect has applied the object.
func (o *Object) prunedBy(dialect Dialect) bool {
	return slices.ContainsFunc(o.Pruners(), func(p Pruning) bool { return p.Dialect == dialect })
}

// PassesLabelsOn is true for a custom resource. Its operator may copy a new label to its pods, and restart them for that, as Strimzi does.
func (o *Object) PassesLabelsOn() bool {
	return strings.Contains(o.Ref.Group, ".") && !strings.HasSuffix(o.Ref.Group, ".k8s.io")
}

// TakesTagLabel is false where the tag's label would make a tool see drift without end.
func (o *Object) TakesTagLabel() bool {
	for key := range o.Labels {
		if key != TagLabel && key != corev1.LabelMetadataName {
			return true
		}
	}
	return !slices.ContainsFunc(o.Pruners(), func(p Pruning) bool { return p.MindsLoneLabel })
}

// MissingMarkers lists the markers that the object needs so that no Pruner tries to delete it.
// Where the marker's key holds a list, the value includes the other entries that are there.
func (o *Object) MissingMarkers() []Mark {
	var missing []Mark
	for _, p := range o.Pruners() {
		want, told := p.Marker, false
		for _, m := range o.vocabulary().markers {
			told = told || m.Key == p.Marker.Key && m.on(o) == p.Marker.Value
			if m.List && m.Field() == FieldOf(want) {
				want.Value = strings.TrimPrefix(m.without(o.Get(m.Field()))+","+want.Value, ",")
			}
		}
		if !told {
			missing = append(missing, want)
		}
		if calm := (Marker{Key: p.Calm.Key, Values: []string{p.Calm.Value}, List: true, Trim: true}); calm.Key != "" && calm.on(o) == "" {
			missing = append(missing, Mark{Key: calm.Key, Value: strings.TrimPrefix(o.Get(calm.Field())+","+p.Calm.Value, ",")})
		}
	}
	return missing
}
