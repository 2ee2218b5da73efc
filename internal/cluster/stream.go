package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// timeoutSlack is how much sooner than asked a watch may end, and still count as having timed out.
const timeoutSlack = 5 * time.Second

var errInterrupted = errors.New("its watch is interrupted")

// feed is how to list and watch one kind.
type feed struct {
	example runtime.Object
	// list visits the objects of one page.
	list  func(ctx context.Context, options metav1.ListOptions, visit func(raw any)) (metav1.ListMeta, error)
	watch cache.WatchFuncWithContext
}

// shrunk carries what a store holds of an object through the reflector, which gathers all pages of a list before it stores any.
type shrunk struct{ stored any }

func (shrunk) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (s shrunk) DeepCopyObject() runtime.Object { return s } // what is stored never changes

// stream is one list of a kind, and the changes that follow it without a break.
//
// It never resumes a watch that has broken, as client-go would. The API server may have come back with a
// restored etcd, where the old resource version lies in the future or in another past, and would then send nothing.
type stream struct {
	*store
	feed feed
	// current is called when the store has caught up.
	current func()

	listed bool
	// openUntil is when the open watch times out; zero if none is open.
	openUntil    time.Time
	watchFailure error
}

// run fills the store, and returns why it has stopped doing so.
func (s *stream) run(ctx context.Context, name string) error {
	lists := &cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}
	err := cache.NewReflectorWithOptions(lists, s.feed.example, s, cache.ReflectorOptions{Name: name}).ListAndWatchWithContext(ctx)
	if err == nil || errors.Is(err, errInterrupted) {
		return cmp.Or(s.watchFailure, errInterrupted)
	}
	return err
}

func (s *stream) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	s.openUntil = time.Time{}
	options.ResourceVersion = "" // the reflector's "0" would accept a list of any age
	page := &internalversion.List{}
	var err error
	page.ListMeta, err = s.feed.list(ctx, options, func(raw any) { page.Items = append(page.Items, shrunk{s.shrink(raw)}) })
	return page, err
}

// watch hides the cause of a failure from the reflector, which would retry some at its own slow pace.
func (s *stream) watch(ctx context.Context, options metav1.ListOptions) (events apiwatch.Interface, err error) {
	resumes := s.listed && !s.openUntil.IsZero()
	if resumes && time.Until(s.openUntil) > timeoutSlack {
		return nil, errInterrupted
	}
	if events, s.watchFailure = s.feed.watch(ctx, options); s.watchFailure != nil {
		return nil, errInterrupted
	}
	s.openUntil = time.Now().Add(time.Duration(*options.TimeoutSeconds) * time.Second)
	if s.listed && !resumes {
		s.current()
	}
	return events, nil
}

// Replace implements cache.ReflectorStore. A list comes through the watch, or on older servers before it.
func (s *stream) Replace(list []any, version string) error {
	for i, item := range list {
		if item, ok := item.(shrunk); ok {
			list[i] = item.stored
		}
	}
	if err := s.store.Replace(list, version); err != nil {
		return err
	}
	if s.listed = true; !s.openUntil.IsZero() {
		s.current()
	}
	return nil
}
