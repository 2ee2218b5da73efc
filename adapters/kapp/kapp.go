// Package kapp is the adapter for Carvel's kapp.
package kapp

import "keeper.dev/keeper/core/object"

// Dialect is kapp's.
const Dialect object.Dialect = "kapp"

// Adapter knows kapp's marker.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names {
	orphan := object.Mark{Key: "kapp.k14s.io/delete-strategy", Value: "orphan"}
	return object.Names{
		Markers: []object.Marker{{Dialect: Dialect, Key: orphan.Key, Values: []string{orphan.Value}}},
		Pruner:  &object.Pruner{Dialect: Dialect, Name: "kapp", Sign: object.Label("kapp.k14s.io/app"), Marker: orphan},
		Outlast: map[string]string{orphan.Key: orphan.Value},
	}
}
