package app

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Reader reads the cluster, or a cache of it, for an adapter. An error means
// unknown, never absent. The app gets a pass when what was read changes.
type Reader interface {
	// Look finds an object's metadata. It ignores the namespace for a cluster-scoped kind.
	Look(ctx context.Context, ref object.Ref) Lookup
	// Read returns the objects of a Source that have the name, or that concern the
	// object of that name. There are none if the kind is not served.
	Read(ctx context.Context, source Source, about object.Ref) ([]Found, error)
	Fetcher
}

// Fetcher reads whole objects.
type Fetcher interface {
	// Fetch asks the API server for a whole object, each time. It returns nil if there is none.
	Fetch(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error)
}

// Source is a kind of which Keeper needs more than metadata.
type Source struct {
	Kind schema.GroupKind
	// Digest reduces an object to what is needed of it, since only that is cached.
	Digest func(*unstructured.Unstructured) (Digest, error)
	// Bare is true if the names of the objects are all that is needed of their metadata.
	Bare bool
}

// Digest is what is cached of one object of a Source.
type Digest struct {
	Value any
	// Apps get a pass when the object changes, although they have not read it.
	Apps []object.AppKey
	// Concerns lists other objects under whose names Reader.Read finds this one.
	Concerns []object.Ref
	// Idle is true for an object that is of no use to any reader. Read leaves it out, and its changes bring no pass.
	Idle bool
}

// Found is one object of a Source.
type Found struct {
	Object *object.Object
	Value  any
}

// Caching is a Reader that may have the controller's watches behind it.
type Caching interface {
	// Cache returns a Reader whose Read answers from those watches, or nil in a command.
	Cache() Reader
}

// CacheOf is for questions that would take a list of the whole cluster each time, and that only the
// controller has to ask. It returns nil in a command, and for an adapter that is turned off.
func CacheOf(from Reader) Reader {
	if caching, ok := from.(Caching); ok {
		return caching.Cache()
	}
	return nil
}

// RecordReader is the Reader of a Tool.
type RecordReader interface {
	Reader
	DataReader
	// Served returns nil if the cluster does not serve the kind.
	Served(kind schema.GroupKind) (*ServedKind, error)
	// OnlyLooks is true if nothing will be written from this reading, so that what only an edit depends on can stay unread.
	OnlyLooks() bool
}

// ServedKind is how a cluster serves a kind.
type ServedKind struct {
	schema.GroupKind
	Namespaced bool
	Versions   []string
	// CRD is the name that the kind's CRD has, if it has one.
	CRD string
}
