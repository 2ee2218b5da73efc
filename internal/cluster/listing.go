package cluster

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/kinds"
)

// Listing is a Cluster that lists each kind once and answers from memory, for a
// command that looks at many apps. It never sees a later change.
type Listing struct {
	*live
	// Revisions are the records that Records gives for each app. The caller fills them in.
	Revisions app.Records

	// namespace is empty if each list covers the cluster.
	namespace string
	metadata  memo[map[string][]*object.Object]
	byRef     memo[map[object.Ref]*object.Object]
	digested  memo[map[object.Ref][]*Entry]
}

// live lets a Listing embed a Live, and still have the method of that name.
type live = Live

// Listing is for a look at one namespace or, if that is empty, at all.
func (c *connection) Listing(namespace string) *Listing {
	return &Listing{live: c.Live(), namespace: namespace}
}

// memo has the result of one list for each place: a kind and a namespace.
type memo[T any] struct{ results sync.Map }

func (m *memo[T]) of(place object.Ref, list func() (T, error)) (T, error) {
	once, _ := m.results.LoadOrStore(place, sync.OnceValues(list))
	return once.(func() (T, error))()
}

// place is what to list in order to see a kind in a namespace.
func (l *Listing) place(gk schema.GroupKind, namespace string) object.Ref {
	if l.namespace == "" {
		return Any(gk, "")
	}
	return Any(gk, namespace)
}

// byNamespace has the objects of a place under their namespaces, and all of them under the empty one.
func (l *Listing) byNamespace(ctx context.Context, place object.Ref) (map[string][]*object.Object, error) {
	return l.metadata.of(place, func() (map[string][]*object.Object, error) {
		objects, err := l.List(ctx, place.GroupKind(), place.Namespace, metav1.ListOptions{})
		byNamespace := map[string][]*object.Object{"": objects}
		for _, o := range objects {
			if o.Ref.Namespace != "" {
				byNamespace[o.Ref.Namespace] = append(byNamespace[o.Ref.Namespace], o)
			}
		}
		return byNamespace, err
	})
}

func (l *Listing) matching(ctx context.Context, gk schema.GroupKind, namespace string, test func(*object.Object) bool) (objects []*object.Object, err error) {
	byNamespace, err := l.byNamespace(ctx, l.place(gk, namespace))
	for _, o := range byNamespace[namespace] {
		if test(o) {
			objects = append(objects, o)
		}
	}
	return objects, err
}

// Everything lists the Listing's namespace and the cluster-scoped objects.
func (l *Listing) Everything(ctx context.Context, progress app.Progress) Scan {
	return l.scan(progress, func(kind kinds.Kind) ([]*object.Object, error) {
		place := Any(kind.GroupKind, "")
		if kind.Namespaced {
			place.Namespace = l.namespace
		}
		byNamespace, err := l.byNamespace(ctx, place)
		if err != nil && l.namespace != "" && kind.GroupKind == object.NamespaceKind {
			if own := LookAt(ctx, l, object.NewRef(object.NamespaceKind, "", l.namespace)).Object; own != nil {
				return []*object.Object{own}, err
			}
		}
		return byNamespace[""], err
	})
}

// Look implements Cluster.
func (l *Listing) Look(ctx context.Context, refs []object.Ref) map[object.Ref]app.Lookup {
	seen := make(map[object.Ref]app.Lookup, len(refs))
	for _, ref := range refs {
		place := l.place(ref.GroupKind(), ref.Namespace)
		index, err := l.byRef.of(place, func() (map[object.Ref]*object.Object, error) {
			byNamespace, err := l.byNamespace(ctx, place)
			index := make(map[object.Ref]*object.Object, len(byNamespace[""]))
			for _, o := range byNamespace[""] {
				index[o.Ref] = o
			}
			return index, err
		})
		seen[ref] = app.Lookup{Object: index[ref], Unreadable: phrase.Cause(err)}
	}
	l.GetNamespaces(ctx, seen)
	return seen
}

// Records implements Cluster.
func (l *Listing) Records(_ context.Context, key object.AppKey) (records []*object.Object, _ error) {
	if key.Namespace != "" {
		return l.Revisions[key], nil
	}
	for other, found := range l.Revisions {
		if key.Means(other) {
			records = append(records, found...)
		}
	}
	return records, nil
}

// Retention implements Cluster.
func (l *Listing) Retention(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error) {
	return readRetention(ctx, l, key)
}

// Read implements Cluster. One kind must always come with the same Source.
func (l *Listing) Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	place := l.place(source.Kind, about.Namespace)
	if about.GroupKind() != source.Kind {
		place.Namespace = ""
	}
	index, err := l.digested.of(place, func() (map[object.Ref][]*Entry, error) {
		index := map[object.Ref][]*Entry{}
		return index, l.each(ctx, place, func(whole *unstructured.Unstructured) {
			entry := digestEntry(l.tools.Vocabulary, source, whole)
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

// Claims implements Cluster.
func (l *Listing) Claims(ctx context.Context, namespace, release string) ([]*object.Object, error) {
	return l.matching(ctx, object.ClaimKind, namespace, func(o *object.Object) bool { return o.TraceableTo(release) })
}

// Contents implements Cluster.
func (l *Listing) Contents(ctx context.Context, container object.Ref) (objects []*object.Object, complete bool) {
	if container.GroupKind() != object.NamespaceKind {
		kind, err := l.Kinds().Defined(container.Name)
		if kind != nil {
			objects, err = l.matching(ctx, kind.GroupKind, "", (*object.Object).HasKeepKeys)
		}
		return objects, err == nil
	}
	complete = len(l.Kinds().Failed()) == 0
	for _, kind := range l.scannedKinds() {
		if kind.Namespaced {
			marked, err := l.matching(ctx, kind.GroupKind, container.Name, (*object.Object).HasKeepKeys)
			objects, complete = append(objects, marked...), complete && err == nil
		}
	}
	return objects, complete
}
