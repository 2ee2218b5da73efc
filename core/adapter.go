package core

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Adapter tells Keeper about one tool that drives Helm releases.
type Adapter interface {
	// Name is how the settings call the adapter.
	Name() string
	// Sources lists the kinds to watch. Each is watched from the moment that the cluster serves it.
	Sources() []Source
	// Parent describes what drives the release, or returns nil if this tool does not. It only
	// reads. The snapshot has the records, the Retention and the objects that those name.
	Parent(ctx context.Context, from Reader, release *Snapshot) *Parent
}

// Watcher is an Adapter that also follows something outside the cluster.
type Watcher interface {
	// Watch runs until ctx ends. It calls changed with the releases that are due a pass, or with none if all are.
	Watch(ctx context.Context, from Fetcher, settings func() Settings, changed func(...ReleaseKey))
}

// Source is a kind of which Keeper needs more than metadata.
type Source struct {
	Kind schema.GroupKind
	// Digest reduces an object to what is needed of it, since only that is cached.
	Digest func(*unstructured.Unstructured) (Digest, error)
}

// Digest is what is cached of one object of a Source.
type Digest struct {
	Value any
	// Releases get a pass when the object changes, although they have not read it.
	Releases []ReleaseKey
	// Concerns lists other objects under whose names Reader.Read finds this one.
	Concerns []Ref
}

// Found is one object of a Source.
type Found struct {
	Object *Object
	Value  any
}

// Reader reads the cluster, or a cache of it, for an adapter. An error means
// unknown, never absent. The release gets a pass when what was read changes.
type Reader interface {
	// Look finds an object's metadata. It ignores the namespace for a cluster-scoped kind.
	Look(ctx context.Context, ref Ref) Sighting
	// Read returns the objects of a Source that have the name, or that concern the
	// object of that name. There are none if the kind is not served.
	Read(ctx context.Context, source Source, about Ref) ([]Found, error)
	Fetcher
}

// Fetcher reads whole objects.
type Fetcher interface {
	// Fetch asks the API server for a whole object, each time. It returns nil if there is none.
	Fetch(ctx context.Context, ref Ref) (*unstructured.Unstructured, error)
}
