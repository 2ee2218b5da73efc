package cluster

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/kinds"
)

// unscouted are the kinds that change all the time, and that nobody keeps.
var unscouted = []schema.GroupKind{
	{Kind: "Event"}, {Group: "events.k8s.io", Kind: "Event"}, {Group: "coordination.k8s.io", Kind: "Lease"},
	object.EndpointsKind, {Group: "discovery.k8s.io", Kind: "EndpointSlice"}, RetentionKind.GroupKind(),
}

// Scout follows each kind that is not watched yet, and holds on to nothing of it. The first object that
// passes the test starts a watch of its kind. So a mark is found on any kind, at the cost of little memory.
func (c *Cache) Scout(test func(*object.Object) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kind := range c.Kinds().Stored() {
		if gk := kind.GroupKind; c.watches[watchKey{gk, false}] == nil && c.scouts[gk] == nil && !slices.Contains(unscouted, gk) {
			c.scouts[gk] = c.startScout(&kind, test)
		}
	}
}

func (c *Cache) startScout(kind *kinds.Kind, test func(*object.Object) bool) *watch {
	ctx, stop := context.WithCancel(c.ctx)
	// All objects shrink to this one, also while a list streams in.
	nothing := &Entry{Object: &object.Object{Ref: object.NewRef(kind.GroupKind, "", "-")}}
	inspect := func(raw any) any {
		if meta, ok := raw.(*metav1.PartialObjectMetadata); ok && test(c.tools.Digest(kind.GroupKind, meta)) {
			_, _ = c.watch(kind.GroupKind, nil) // it fails only for a kind that has gone
		}
		return nothing
	}
	w := &watch{resource: kind.Resource, stop: stop, store: newStore(c.tools, inspect, func(_, _ *Entry) {}), freshness: newFreshness(0, func() {})}
	go c.follow(ctx, kind.GroupKind, w, c.metadataFeed(kind))
	return w
}
