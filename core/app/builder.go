package app

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Builder is an Adapter that can tell, from a checkout of a repository, what its tool would apply.
type Builder interface {
	// Builds reports whether parents of that kind can be the target of Build.
	Builds(kind schema.GroupKind) bool
	// Build takes the directory for the next content of the target's source, and only reads it. Its errors quote no value.
	Build(ctx context.Context, from BuildReader, target object.Ref, dir string) (Change, error)
}

// BuildReader reads the cluster for a Builder, which calls it from several goroutines.
type BuildReader interface {
	Fetcher
	// All lists the objects of a Source in all namespaces. There are none if the kind is not served.
	All(ctx context.Context, source Source) ([]Found, error)
	// Served returns nil if the cluster does not serve the kind.
	Served(kind schema.GroupKind) (*ServedKind, error)
	// Capabilities is asked only if a chart has to be rendered.
	Capabilities(ctx context.Context) (Capabilities, error)
}

// Capabilities is what a chart may ask about the cluster.
type Capabilities struct {
	// Version is that of Kubernetes, as in "v1.34.3".
	Version string
	// APIs has each served version and kind, as in "apps/v1" and "apps/v1/Deployment".
	APIs []string
}
