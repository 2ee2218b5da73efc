// Package werf is the adapter for werf, whose apps are Helm releases.
package werf

import "keeper.dev/keeper/core/object"

// Dialect is werf's.
const Dialect object.Dialect = "werf"

// Adapter knows werf's marker.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names {
	return object.Names{Markers: []object.Marker{
		{Dialect: Dialect, Key: "werf.io/resource-policy", Values: []string{"skip-delete", "keep"}, List: true, Trim: true},
	}}
}
