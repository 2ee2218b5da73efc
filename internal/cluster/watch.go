package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/kinds"
)

// A reader waits for a watch's first list until this long after its start. The
// longer wait is for the kinds without which no release can have a pass.
const firstListWait, essentialListWait = 5 * time.Second, time.Minute

var errNotListed = errors.New("its first list has not arrived")

// watch follows one kind in all namespaces.
type watch struct {
	resource     schema.GroupVersionResource
	informer     cache.SharedIndexInformer
	patientUntil time.Time
	stop         context.CancelFunc
	// answered is closed once the first list has been handled or has failed.
	answered chan struct{}
	answer   func()
	// changed is called when the kind becomes readable, or stops being so.
	changed func()

	mu      sync.Mutex
	listed  bool
	refusal error
}

// startWatch watches metadata only, unless there is a source to digest whole objects.
func (c *Cache) startWatch(kind *kinds.Kind, source *core.Source) *watch {
	ctx, stop := context.WithCancel(c.ctx)
	wait := firstListWait
	if kind.GroupKind == retentionSource.Kind || slices.Contains(RecordKinds(), kind.GroupKind) {
		wait = essentialListWait
	}
	w := &watch{resource: kind.Resource, patientUntil: time.Now().Add(wait), stop: stop, answered: make(chan struct{}),
		changed: func() { c.listener.KindChanged(kind.GroupKind) }}
	w.answer = sync.OnceFunc(func() { close(w.answered) })

	var example runtime.Object = &metav1.PartialObjectMetadata{}
	api := c.Metadata.Resource(kind.Resource)
	lists := listWatch(w, api.List, api.Watch)
	if source != nil {
		whole := c.Dynamic.Resource(kind.Resource)
		example, lists = &unstructured.Unstructured{}, listWatch(w, whole.List, whole.Watch)
	}
	w.informer = cache.NewSharedIndexInformer(lists, example, 0, cache.Indexers{indexName: indexKeys})
	// These three fail only on an informer that has started.
	_ = w.informer.SetTransform(func(raw any) (any, error) { return toStored(kind.GroupKind, source, raw), nil })
	_ = w.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *cache.Reflector, err error) {
		log.FromContext(ctx).V(1).Info("watch failed", "kind", kind.String(), "error", err.Error())
	})
	handler, _ := w.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(added any) { c.listener.ObjectChanged(nil, entry(added)) },
		UpdateFunc: func(old, updated any) { c.listener.ObjectChanged(entry(old), entry(updated)) },
		DeleteFunc: func(deleted any) { c.listener.ObjectChanged(entry(deleted), nil) },
	})
	go w.informer.RunWithContext(ctx)
	go func() {
		defer w.answer()
		if cache.WaitFor(ctx, "", handler.HasSyncedChecker()) {
			w.mu.Lock()
			w.listed = true
			w.mu.Unlock()
			w.changed()
		}
	}()
	return w
}

func listWatch[L runtime.Object](w *watch,
	list func(context.Context, metav1.ListOptions) (L, error),
	follow func(context.Context, metav1.ListOptions) (apiwatch.Interface, error),
) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			objects, err := list(ctx, options)
			if err != nil {
				w.note(err)
			}
			return objects, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			events, err := follow(ctx, options)
			w.note(err)
			return events, err
		},
	}
}

// note keeps track of refusals. A lost connection is none: it says nothing about
// this kind, and what could do harm is planned from fresh reads anyway.
func (w *watch) note(err error) {
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) && !apierrors.IsServiceUnavailable(err) {
		return
	}
	w.mu.Lock()
	changed := (err == nil) != (w.refusal == nil)
	w.refusal = err
	w.mu.Unlock()
	if err != nil {
		w.answer()
	}
	if changed {
		w.changed()
	}
}

// readable returns nil if the watch's store can be trusted.
func (w *watch) readable(ctx context.Context) error {
	select {
	case <-w.answered:
	case <-ctx.Done():
	case <-time.After(time.Until(w.patientUntil)):
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refusal == nil && !w.listed {
		return errNotListed
	}
	return w.refusal
}

func (w *watch) get(namespace, name string) *Entry {
	found, _, _ := w.informer.GetStore().GetByKey(cache.NewObjectName(namespace, name).String()) // never fails
	return entry(found)
}

func (w *watch) find(key string) []*Entry {
	found, _ := w.informer.GetIndexer().ByIndex(indexName, key) // fails only for an unknown index
	entries := make([]*Entry, len(found))
	for i := range found {
		entries[i] = entry(found[i])
	}
	return entries
}

func (w *watch) objects(key string) []*core.Object {
	var objects []*core.Object
	for _, e := range w.find(key) {
		objects = append(objects, e.Object)
	}
	return objects
}
