package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// reader is the core.Reader of one observation.
type reader struct{ *observation }

func (r reader) Look(ctx context.Context, ref core.Ref) core.Sighting {
	ref = r.scoped(ref)
	if seen, ok := r.Sightings[ref]; ok {
		return seen
	}
	r.follow(ref)
	return cluster.LookAt(ctx, r.view, ref)
}

func (r reader) Read(ctx context.Context, source core.Source, about core.Ref) ([]core.Found, error) {
	r.follow(about)
	return r.view.Read(ctx, source, about)
}

func (r reader) Fetch(ctx context.Context, ref core.Ref) (*unstructured.Unstructured, error) {
	return r.Client.Fetch(ctx, r.scoped(ref))
}

// blind is the core.Reader of an adapter that is turned off. It finds nothing.
type blind struct{}

func (blind) Look(context.Context, core.Ref) core.Sighting { return core.Sighting{} }

func (blind) Read(context.Context, core.Source, core.Ref) ([]core.Found, error) { return nil, nil }

func (blind) Fetch(context.Context, core.Ref) (*unstructured.Unstructured, error) { return nil, nil }
