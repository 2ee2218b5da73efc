package cluster

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/kinds"
)

// Listing is a View that lists each kind once and answers from memory, for a
// command that looks at many releases. It never sees a later change.
type Listing struct {
	*Live
	// Revisions are the records that the view shows of each release.
	Revisions map[core.ReleaseKey][]*core.Object

	// namespace is empty if each list covers the cluster.
	namespace string
	metadata  memo[map[string][]*core.Object]
	byRef     memo[map[core.Ref]*core.Object]
	digested  memo[map[core.Ref][]*Entry]
}

var _ View = (*Listing)(nil)

// Listing returns a view for a look at one namespace or, if that is empty, at all.
func (c *Client) Listing(namespace string) *Listing {
	return &Listing{Live: c.Live(), namespace: namespace}
}

// memo has the result of one list for each place: a kind and a namespace.
type memo[T any] struct{ results sync.Map }

func (m *memo[T]) of(place core.Ref, list func() (T, error)) (T, error) {
	once, _ := m.results.LoadOrStore(place, sync.OnceValues(list))
	return once.(func() (T, error))()
}

// place is what to list in order to see a kind in a namespace.
func (l *Listing) place(gk schema.GroupKind, namespace string) core.Ref {
	if l.namespace == "" {
		return Any(gk, "")
	}
	return Any(gk, namespace)
}

// shelf has the objects of a place under their namespaces, and all of them under the empty one.
func (l *Listing) shelf(ctx context.Context, place core.Ref) (map[string][]*core.Object, error) {
	return l.metadata.of(place, func() (map[string][]*core.Object, error) {
		objects, err := l.List(ctx, place.GroupKind(), place.Namespace, metav1.ListOptions{})
		shelf := map[string][]*core.Object{"": objects}
		for _, o := range objects {
			if o.Ref.Namespace != "" {
				shelf[o.Ref.Namespace] = append(shelf[o.Ref.Namespace], o)
			}
		}
		return shelf, err
	})
}

func (l *Listing) matching(ctx context.Context, gk schema.GroupKind, namespace string, test func(*core.Object) bool) (objects []*core.Object, err error) {
	shelf, err := l.shelf(ctx, l.place(gk, namespace))
	for _, o := range shelf[namespace] {
		if test(o) {
			objects = append(objects, o)
		}
	}
	return objects, err
}

// Everything lists the view's namespace and the cluster-scoped objects.
func (l *Listing) Everything(ctx context.Context, progress Progress) Scan {
	return l.scan(progress, func(kind kinds.Kind) ([]*core.Object, error) {
		place := Any(kind.GroupKind, "")
		if kind.Namespaced {
			place.Namespace = l.namespace
		}
		shelf, err := l.shelf(ctx, place)
		return shelf[""], err
	})
}

// Look implements View.
func (l *Listing) Look(ctx context.Context, refs []core.Ref) map[core.Ref]core.Sighting {
	seen := make(map[core.Ref]core.Sighting, len(refs))
	for _, ref := range refs {
		place := l.place(ref.GroupKind(), ref.Namespace)
		index, err := l.byRef.of(place, func() (map[core.Ref]*core.Object, error) {
			shelf, err := l.shelf(ctx, place)
			index := make(map[core.Ref]*core.Object, len(shelf[""]))
			for _, o := range shelf[""] {
				index[o.Ref] = o
			}
			return index, err
		})
		seen[ref] = core.Sighting{Object: index[ref], Unreadable: core.Cause(err)}
	}
	return seen
}

// Records implements View.
func (l *Listing) Records(_ context.Context, key core.ReleaseKey) ([]*core.Object, error) {
	return l.Revisions[key], nil
}

// Retention implements View.
func (l *Listing) Retention(ctx context.Context, key core.ReleaseKey) (*v1alpha1.Retention, error) {
	return readRetention(ctx, l, key)
}

// Read implements View. One kind must always come with the same Source.
func (l *Listing) Read(ctx context.Context, source core.Source, about core.Ref) ([]core.Found, error) {
	place := l.place(source.Kind, about.Namespace)
	if about.GroupKind() != source.Kind {
		place.Namespace = ""
	}
	index, err := l.digested.of(place, func() (map[core.Ref][]*Entry, error) {
		index := map[core.Ref][]*Entry{}
		return index, l.each(ctx, place, func(whole *unstructured.Unstructured) {
			entry := digestEntry(source, whole)
			for _, name := range entry.Names() {
				index[name] = append(index[name], entry)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return found(slices.Clone(index[about]))
}

// Whole visits the whole objects of a kind in a namespace, or in all if that is empty. It asks the API server each time.
func (l *Listing) Whole(ctx context.Context, gk schema.GroupKind, namespace string, visit func(*unstructured.Unstructured)) error {
	return l.each(ctx, Any(gk, namespace), visit)
}

// Claims implements View.
func (l *Listing) Claims(ctx context.Context, namespace, release string) ([]*core.Object, error) {
	return l.matching(ctx, core.ClaimKind, namespace, func(o *core.Object) bool { return o.TraceableTo(release) })
}

// Contents implements View.
func (l *Listing) Contents(ctx context.Context, container core.Ref) (objects []*core.Object, complete bool) {
	if container.GroupKind() != core.NamespaceKind {
		kind, err := l.Kinds.Table().Defined(container.Name)
		if kind != nil {
			objects, err = l.matching(ctx, kind.GroupKind, "", (*core.Object).Noteworthy)
		}
		return objects, err == nil
	}
	complete = len(l.Kinds.Table().Failed()) == 0
	for _, kind := range l.lasting() {
		if kind.Namespaced {
			marked, err := l.matching(ctx, kind.GroupKind, container.Name, (*core.Object).Noteworthy)
			objects, complete = append(objects, marked...), complete && err == nil
		}
	}
	return objects, complete
}
