package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/internal/kinds"
)

const (
	// A reader waits this long for a watch to catch up. The longer wait is for
	// the kinds without which no app can have a pass.
	listWait, essentialListWait = 5 * time.Second, time.Minute
	// While the API server is up, a watch that keeps failing waits twice as long each time, within these bounds.
	firstRetry, lastRetry = 100 * time.Millisecond, 20 * time.Second
	// steady is how long a stream has to last for its end not to count as one more failure.
	steady = 5 * time.Second
)

var errNotListed = errors.New("its first list has not arrived")

// watch follows one kind in all namespaces.
type watch struct {
	*store
	*freshness
	resource schema.GroupVersionResource
	stop     context.CancelFunc
}

// startWatch watches metadata only, unless there is a source to digest whole objects.
func (c *Cache) startWatch(kind *kinds.Kind, source *app.Source) *watch {
	ctx, stop := context.WithCancel(c.ctx)
	longestWait := listWait
	if kind.GroupKind == retentionSource.Kind || slices.Contains(c.tools.RecordKinds(), kind.GroupKind) {
		longestWait = essentialListWait
	}
	w := &watch{
		resource: kind.Resource, stop: stop,
		store:     newStore(c.tools, func(raw any) any { return toStored(c.tools.Vocabulary, kind.GroupKind, source, raw) }, c.listener.ObjectChanged),
		freshness: newFreshness(longestWait, func() { c.listener.KindChanged(kind.GroupKind) }),
	}
	from := c.metadataFeed(kind)
	if source != nil {
		from = c.wholeFeed(kind)
	}
	go c.follow(ctx, kind.GroupKind, w, from)
	return w
}

func (c *Cache) metadataFeed(kind *kinds.Kind) feed {
	at := Address{Resource: kind.Resource}
	return feed{
		example: &metav1.PartialObjectMetadata{},
		list: func(ctx context.Context, options metav1.ListOptions, visit func(any)) (metav1.ListMeta, error) {
			return c.api.ListMetadata(ctx, at, options, func(meta *metav1.PartialObjectMetadata) { visit(meta) })
		},
		watch: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			return c.api.WatchMetadata(ctx, at, options)
		},
	}
}

func (c *Cache) wholeFeed(kind *kinds.Kind) feed {
	at := Address{Resource: kind.Resource}
	return feed{
		example: &unstructured.Unstructured{},
		list: func(ctx context.Context, options metav1.ListOptions, visit func(any)) (metav1.ListMeta, error) {
			options.Limit = min(options.Limit, wholePageSize)
			page, err := c.api.List(ctx, at, options)
			if err != nil {
				return metav1.ListMeta{}, err
			}
			for i := range page.Items {
				visit(&page.Items[i])
			}
			return metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}, nil
		},
		watch: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			return c.api.Watch(ctx, at, options)
		},
	}
}

// follow runs one stream after another, until ctx ends.
func (c *Cache) follow(ctx context.Context, gk schema.GroupKind, w *watch, from feed) {
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		began := time.Now()
		err := (&stream{store: w.store, feed: from, current: w.caughtUp}).run(ctx, gk.String())
		if ctx.Err() != nil {
			return
		}
		log.FromContext(ctx).V(1).Info("watch failed", "kind", gk.String(), "error", err.Error())
		if w.problem() == nil && time.Since(began) > steady {
			pause = firstRetry
		}
		w.fellBehind(err)
		switch away, back := c.server.awaitReturn(ctx); {
		case back:
			w.expect()
			pause = firstRetry
		case away: // that wait was pause enough, and another could miss the server's return
			pause = firstRetry
		default:
			select {
			case <-ctx.Done():
			case <-time.After(wait.Jitter(pause, 0.5)):
			}
		}
		for _, tool := range app.Each[app.Memoizer](c.tools) {
			tool.Reread(gk)
		}
		c.listener.Relisting(gk)
	}
}
