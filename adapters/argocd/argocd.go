// Package argocd is the adapter for Argo CD.
package argocd

import (
	"slices"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// Dialect is Argo CD's.
const Dialect object.Dialect = "argocd"

const optionsKey, keepOptions = "argocd.argoproj.io/sync-options", "Prune=false,Delete=false"

// Adapter knows Argo CD's marker.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names {
	return object.Names{
		Markers: []object.Marker{{Dialect: Dialect, Key: optionsKey, Values: []string{"Prune=false", "Delete=false"}, List: true, Trim: true}},
		Pruner: &object.Pruner{
			Dialect: Dialect, Name: "Argo CD", Sign: object.Annotation("argocd.argoproj.io/tracking-id"), Manager: "argocd-controller",
			Marker: object.Mark{Key: optionsKey, Value: keepOptions},
		},
		// Without the second, self-heal syncs without end over an object that it may not prune.
		Outlast: map[string]string{optionsKey: keepOptions, "argocd.argoproj.io/compare-options": "IgnoreExtraneous"},
	}
}

// Spares implements cascade.Sparer. Delete=false, and Helm's keep, hold only when the Application is deleted.
func (Adapter) Spares(_ *cascade.Reading, o *object.Object, _ object.Pruning) bool {
	noPrune := object.Marker{Key: optionsKey, Values: []string{"Prune=false"}, List: true, Trim: true}
	return noPrune.In(o.Labels, o.Annotations)
}

// Retries implements cascade.Retrier. Argo CD goes on tracking an object that has left Git, and prunes it once the marker is off.
func (Adapter) Retries(_ *cascade.Reading, o *object.Object, untagging bool) []cascade.Retry {
	if untagging && slices.ContainsFunc(o.Pruners(), func(p object.Pruning) bool { return p.Dialect == Dialect && p.Tagged }) {
		return []cascade.Retry{{Who: "Argo CD", State: cascade.RetryPaused, Remedy: "Set its sync option Prune=false yourself"}}
	}
	return nil
}
