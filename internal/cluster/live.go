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

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/kinds"
)

const (
	// fewObjects is how many objects of one kind and namespace are read one by one; more take one list.
	fewObjects = 8
	// parallelReads bounds the requests that one view has under way.
	parallelReads = 16
	// A page of metadata, and one of whole objects, has at most this many.
	pageSize, wholePageSize = 2000, 250
)

// Live is a View that asks the API server each time. It reads objects by
// listing their metadata, so it needs no right to get them.
type Live struct {
	*Client
	rediscover func() error
	failure    atomic.Pointer[error]
}

// Live returns a view for one pass.
func (c *Client) Live() *Live {
	l := &Live{Client: c}
	l.rediscover = sync.OnceValue(func() error { return l.note(c.Kinds.Refresh()) })
	return l
}

// Failure is why one of the view's reads has failed, if any has. No watch tells when it would succeed.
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

// Kind implements View. Before it calls a kind absent, it asks the cluster afresh.
func (l *Live) Kind(gk schema.GroupKind) (*kinds.Kind, error) {
	if kind, _ := l.Kinds.Table().Lookup(gk); kind != nil {
		return kind, nil
	}
	if err := l.rediscover(); err != nil {
		return nil, err
	}
	return l.Kinds.Table().Lookup(gk)
}

// List returns the objects of a kind in a namespace, or in all if that is empty.
func (l *Live) List(ctx context.Context, gk schema.GroupKind, namespace string, options metav1.ListOptions) ([]*core.Object, error) {
	kind, err := l.Kind(gk)
	if err != nil || kind == nil || !kind.Stored || !kind.Namespaced && namespace != "" {
		return nil, err
	}
	var objects []*core.Object
	for options.Limit = pageSize; ; {
		page, err := l.Metadata.Resource(kind.Resource).Namespace(namespace).List(ctx, options)
		if err != nil {
			return nil, l.unlessGone(gk, err)
		}
		for i := range page.Items {
			objects = append(objects, core.NewObject(gk, &page.Items[i]))
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return objects, nil
		}
	}
}

// unlessGone drops the error of a request for a kind that has just been removed.
func (l *Live) unlessGone(gk schema.GroupKind, err error) error {
	if apierrors.IsNotFound(err) && l.rediscover() == nil {
		if kind, unknown := l.Kinds.Table().Lookup(gk); kind == nil && unknown == nil {
			return nil
		}
	}
	return l.note(err)
}

// Look implements View.
func (l *Live) Look(ctx context.Context, refs []core.Ref) map[core.Ref]core.Sighting {
	batches := map[core.Ref][]core.Ref{}
	for _, ref := range refs {
		place := core.NewRef(ref.GroupKind(), ref.Namespace, "")
		batches[place] = append(batches[place], ref)
	}
	var (
		mu    sync.Mutex
		group errgroup.Group
		seen  = make(map[core.Ref]core.Sighting, len(refs))
	)
	group.SetLimit(parallelReads)
	look := func(options metav1.ListOptions, wanted ...core.Ref) {
		group.Go(func() error {
			objects, err := l.List(ctx, wanted[0].GroupKind(), wanted[0].Namespace, options)
			found := make(map[core.Ref]*core.Object, len(objects))
			for _, o := range objects {
				found[o.Ref] = o
			}
			mu.Lock()
			defer mu.Unlock()
			for _, ref := range wanted {
				seen[ref] = core.Sighting{Object: found[ref], Unreadable: core.Cause(err)}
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
	_ = group.Wait() // failures are in the sightings
	return seen
}

// Records implements View.
func (l *Live) Records(ctx context.Context, key core.ReleaseKey) ([]*core.Object, error) {
	return l.FindRecords(ctx, key.Namespace, key.Name)
}

// FindRecords lists records of both drivers. An empty namespace or name stands for any.
func (l *Live) FindRecords(ctx context.Context, namespace, name string) ([]*core.Object, error) {
	want := labels.Set{"owner": "helm"}
	if name != "" {
		want["name"] = name
	}
	selector, err := labels.ValidatedSelectorFromSet(want)
	if err != nil {
		return nil, nil //nolint:nilerr // no record can carry a name that is no label value
	}
	var records []*core.Object
	for _, gk := range RecordKinds() {
		objects, err := l.List(ctx, gk, namespace, metav1.ListOptions{LabelSelector: selector.String()})
		if err != nil {
			return nil, fmt.Errorf("list Helm's records: %w", err)
		}
		records = append(records, objects...)
	}
	return slices.DeleteFunc(records, func(o *core.Object) bool { _, _, ok := RecordOf(o); return !ok }), nil
}
