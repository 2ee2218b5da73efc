// Package tilt is the adapter for Tilt.
package tilt

import "keeper.dev/keeper/core/object"

// Dialect is Tilt's.
const Dialect object.Dialect = "tilt"

// Adapter knows Tilt's marker. `tilt down` reads that from the Tiltfile's manifests, so a tag has no use for it.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names {
	return object.Names{Markers: []object.Marker{{Dialect: Dialect, Key: "tilt.dev/down-policy", Values: []string{"keep"}}}}
}
