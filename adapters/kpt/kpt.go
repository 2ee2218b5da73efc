// Package kpt is the adapter for kpt, and for other tools that are built on cli-utils.
package kpt

import "keeper.dev/keeper/core/object"

// Dialect is kpt's.
const Dialect object.Dialect = "kpt"

// Adapter knows kpt's markers.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names {
	keep := object.Mark{Key: "cli-utils.sigs.k8s.io/on-remove", Value: "keep"}
	detach := object.Mark{Key: "client.lifecycle.config.k8s.io/deletion", Value: "detach"}
	return object.Names{
		Markers: []object.Marker{
			{Dialect: Dialect, Key: keep.Key, Values: []string{keep.Value}},
			{Dialect: Dialect, Key: detach.Key, Values: []string{detach.Value}},
		},
		Pruner:  &object.Pruner{Dialect: Dialect, Name: "kpt", Sign: object.Annotation("config.k8s.io/owning-inventory"), Marker: keep},
		Outlast: map[string]string{detach.Key: detach.Value},
	}
}
