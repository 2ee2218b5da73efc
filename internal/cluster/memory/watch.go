package memory

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"keeper.dev/keeper/internal/cluster"
)

// backlog is how many events a client may leave unread. Then its watch ends, as on a real API server.
const backlog = 64

// Watch is one open watch.
type Watch struct {
	server *Server
	in     key
	whole  bool
	events chan apiwatch.Event
	// version is the resource version up to which it has told of the changes.
	version int
}

// Watch implements cluster.API. It takes no selector, and never times out.
func (s *Server) Watch(ctx context.Context, at cluster.Address, options metav1.ListOptions) (apiwatch.Interface, error) {
	return s.watch(ctx, at, options, true)
}

// WatchMetadata implements cluster.API, as Watch does.
func (s *Server) WatchMetadata(ctx context.Context, at cluster.Address, options metav1.ListOptions) (apiwatch.Interface, error) {
	return s.watch(ctx, at, options, false)
}

func (s *Server) watch(ctx context.Context, at cluster.Address, options metav1.ListOptions, whole bool) (apiwatch.Interface, error) {
	if options.LabelSelector+options.FieldSelector != "" {
		return nil, apierrors.NewBadRequest("the server in memory takes no selector for a watch")
	}
	return serve(ctx, s, at, func(in key) (apiwatch.Interface, error) {
		w := &Watch{server: s, in: in, whole: whole, version: s.version}
		marksEnd := options.SendInitialEvents != nil && *options.SendInitialEvents
		var present []*object
		if since, _ := strconv.Atoi(options.ResourceVersion); since == 0 || marksEnd {
			present = s.where(in.covers)
		} else if w.version = since; since < s.version-len(s.history) {
			return nil, apierrors.NewResourceExpired("the resource version is too old")
		}
		w.events = make(chan apiwatch.Event, len(present)+backlog)
		for _, o := range present {
			w.events <- w.event(apiwatch.Added, o)
		}
		if marksEnd {
			w.events <- w.event(apiwatch.Bookmark, &object{key: in, meta: metav1.ObjectMeta{
				ResourceVersion: strconv.Itoa(s.version), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"},
			}})
		}
		s.watches = append(s.watches, w)
		s.tellWatches()
		return w, nil
	})
}

// HoldWatches makes every watch lag: from now on it tells of a change only when Advance is called.
func (s *Server) HoldWatches() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = true
}

// Watches lists the open ones, in an order that does not depend on which was opened first. To stop one is to break it.
func (s *Server) Watches() []*Watch { return s.watchesThat(func(*Watch) bool { return true }) }

// Lagging lists those that have a change to tell of.
func (s *Server) Lagging() []*Watch { return s.watchesThat((*Watch).lags) }

func (s *Server) watchesThat(test func(*Watch) bool) (found []*Watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watches {
		if test(w) {
			found = append(found, w)
		}
	}
	slices.SortFunc(found, func(a, b *Watch) int { return cmp.Compare(a.String(), b.String()) })
	return found
}

func (s *Server) tellWatches() {
	if s.held {
		return
	}
	for _, w := range slices.Clone(s.watches) {
		for moved := true; moved; {
			moved = w.lags() && w.advance()
		}
	}
}

// Advance tells of the next change, if there is one.
func (w *Watch) Advance() {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	if slices.Contains(w.server.watches, w) && w.lags() {
		w.advance()
	}
}

// next is the first change that the watch has not passed.
func (w *Watch) next() change {
	return w.server.history[len(w.server.history)-(w.server.version-w.version)]
}

// lags passes over the changes of other objects.
func (w *Watch) lags() bool {
	for ; w.version < w.server.version; w.version++ {
		if c := w.next(); w.in.covers(cmp.Or(c.old, c.next)) {
			return true
		}
	}
	return false
}

// advance reports whether the watch is still open.
func (w *Watch) advance() bool {
	c := w.next()
	w.version++
	what, o := apiwatch.Modified, c.next
	if c.old == nil {
		what = apiwatch.Added
	} else if c.next == nil {
		what, o = apiwatch.Deleted, c.old.withMeta(func(meta *metav1.ObjectMeta) { meta.ResourceVersion = strconv.Itoa(w.version) })
	}
	select {
	case w.events <- w.event(what, o):
		return true
	default:
		w.end()
		return false
	}
}

func (w *Watch) event(what apiwatch.EventType, o *object) apiwatch.Event {
	var sent runtime.Object
	if w.whole {
		sent = o.whole()
	} else {
		sent = o.partial()
	}
	return apiwatch.Event{Type: what, Object: sent}
}

func (w *Watch) end() {
	if i := slices.Index(w.server.watches, w); i >= 0 {
		w.server.watches = slices.Delete(w.server.watches, i, i+1)
		close(w.events)
	}
}

// Stop implements watch.Interface.
func (w *Watch) Stop() {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	w.end()
}

// ResultChan implements watch.Interface.
func (w *Watch) ResultChan() <-chan apiwatch.Event { return w.events }

func (w *Watch) String() string {
	if w.whole {
		return w.in.kind.resource.Resource
	}
	return w.in.kind.resource.Resource + " (metadata)"
}
