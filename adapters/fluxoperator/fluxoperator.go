// Package fluxoperator is the adapter for the ResourceSets of flux-operator.
package fluxoperator

import "keeper.dev/keeper/core/object"

// Dialect is flux-operator's.
const Dialect object.Dialect = "flux-operator"

// Adapter knows flux-operator's marker.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names {
	disabled := object.Mark{Key: "fluxcd.controlplane.io/prune", Value: "disabled"}
	return object.Names{
		Markers: []object.Marker{
			{Dialect: Dialect, Key: disabled.Key, Values: []string{disabled.Value}, AnyCase: true},
			{Dialect: Dialect, Key: disabled.Key, Values: []string{disabled.Value}, AnyCase: true, Label: true},
		},
		Pruner: &object.Pruner{
			Dialect: Dialect, Name: "its ResourceSet", Sign: object.Label("resourceset.fluxcd.controlplane.io/name"), Marker: disabled, UndoesKubectl: true,
		},
		Outlast: map[string]string{disabled.Key: disabled.Value},
	}
}
