package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// reader is the app.Reader of one observation.
type reader struct{ *observation }

func (r reader) Look(ctx context.Context, ref object.Ref) app.Lookup {
	ref = r.scoped(ref)
	if seen, ok := r.Objects[ref]; ok {
		return seen
	}
	r.follow(ref)
	return cluster.LookAt(ctx, r.view, ref)
}

func (r reader) Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	r.follow(about)
	return r.view.Read(ctx, source, about)
}

func (r reader) Fetch(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	return r.Cluster.Fetch(ctx, r.scoped(ref))
}

func (r reader) ReadData(ctx context.Context, ref object.Ref, key string) (app.Data, error) {
	return r.Cluster.ReadData(ctx, ref, key)
}

func (r reader) ListData(ctx context.Context, kind schema.GroupKind, namespace, selector, key string, visit func(app.Data)) error {
	return r.Cluster.ListData(ctx, kind, namespace, selector, key, visit)
}

func (r reader) OnlyLooks() bool { return r.Engine.OnlyLooks }

func (r reader) Served(gk schema.GroupKind) (*app.ServedKind, error) {
	kind, err := r.view.Kind(gk)
	return kind.Served(), err
}
