package core

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Adapter tells Keeper about one tool that drives Helm releases.
type Adapter interface {
	// Sources lists the kinds to watch. Each is watched from the moment that the cluster serves it.
	Sources() []Source
	// Parent describes what drives the release, or returns nil if this tool does not.
	// It only reads. The snapshot has everything but its Parent.
	Parent(ctx context.Context, from Reader, release *Snapshot) (*Parent, error)
}

// Source is a kind whose objects drive releases.
type Source struct {
	Kind schema.GroupKind
	// Digest reduces an object to what the adapter needs, since only that is cached.
	Digest func(*unstructured.Unstructured) (Driver, error)
}

// Driver is an adapter's digest of one object of a Source.
type Driver interface {
	// Releases lists the releases that the object drives or is about to.
	Releases() []ReleaseKey
}

// Reader reads the cluster, or a cache of it, for an adapter. An error means unknown, never absent.
type Reader interface {
	// Drivers returns the objects of a Source that name the release; none if the kind is not served.
	Drivers(ctx context.Context, source Source, release ReleaseKey) ([]Driver, error)
}

// Parent is what drives a release, and how it takes Keeper's edits.
type Parent struct {
	// Tool is the tool's name, as people know it.
	Tool string
	// Object is the parent itself, on which events go. It is nil if there is none to see.
	Object *ParentObject
	// Labels, if any, show that an object is this release's although the record is in another namespace.
	Labels map[string]string
	// ChecksRecord is true if the tool takes any edit of a live record for a reason to upgrade.
	ChecksRecord bool
	// Retries is true if the tool will try a denied uninstall again. Otherwise Keeper finishes it.
	Retries bool
	// KeepHistory is true if the records are to outlast the uninstall.
	KeepHistory bool
	// FinishCommand completes an uninstall that Keeper has sealed but may not finish.
	FinishCommand string
}

// ParentObject identifies a parent.
type ParentObject struct {
	Ref Ref
	// Version is the API version in which it was read.
	Version string
	UID     types.UID
}
