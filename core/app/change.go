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
	// Objects are as the tool would send them. One that names no namespace goes into the app's. Of a Secret there is only the metadata, and its type.
	Objects []*unstructured.Unstructured
	// Unknown says why they cannot be built, in words that quote no value and no error of a chart. Objects is then empty.
	Unknown string
}
