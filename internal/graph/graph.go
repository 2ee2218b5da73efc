// Package graph reads from a cluster what the questions of package cascade turn out to need.
package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/kinds"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/terminal"
)

// parallelReads bounds the wants that are served at once.
const parallelReads = 16

// Reader fills one graph, and asks the cluster for each fact only once.
type Reader struct {
	live *cluster.Live
	// everywhere has the whole objects that can be found only in a list of the whole cluster.
	everywhere *cluster.Listing
	kinds      *kinds.Table
	progress   *terminal.Progress
	// known is set by Within.
	known *known
	// tried is set by Broadly. It has the sorts of want that have been put to the whole cluster.
	tried map[any]bool

	mu    sync.Mutex
	graph *cascade.Graph
	lists map[cascade.Place]func() *cascade.Listing
	// unread has a sentence for each kind whose whole objects could not be read.
	unread []string
}

// New makes no request. The progress bar may be nil.
func New(client cluster.Cluster, guard object.Guard, progress *terminal.Progress) *Reader {
	table := client.Kinds()
	g := cascade.NewGraph(client.Tools(), table, guard)
	g.RuleOf = func(ref object.Ref, body object.Mapping) app.Rule { return policy.RuleOf(ref, body, table) }
	return &Reader{live: client.Live(), everywhere: client.Listing(""), kinds: table, progress: progress, graph: g, lists: map[cascade.Place]func() *cascade.Listing{}}
}

// WholeCluster sets the graph's field of that name.
func (r *Reader) WholeCluster() *Reader {
	r.graph.WholeCluster = true
	return r
}

// known is a look at a cluster that has been taken already.
type known struct {
	objects map[schema.GroupKind][]*object.Object
	apps    map[object.AppKey]*cascade.App
}

// Within makes the reader list no metadata and read no app. It takes those that it is given for all that there are.
func (r *Reader) Within(objects []*object.Object, apps map[object.AppKey]*cascade.App) *Reader {
	r.known = &known{objects: map[schema.GroupKind][]*object.Object{}, apps: apps}
	for _, o := range objects {
		r.known.objects[o.Ref.GroupKind()] = append(r.known.objects[o.Ref.GroupKind()], o)
	}
	for _, kind := range r.kinds.Stored() {
		r.graph.AddListing(cascade.Place{Kind: kind.GroupKind}, cascade.NewListing(r.known.objects[kind.GroupKind], nil))
	}
	for key, a := range apps {
		r.graph.AddApp(key, a)
	}
	return r
}

// Unread names the kinds whose whole objects were wanted, and could not be read.
func (r *Reader) Unread() []string { return slices.Compact(slices.Sorted(slices.Values(r.unread))) }

// Ask puts a question until the graph has all that it depends on. A read that fails becomes a fact, and shows in the answer.
func Ask[T any](ctx context.Context, r *Reader, question func(*cascade.Graph) T) T {
	for {
		answer, wanted := question(r.graph), r.graph.Wanted()
		if wanted.Empty() {
			return answer
		}
		r.serve(ctx, wanted)
	}
}

func (r *Reader) serve(ctx context.Context, wanted cascade.Wants) {
	var reads []func()
	for key := range wanted.Apps {
		reads = append(reads, func() { r.App(ctx, key) })
	}
	for _, want := range r.widen(wanted) {
		reads = append(reads, func() { r.readBodies(ctx, want) })
	}
	for p := range wanted.Listings {
		// The whole cluster's listing will do. If it fails, this one is wanted again.
		if p.Namespace == "" || !wanted.Listings.Has(cascade.Place{Kind: p.Kind}) {
			reads = append(reads, func() { r.List(ctx, p) })
		}
	}
	r.progress.Add(len(reads))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for _, read := range reads {
		group.Go(func() error {
			read()
			r.progress.Step()
			return nil
		})
	}
	_ = group.Wait() // no read returns an error
}

func (r *Reader) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// List adds a listing to the graph. It waits for one that is under way, rather than asking again.
func (r *Reader) List(ctx context.Context, p cascade.Place) *cascade.Listing {
	var read func() *cascade.Listing
	r.locked(func() {
		if r.lists[p] == nil {
			r.lists[p] = sync.OnceValue(func() *cascade.Listing {
				l := cascade.NewListing(r.live.List(ctx, p.Kind, p.Namespace, metav1.ListOptions{}))
				r.locked(func() { r.graph.AddListing(p, l) })
				return l
			})
		}
		read = r.lists[p]
	})
	return read()
}

func (r *Reader) readBodies(ctx context.Context, want cascade.BodyWant) {
	var found []app.Found
	var malformed error
	err := r.live.Listing(want.Namespace).Whole(ctx, want.Source.Kind, want.Namespace, func(whole *unstructured.Unstructured) {
		o := r.live.Tools().Digest(want.Source.Kind, whole)
		if digest, err := want.Source.Digest(whole); err != nil {
			malformed = fmt.Errorf("%s %w", o.Ref, cluster.ErrMalformed)
		} else {
			found = append(found, app.Found{Object: o, Value: digest.Value})
		}
	})
	r.locked(func() {
		if err = cmp.Or(err, malformed); err != nil {
			r.unread = append(r.unread, want.Source.Kind.String()+": "+phrase.Cause(err))
		}
		r.graph.AddBodies(want, found, err)
	})
}

// App adds an app to the graph.
func (r *Reader) App(ctx context.Context, key object.AppKey) *cascade.App {
	a := &cascade.App{Snapshot: &app.Snapshot{Key: key}}
	if r.known == nil {
		a = r.observe(ctx, key)
	}
	r.locked(func() { r.graph.AddApp(key, a) })
	return a
}

// observe reads an app as the controller does, and makes the controller's plan.
func (r *Reader) observe(ctx context.Context, key object.AppKey) *cascade.App {
	const tries = 5
	guard := r.graph.Guard
	// Parents act whether or not Keeper was told to read them, and a command follows nothing upstream.
	settings := guard.Settings
	settings.Adapters, settings.Upstream = nil, ""
	for try := 1; ; try++ {
		seen := &view{Cluster: r.live, reader: r}
		snapshot, err := (&engine.Engine{Cluster: seen, Settings: settings, Index: engine.Named{}, OnlyLooks: true}).Observe(ctx, key)
		switch {
		case errors.Is(err, app.ErrStale) && try < tries:
			continue
		case err != nil:
			return &cascade.App{Unread: phrase.Cause(err)}
		}
		found := &cascade.App{Snapshot: snapshot, RetentionUnread: seen.retentionUnread}
		if guard.Installed {
			found.Report = plan.New(snapshot).Report
		}
		return found
	}
}
