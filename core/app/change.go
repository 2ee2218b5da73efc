package app

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
)

// Change is what apps are going to apply next, by the parent of each, such as a Kustomization or a HelmRelease.
// A parent that it does not have goes on applying what it does now, unless its own next manifest asks for something else.
type Change map[object.Ref]Manifests

// Manifests is all that one app is going to apply.
type Manifests struct {
	// Objects are as the tool would send them. One that names no namespace goes into the app's. A Secret has no values: its data is left out, or as object.Checksums gives it.
	Objects []*unstructured.Unstructured
	// Unknown says why they cannot be built, in words that quote no value and no error of a chart. Objects is then empty.
	Unknown string
	// Fails says, in such words, why the tool will fail before it applies or prunes anything. Objects is then empty.
	Fails string
	// Racing lists those of Objects that the tool may prune first and then make again: the parent can
	// see the commit before its own next manifest reaches it, and its present one no longer yields them.
	Racing []object.Ref
	// Assumes is a sentence about what was taken for granted in building them. It may be empty.
	Assumes string
	// Chart is the name in the Chart.yaml of the chart that rendered them, if one did.
	Chart string
}
