package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/kinds"
)

const (
	// fewObjects is how many objects of one kind and namespace are read one by one; more take one list.
	fewObjects = 8
	// parallelReads bounds the requests that one Look has under way.
	parallelReads = 16
	// A page of metadata, and one of whole objects, has at most this many.
	pageSize, wholePageSize = 2000, 250
)

// Live is a Cluster that asks the API server each time. It reads objects by
// listing their metadata, so it needs no right to get them.
type Live struct {
	*connection
	rediscover func() error
	failure    atomic.Pointer[error]
}

// Live returns a Cluster that asks afresh. It repeats discovery at most once and remembers a failed read, so each pass takes a new one.
func (c *connection) Live() *Live {
	l := &Live{connection: c}
	l.rediscover = sync.OnceValue(func() error { return l.note(c.Rediscover()) })
	return l
}

// Failure is why one of its reads has failed, if any has. No watch tells when it would succeed.
func (l *Live) Failure() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *Live) note(err error) error {
	if err != nil {
		l.failure.CompareAndSwap(nil, &err)
	}
	return err
}

// Kind implements Cluster. Before it calls a kind absent, it asks the cluster afresh.
func (l *Live) Kind(gk schema.GroupKind) (*kinds.Kind, error) {
	if kind, _ := l.Kinds().Lookup(gk); kind != nil {
		return kind, nil
	}
	if err := l.rediscover(); err != nil {
		return nil, err
	}
	return l.Kinds().Lookup(gk)
}

// List returns the objects of a kind in a namespace, or in all if that is empty.
func (l *Live) List(ctx context.Context, gk schema.GroupKind, namespace string, options metav1.ListOptions) (objects []*object.Object, err error) {
	err = l.EachMetadata(ctx, gk, namespace, options, func(meta *metav1.PartialObjectMetadata) { objects = append(objects, l.tools.Digest(gk, meta)) })
	if err != nil {
		return nil, err
	}
	return objects, nil
}

// EachMetadata is List for one who needs more of the metadata than an Object has.
func (l *Live) EachMetadata(ctx context.Context, gk schema.GroupKind, namespace string, options metav1.ListOptions, visit func(*metav1.PartialObjectMetadata)) error {
	kind, err := l.Kind(gk)
	if err != nil || kind == nil || !kind.Stored || !kind.Namespaced && namespace != "" {
		return err
	}
	for options.Limit = pageSize; ; {
		page, err := l.api.ListMetadata(ctx, Address{Resource: kind.Resource, Namespace: namespace}, options, visit)
		if err != nil {
			return l.unlessGone(gk, err)
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return nil
		}
	}
}

// unlessGone drops the error of a request for a kind that has just been removed.
func (l *Live) unlessGone(gk schema.GroupKind, err error) error {
	if apierrors.IsNotFound(err) && l.rediscover() == nil {
		if kind, unknown := l.Kinds().Lookup(gk); kind == nil && unknown == nil {
			return nil
		}
	}
	return l.note(err)
}

// Look implements Cluster.
func (l *Live) Look(ctx context.Context, refs []object.Ref) map[object.Ref]app.Lookup {
	batches := map[object.Ref][]object.Ref{}
	for _, ref := range refs {
		place := object.NewRef(ref.GroupKind(), ref.Namespace, "")
		batches[place] = append(batches[place], ref)
	}
	var (
		mu    sync.Mutex
		group errgroup.Group
		seen  = make(map[object.Ref]app.Lookup, len(refs))
	)
	group.SetLimit(parallelReads)
	look := func(options metav1.ListOptions, wanted ...object.Ref) {
		group.Go(func() error {
			objects, err := l.List(ctx, wanted[0].GroupKind(), wanted[0].Namespace, options)
			found := make(map[object.Ref]*object.Object, len(objects))
			for _, o := range objects {
				found[o.Ref] = o
			}
			mu.Lock()
			defer mu.Unlock()
			for _, ref := range wanted {
				seen[ref] = app.Lookup{Object: found[ref], Unreadable: phrase.Cause(err)}
			}
			return nil
		})
	}
	for _, batch := range batches {
		if len(batch) > fewObjects {
			look(metav1.ListOptions{}, batch...)
			continue
		}
		for _, ref := range batch {
			look(metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", ref.Name).String()}, ref)
		}
	}
	_ = group.Wait() // failures are in the lookups
	l.GetNamespaces(ctx, seen)
	return seen
}

// GetNamespaces asks by name for each Namespace that could not be listed. The admin of one may get it, and may list none.
func (l *Live) GetNamespaces(ctx context.Context, seen map[object.Ref]app.Lookup) {
	for ref, found := range seen {
		if ref.GroupKind() != object.NamespaceKind || ref.Name == "" || found.Unreadable != phrase.Forbidden {
			continue
		}
		if o, err := l.Get(ctx, ref); err == nil {
			seen[ref] = app.Lookup{Object: o}
		}
	}
}

// Records implements Cluster.
func (l *Live) Records(ctx context.Context, key object.AppKey) ([]*object.Object, error) {
	return l.recordsIn(ctx, l.tools.Of(key).Storage(), key.Namespace, key.Name)
}

// FindRecords lists the records of all tools. An empty namespace or name stands for any. The name is that of an object.AppKey.
// It passes over the apps other than releases if the user may not list them, as most tenants may not. Their objects then seem to be of no app.
func (l *Live) FindRecords(ctx context.Context, namespace, name string) (records []*object.Object, err error) {
	kind, _ := object.AppKey{Name: name}.Split()
	for _, storage := range l.tools.Storage() {
		if name != "" && storage.Kind != kind {
			continue
		}
		found, err := l.recordsIn(ctx, storage, namespace, name)
		if err != nil && (storage.Kind == object.ReleaseKind || !apierrors.IsForbidden(err)) {
			return nil, err
		}
		records = append(records, found...)
	}
	return records, nil
}

func (l *Live) recordsIn(ctx context.Context, storage app.Storage, namespace, name string) ([]*object.Object, error) {
	var want labels.Set
	if storage.Labels != nil {
		want = storage.Labels(name)
	}
	selector, err := labels.ValidatedSelectorFromSet(want)
	if err != nil {
		return nil, nil //nolint:nilerr // no record can carry a name that is no label value
	}
	var records []*object.Object
	for _, gk := range storage.RecordKinds {
		// Most clusters lack most tools, and asking afresh for each would cost a command more than all its other reads.
		if kind, unknown := l.Kinds().Lookup(gk); kind == nil && unknown == nil {
			continue
		}
		objects, err := l.List(ctx, gk, namespace, metav1.ListOptions{LabelSelector: selector.String()})
		if err != nil {
			return nil, fmt.Errorf("list the records of %ss: %w", storage.Kind, err)
		}
		records = append(records, objects...)
	}
	return slices.DeleteFunc(records, func(o *object.Object) bool {
		key, _, ok := storage.Identify(o)
		return !ok || name != "" && key.Name != name
	}), nil
}
