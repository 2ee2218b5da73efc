package preview

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/terminal"
)

// parallelReads bounds the wants that are served at once.
const parallelReads = 16

// reader gathers facts, and asks for each only once.
type reader struct {
	live     *cluster.Live
	progress *terminal.Progress

	mu    sync.Mutex
	facts *facts
	lists map[place]func() *listing
}

func newReader(ctx context.Context, client cluster.Cluster, progress *terminal.Progress) *reader {
	return &reader{live: client.Live(), progress: progress, lists: map[place]func() *listing{}, facts: &facts{
		kinds: client.Kinds(), keeper: readInstallation(ctx, client),
		listings: map[place]*listing{}, bodies: map[place]*bodies{}, releases: map[object.AppKey]*release{},
	}}
}

// readInstallation goes by the guard's objects. To try the guard would take a request that is no read.
func readInstallation(ctx context.Context, client cluster.Cluster) installation {
	settings, err := guard.Installed(ctx, client)
	if err != nil {
		if kind, _ := client.Kinds().Lookup(cluster.RetentionKind.GroupKind()); kind == nil {
			return installation{} // Keeper's kinds come with its guard, and anyone may see them
		}
		return installation{installed: true, bound: true, unread: phrase.Cause(err) + ", so Keeper's default settings are assumed"}
	}
	if settings == nil {
		return installation{}
	}
	seen := cluster.LookAt(ctx, client.Live(), guard.BindingRef)
	i := installation{installed: true, settings: *settings, bound: seen.Object != nil}
	if seen.Unreadable != "" {
		i.bound, i.unread = true, "for its binding "+seen.Unreadable+", so it is assumed to be enforced"
	}
	return i
}

// serve reads what is wanted, and reports whether that was anything. Failures become facts.
func (r *reader) serve(ctx context.Context, wanted wants) bool {
	var reads []func()
	for key := range wanted.releases {
		reads = append(reads, func() { store(r, r.facts.releases, key, r.observe(ctx, key)) })
	}
	for p := range wanted.bodies {
		reads = append(reads, func() { store(r, r.facts.bodies, p, r.readBodies(ctx, p)) })
	}
	for p := range wanted.listings {
		// The whole cluster's listing will do. If it fails, this one is wanted again.
		if p.namespace == "" || !wanted.listings.Has(place{kind: p.kind}) {
			reads = append(reads, func() { r.list(ctx, p) })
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
	return len(reads) > 0
}

func store[K comparable, V any](r *reader, in map[K]V, key K, value V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	in[key] = value
}

// list waits for a listing that is under way, rather than asking again.
func (r *reader) list(ctx context.Context, p place) *listing {
	r.mu.Lock()
	read := r.lists[p]
	if read == nil {
		read = sync.OnceValue(func() *listing {
			l := newListing(r.live.List(ctx, p.kind, p.namespace, metav1.ListOptions{}))
			store(r, r.facts.listings, p, l)
			return l
		})
		r.lists[p] = read
	}
	r.mu.Unlock()
	return read()
}

func (r *reader) readBodies(ctx context.Context, p place) *bodies {
	found, err := r.live.Read(ctx, app.Source{Kind: p.kind, Digest: decoders[p.kind]}, cluster.Any(p.kind, p.namespace))
	b := &bodies{byRef: make(map[object.Ref]any, len(found)), unread: phrase.Cause(err)}
	for _, f := range found {
		b.byRef[f.Object.Ref] = f.Value
	}
	return b
}

// observe reads a release as the controller does, and makes the controller's plan.
func (r *reader) observe(ctx context.Context, key object.AppKey) *release {
	const tries = 5
	keeper := r.facts.keeper
	e := engine.Engine{Settings: keeper.settings, Index: engine.Named{}}
	// Parents act whether or not Keeper was told to read them, and this command follows nothing upstream.
	e.Settings.Adapters, e.Settings.Upstream = nil, ""
	for try := 1; ; try++ {
		seen := &view{Cluster: r.live, reader: r}
		e.Cluster = seen
		snapshot, err := e.Observe(ctx, key)
		switch {
		case errors.Is(err, app.ErrStale) && try < tries:
			continue
		case err != nil:
			return &release{unread: phrase.Cause(err)}
		}
		found := &release{Release: helm.ReleaseOf(snapshot), wishesUnread: seen.wishesUnread}
		if keeper.installed {
			found.report = plan.New(snapshot).Report
		}
		return found
	}
}
