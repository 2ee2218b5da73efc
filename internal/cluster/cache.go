package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/kinds"
)

// Listener hears what a Cache sees. It must not block.
type Listener interface {
	// ObjectChanged has no old entry for a new object, and no next one for a deleted one.
	ObjectChanged(old, next *Entry)
	// KindChanged means that the kind has come or gone, or can or cannot be read any more.
	KindChanged(gk schema.GroupKind)
	// Relisting means that the kind's watch has broken, and begins anew. If etcd was restored meanwhile, no
	// ObjectChanged tells of the loss of what was read or written before the watch had told of it.
	Relisting(gk schema.GroupKind)
}

// Cache is a Cluster that answers from watches. It starts one for each kind that it is asked about.
type Cache struct {
	*connection
	ctx      context.Context //nolint:containedctx // watches outlive the request that starts them
	listener Listener
	server   *Server

	mu      sync.Mutex
	watches map[watchKey]*watch
	scouts  map[schema.GroupKind]*watch
}

type watchKey struct {
	kind  schema.GroupKind
	whole bool
}

// NewCache returns a cache whose watches end with ctx.
func (c *connection) NewCache(ctx context.Context, listener Listener) *Cache {
	return &Cache{connection: c, ctx: ctx, listener: listener, server: &Server{api: c.api}, watches: map[watchKey]*watch{}, scouts: map[schema.GroupKind]*watch{}}
}

// Watch starts the watches of these kinds and sources, and of Retentions, where
// the cluster serves them. It returns once each has listed its objects or failed to.
func (c *Cache) Watch(ctx context.Context, metadata []schema.GroupKind, sources []app.Source) {
	var watches []*watch
	for _, gk := range metadata {
		w, _ := c.watch(gk, nil)
		watches = append(watches, w)
	}
	for _, source := range append(slices.Clone(sources), retentionSource) {
		w, _ := c.watch(source.Kind, &source)
		watches = append(watches, w)
	}
	for _, w := range watches {
		if w != nil {
			_ = w.readable(ctx) // those who read it are told
		}
	}
}

// watch returns nil if there can be no objects of the kind.
func (c *Cache) watch(gk schema.GroupKind, source *app.Source) (*watch, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kind, err := c.Kind(gk)
	if kind == nil || !kind.Stored {
		return nil, err
	}
	key := watchKey{gk, source != nil}
	if c.watches[key] == nil {
		c.watches[key] = c.startWatch(kind, source)
		if scout := c.scouts[gk]; scout != nil && !key.whole {
			scout.stop()
			delete(c.scouts, gk)
		}
	}
	return c.watches[key], nil
}

func (c *Cache) readable(ctx context.Context, gk schema.GroupKind, source *app.Source) (*watch, error) {
	w, err := c.watch(gk, source)
	if w == nil {
		return nil, err
	}
	if err := w.readable(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

// Behind says why one of these kinds is not being followed just now; nil if all that are watched are.
func (c *Cache) Behind(kinds []schema.GroupKind) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, gk := range kinds {
		for _, whole := range []bool{false, true} {
			if w := c.watches[watchKey{gk, whole}]; w != nil {
				if err := w.problem(); err != nil {
					return fmt.Errorf("%s cannot be read: %s", gk, phrase.Cause(err))
				}
			}
		}
	}
	return nil
}

// DropUnserved ends the watches of kinds that the cluster no longer serves as it did.
func (c *Cache) DropUnserved() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, w := range c.watches {
		if kind, _ := c.Kind(key.kind); kind == nil || kind.Resource != w.resource {
			w.stop()
			delete(c.watches, key)
		}
	}
	for gk, w := range c.scouts {
		if kind, _ := c.Kind(gk); kind == nil || kind.Resource != w.resource {
			w.stop()
			delete(c.scouts, gk)
		}
	}
}

// Kind implements Cluster.
func (c *Cache) Kind(gk schema.GroupKind) (*kinds.Kind, error) { return c.Kinds().Lookup(gk) }

// Look implements Cluster.
func (c *Cache) Look(ctx context.Context, refs []object.Ref) map[object.Ref]app.Lookup {
	groups := map[schema.GroupKind][]object.Ref{}
	for _, ref := range refs {
		groups[ref.GroupKind()] = append(groups[ref.GroupKind()], ref)
	}
	for gk := range groups {
		_, _ = c.watch(gk, nil) // start them all before waiting for one
	}
	seen := make(map[object.Ref]app.Lookup, len(refs))
	for gk, group := range groups {
		w, err := c.readable(ctx, gk, nil)
		for _, ref := range group {
			lookup := app.Lookup{Unreadable: phrase.Cause(err)}
			if w != nil {
				if e := w.get(ref.Namespace, ref.Name); e != nil {
					lookup.Object = e.Object
				}
			}
			seen[ref] = lookup
		}
	}
	return seen
}

// Records implements Cluster.
func (c *Cache) Records(ctx context.Context, key object.AppKey) ([]*object.Object, error) {
	var records []*object.Object
	for _, gk := range c.tools.Of(key).Storage().RecordKinds {
		w, err := c.readable(ctx, gk, nil)
		if err != nil {
			return nil, fmt.Errorf("watch %s: %w", gk, err)
		}
		if w != nil {
			records = append(records, w.objects(recordsOf(key))...)
		}
	}
	return records, nil
}

// Retention implements Cluster.
func (c *Cache) Retention(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error) {
	return readRetention(ctx, c, key)
}

func readRetention(ctx context.Context, from Cluster, key object.AppKey) (*v1alpha1.Retention, error) {
	found, err := from.Read(ctx, retentionSource, object.NewRef(retentionSource.Kind, key.Namespace, key.Name))
	if err != nil {
		return nil, fmt.Errorf("list Retentions: %w", err)
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found[0].Value.(*v1alpha1.Retention), nil
}

// Retentions returns all that were last seen, without waiting for their watch. They are shared, and must not be changed.
func (c *Cache) Retentions() []*v1alpha1.Retention {
	w, _ := c.watch(retentionSource.Kind, &retentionSource)
	if w == nil {
		return nil
	}
	var all []*v1alpha1.Retention
	for _, stored := range w.List() {
		if e := entry(stored); !e.malformed {
			all = append(all, e.Digest.Value.(*v1alpha1.Retention))
		}
	}
	return all
}

// Watched lists, in order, the kinds whose metadata is watched.
func (c *Cache) Watched() (all []schema.GroupKind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.watches {
		if !key.whole {
			all = append(all, key.kind)
		}
	}
	slices.SortFunc(all, func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
	return all
}

// Seen returns the objects of a kind that were last seen, without waiting for their watch. It takes only those whose namespace passes the test, if there is one.
func (c *Cache) Seen(gk schema.GroupKind, inNamespace func(string) bool) (all []*object.Object) {
	w, _ := c.watch(gk, nil)
	if w == nil {
		return nil
	}
	for _, key := range w.ListKeys() {
		name, _ := cache.ParseObjectName(key) // the store has made it
		if inNamespace != nil && !inNamespace(name.Namespace) {
			continue
		}
		if e := w.get(name.Namespace, name.Name); e != nil {
			all = append(all, e.Object)
		}
	}
	return all
}

// Peek is Seen for one object. It returns nil if that has not been seen.
func (c *Cache) Peek(ref object.Ref) *object.Object {
	if w, _ := c.watch(ref.GroupKind(), nil); w != nil {
		if e := w.get(ref.Namespace, ref.Name); e != nil {
			return e.Object
		}
	}
	return nil
}

// WithEndedKeep lists the watched objects which say that a keep has ended.
func (c *Cache) WithEndedKeep() []*object.Object { return c.everywhere(withEndedKeep) }

// Marked lists the watched objects that have a tag or a marker's key, and that lead to the app.
func (c *Cache) Marked(key object.AppKey) []object.Ref {
	var refs []object.Ref
	for _, o := range c.everywhere(markedOf(key)) {
		refs = append(refs, o.Ref)
	}
	return refs
}

// ClaimsNaming lists the claims of all namespaces whose annotation names an app of that name.
func (c *Cache) ClaimsNaming(release string) []*object.Object {
	return c.everywhere(claimsOf("", release))
}

// everywhere asks the index of each watch.
func (c *Cache) everywhere(key string) []*object.Object {
	c.mu.Lock()
	watches := slices.Collect(maps.Values(c.watches))
	c.mu.Unlock()
	var objects []*object.Object
	for _, w := range watches {
		objects = append(objects, w.objects(key)...)
	}
	return objects
}

var retentionSource = app.Source{
	Kind: RetentionKind.GroupKind(),
	Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
		r, err := toRetention(u)
		return app.Digest{Value: r, Apps: []object.AppKey{{Namespace: u.GetNamespace(), Name: u.GetName()}}}, err
	},
}
