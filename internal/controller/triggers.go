package controller

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/enforce"
	"keeper.dev/keeper/internal/kinds"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/reclaim"
)

var (
	// apiKinds bring other kinds and take them away.
	apiKinds = []schema.GroupKind{object.CRDKind, {Group: "apiregistration.k8s.io", Kind: "APIService"}}
	// guardKinds make up the guard.
	guardKinds = []schema.GroupKind{object.GuardPolicy.GroupKind(), object.GuardBinding.GroupKind()}
)

// start begins the watches, and returns when each app that they found is in the queue.
func (r *reconciler) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[object.AppKey]) error {
	r.elected.Store(true)
	r.queue = queue.(priorityqueue.PriorityQueue[object.AppKey])
	r.kindsChanged, r.cache = make(chan struct{}, 1), r.client.NewCache(ctx, r)
	r.enforcer = enforce.New(r.cache, r, r.index.shard.has(object.Namespace))
	r.trash = reclaim.New(r.cache, r.enforcer, r, r.gauges)
	r.trash.Patience.Length = r.policies.patience.Length
	r.index.marked = func(key object.AppKey) []object.Ref { return append(r.cache.Marked(key), r.selection.of(key)...) }
	r.guard.onChange(func() {
		r.enqueueOrAll()
		r.enforcer.Poke()
		r.trash.Poke()
		signal(r.policies.due)
	})
	r.watch(ctx)
	r.enforcer.Load(ctx)
	r.enqueueAs(routine, r.enforcer.Register.Apps())
	r.started.Store(true)
	r.scout()
	signal(r.policies.due)
	go r.enforcer.Run(ctx)
	if r.tendsTrash() {
		go r.trash.Run(ctx)
	}
	go r.followKinds(ctx)
	go r.reportPolicies(ctx)
	for _, watcher := range app.Each[app.Watcher](r.client.Tools()) {
		go watcher.Watch(ctx, r.client, func() object.Settings { return r.guard.state().settings }, r.enqueueOrAll)
	}
	return nil
}

// watch starts the watches that do not wait for an app to need them.
func (r *reconciler) watch(ctx context.Context) {
	sources := r.sources()
	if r.tendsTrash() {
		sources = append(sources, reclaim.Sources(r.client.Tools().Vocabulary)...)
	}
	r.cache.Watch(ctx, slices.Concat(r.client.Tools().RecordKinds(), apiKinds, guardKinds,
		[]schema.GroupKind{object.ClaimKind, object.VolumeKind, object.NamespaceKind}), sources)
}

// scout looks for marks on all other kinds.
func (r *reconciler) scout() {
	r.cache.Scout(func(o *object.Object) bool {
		settings := r.Settings()
		return o.HasKeepKeys() && (o.Tagged() || o.Ended().Present || settings.MarkedOrTagged(o) || settings.KeepsDependencies(o))
	})
}

func (r *reconciler) sources() []app.Source {
	sources := []app.Source{policy.Namespaced, policy.ClusterWide}
	for _, adapter := range app.Each[app.ParentReader](r.client.Tools()) {
		if r.guard.state().settings.Reads(adapter.Name()) {
			sources = append(sources, adapter.Sources()...)
		}
	}
	return sources
}

// ObjectChanged implements cluster.Listener.
func (r *reconciler) ObjectChanged(old, next *cluster.Entry) {
	e := cmp.Or(next, old)
	r.trash.Saw(old, next)
	if isPolicy(e.Object.Ref) && e.Digest != nil {
		r.policyChanged(e.Object.Ref, old, next)
		return
	}
	// What is being deleted may be waiting on Keeper through its status.
	same := old != nil && next != nil && old.Object.Same(next.Object) && !next.Object.Deleting && reflect.DeepEqual(old.Digest, next.Digest)
	if e.Digest == nil && !same {
		r.selectionChanged(e.Object, next == nil)
	}
	for _, e := range []*cluster.Entry{old, next} {
		switch {
		case e == nil:
		case e.Digest == nil:
			r.metadataChanged(e.Object, same, next == nil)
		case !same && !e.Digest.Idle:
			r.expect(urgent, e.Digest.Apps...)
			for _, name := range e.Names() {
				r.enqueue(r.index.followers(name)...)
			}
		}
	}
}

func (r *reconciler) metadataChanged(o *object.Object, same, deleted bool) {
	if key, _, ok := r.client.Tools().RecordOf(o); ok {
		if deleted {
			for _, tool := range app.Each[app.Memoizer](r.client.Tools()) {
				tool.Forget(o.Ref)
			}
		}
		if r.started.Load() {
			r.expect(urgent, key)
		} else {
			r.expect(routine, key)
		}
	}
	switch gk := o.Ref.GroupKind(); {
	case slices.Contains(apiKinds, gk):
		signal(r.kindsChanged)
	case slices.Contains(guardKinds, gk) && o.Ref.Name == object.GuardName:
		r.guard.poke()
	case slices.Contains(guardKinds, gk):
		r.enforcer.Saw(o.Ref, r.started.Load())
	case gk == object.NamespaceKind && !same:
		signal(r.policies.due)
	}
	if same {
		return
	}
	r.enqueue(r.index.followers(o.Ref)...)
	r.enqueue(o.AppsWithUnfrozenSecrets()...)
	if _, ok := o.Traceable(); ok {
		nearby := r.index.followers(cluster.Any(object.ClaimKind, o.Ref.Namespace))
		r.enqueue(slices.DeleteFunc(nearby, func(key object.AppKey) bool { return !o.TraceableTo(key.Name) })...)
	}
	if o.HasKeepKeys() && o.Ref != object.Canary {
		r.enqueue(object.PossibleApps(o)...)
		// Those who follow CRDs wait for kinds, not for marks.
		if kind := o.Ref.GroupKind(); kind != object.CRDKind {
			r.enqueue(r.index.followers(cluster.Any(kind, ""))...)
		}
	}
}

func (r *reconciler) enqueueOrAll(keys ...object.AppKey) {
	if len(keys) == 0 {
		r.enqueueAs(routine, r.index.all())
	}
	r.enqueue(keys...)
}

// expect enqueues apps that are known to exist.
func (r *reconciler) expect(priority int, keys ...object.AppKey) {
	for _, key := range keys {
		if r.index.expect(key) {
			r.progress.due(key, true)
		}
	}
	r.enqueueAs(priority, keys)
}

// KindChanged implements cluster.Listener.
func (r *reconciler) KindChanged(gk schema.GroupKind) {
	r.trash.Poke()
	signal(r.policies.due)
	r.kindsDiffer(func(other schema.GroupKind) bool { return other == gk })
}

// Relisting implements cluster.Listener.
func (r *reconciler) Relisting(gk schema.GroupKind) {
	if gk == object.GuardPolicy.GroupKind() {
		r.guard.poke()
		r.enforcer.Reread()
	}
}

func (r *reconciler) kindsDiffer(differs func(schema.GroupKind) bool) {
	if differs(cluster.RetentionKind.GroupKind()) || slices.ContainsFunc(r.client.Tools().RecordKinds(), differs) ||
		slices.ContainsFunc(r.sources(), func(s app.Source) bool { return differs(s.Kind) }) {
		r.enqueueOrAll()
		return
	}
	r.enqueueAs(routine, r.index.followersOfKinds(differs))
}

// followKinds repeats discovery after each change of a CRD or an APIService.
// Discovery lags behind those objects, so it asks a few times, at growing intervals, and on while a group does not answer.
func (r *reconciler) followKinds(ctx context.Context) {
	const first, last = 100 * time.Millisecond, 10 * time.Second
	known := r.client.Kinds()
	var due <-chan time.Time
	for delay := first; ; {
		select {
		case <-ctx.Done():
			return
		case <-r.kindsChanged:
			if due == nil || delay > first {
				delay, due = first, time.After(first)
			}
		case <-due:
			err := r.client.Rediscover()
			if err != nil {
				log.FromContext(ctx).Error(err, "discovery failed")
			}
			now := r.client.Kinds()
			r.cache.DropUnserved()
			r.kindsDiffer(func(gk schema.GroupKind) bool { return kinds.Differ(known, now, gk) })
			if !kinds.SameKinds(known, now) {
				// These have a request with a kind that was unknown or ambiguous, or wait for a group to answer.
				r.enqueue(r.index.followers(cluster.Any(object.CRDKind, ""))...)
			}
			r.watch(ctx)
			r.scout()
			r.enforcer.Poke()
			signal(r.policies.due)
			known, due = now, nil
			if delay *= 4; delay < last || err != nil || len(now.Failed()) > 0 {
				delay = min(delay, last)
				due = time.After(delay)
			}
		}
	}
}

// signal leaves a note in a channel of size one, unless one is waiting already.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// signalled takes that note, if there is one.
func signalled(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
