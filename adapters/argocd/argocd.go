// Package argocd is the adapter for Argo CD.
package argocd

import "keeper.dev/keeper/core/object"

// Dialect is Argo CD's.
const Dialect object.Dialect = "argocd"

const optionsKey = "argocd.argoproj.io/sync-options"

// Adapter knows Argo CD's marker.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names {
	return object.Names{
		Markers: []object.Marker{{Dialect: Dialect, Key: optionsKey, Values: []string{"Prune=false", "Delete=false"}, List: true, Trim: true}},
		Pruner: &object.Pruner{
			Dialect: Dialect, Name: "Argo CD", Sign: object.Annotation("argocd.argoproj.io/tracking-id"), Manager: "argocd-controller",
			Marker: object.Mark{Key: optionsKey, Value: "Prune=false,Delete=false"},
		},
	}
}
