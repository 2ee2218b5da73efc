package graph

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/kinds"
)

// view lets the engine share the reader's listings. It trusts the discovery that the command has just made.
type view struct {
	cluster.Cluster
	reader          *Reader
	retentionUnread string
}

func (v *view) Kind(gk schema.GroupKind) (*kinds.Kind, error) { return v.reader.kinds.Lookup(gk) }

func (v *view) Look(ctx context.Context, refs []object.Ref) map[object.Ref]app.Lookup {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	started := map[cascade.Place]bool{}
	for _, ref := range refs {
		if p := cascade.PlaceOf(ref); !started[p] {
			started[p] = true
			group.Go(func() error { v.reader.List(ctx, p); return nil })
		}
	}
	_ = group.Wait() // failures are in the listings
	seen := make(map[object.Ref]app.Lookup, len(refs))
	for _, ref := range refs {
		seen[ref] = v.reader.List(ctx, cascade.PlaceOf(ref)).Find(ref)
	}
	v.reader.live.GetNamespaces(ctx, seen)
	return seen
}

// Claims leaves it to the walk to tell of a failure.
func (v *view) Claims(ctx context.Context, namespace, release string) ([]*object.Object, error) {
	claims := v.reader.List(ctx, cascade.Place{Kind: object.ClaimKind, Namespace: namespace}).Objects
	return slices.DeleteFunc(slices.Clone(claims), func(o *object.Object) bool { return !o.TraceableTo(release) }), nil
}

// Retention does without one that cannot be read. What it asks for holds only through tags and seals, which are seen.
func (v *view) Retention(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error) {
	if !v.reader.graph.Guard.Installed {
		return nil, nil
	}
	retention, err := v.Cluster.Retention(ctx, key)
	v.retentionUnread = phrase.Cause(err)
	return retention, nil
}

func (v *view) Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	if kind, err := v.Kind(source.Kind); kind == nil {
		return nil, err
	}
	// Those who concern another object are found only in a list of all. So are the volumes of claims, and one list serves every question.
	if about.GroupKind() != source.Kind || source.Kind == object.VolumeKind {
		return v.reader.everywhere.Read(ctx, source, about)
	}
	return v.Cluster.Read(ctx, source, about)
}
