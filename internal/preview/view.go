package preview

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/kinds"
)

// view lets the engine share the reader's listings. It trusts the discovery that the command has just made.
type view struct {
	*cluster.Live
	reader       *reader
	wishesUnread string
}

func (v *view) Kind(gk schema.GroupKind) (*kinds.Kind, error) { return v.reader.facts.kinds.Lookup(gk) }

func (v *view) Look(ctx context.Context, refs []core.Ref) map[core.Ref]core.Sighting {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	started := map[place]bool{}
	for _, ref := range refs {
		if p := placeOf(ref); !started[p] {
			started[p] = true
			group.Go(func() error { v.reader.list(ctx, p); return nil })
		}
	}
	_ = group.Wait() // failures are in the listings
	seen := make(map[core.Ref]core.Sighting, len(refs))
	for _, ref := range refs {
		l := v.reader.list(ctx, placeOf(ref))
		seen[ref] = core.Sighting{Object: l.byRef[ref], Unreadable: l.unread}
	}
	return seen
}

// Claims leaves it to the walk to tell of a failure.
func (v *view) Claims(ctx context.Context, namespace, release string) ([]*core.Object, error) {
	claims := v.reader.list(ctx, place{core.ClaimKind, namespace}).objects
	return slices.DeleteFunc(slices.Clone(claims), func(o *core.Object) bool { return !o.TraceableTo(release) }), nil
}

// Retention does without one that cannot be read. What it asks for holds only through tags and seals, which are seen.
func (v *view) Retention(ctx context.Context, key core.ReleaseKey) (*v1alpha1.Retention, error) {
	if !v.reader.facts.keeper.installed {
		return nil, nil
	}
	retention, err := v.Live.Retention(ctx, key)
	v.wishesUnread = core.Cause(err)
	return retention, nil
}

func (v *view) Read(ctx context.Context, source core.Source, about core.Ref) ([]core.Found, error) {
	if kind, err := v.Kind(source.Kind); kind == nil {
		return nil, err
	}
	return v.Live.Read(ctx, source, about)
}
