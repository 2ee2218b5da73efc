package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/kinds"
)

var (
	// apiKinds bring other kinds and take them away.
	apiKinds = []schema.GroupKind{core.CRDKind, {Group: "apiregistration.k8s.io", Kind: "APIService"}}
	// guardKinds make up the guard.
	guardKinds = []schema.GroupKind{
		{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy"},
		{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicyBinding"},
	}
)

// start begins the watches, and returns when each release that they found is in the queue.
func (r *reconciler) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[core.ReleaseKey]) error {
	r.queue, r.kindsChanged, r.cache = queue, make(chan struct{}, 1), r.client.NewCache(ctx, r)
	r.index.marked = r.cache.Marked
	r.guard.onChange(func() { r.enqueue(r.index.all()...) })
	r.watch(ctx)
	go r.followKinds(ctx)
	return nil
}

// watch starts the watches that do not wait for a release to need them.
func (r *reconciler) watch(ctx context.Context) {
	r.cache.Watch(ctx, slices.Concat(cluster.RecordKinds(), apiKinds, guardKinds,
		[]schema.GroupKind{core.ClaimKind, core.NamespaceKind}), r.sources())
}

func (r *reconciler) sources() []core.Source {
	var sources []core.Source
	for _, adapter := range r.adapters {
		sources = append(sources, adapter.Sources()...)
	}
	return sources
}

// ObjectChanged implements cluster.Listener.
func (r *reconciler) ObjectChanged(old, next *cluster.Entry) {
	same := old != nil && next != nil && old.Object.Same(next.Object)
	for _, e := range []*cluster.Entry{old, next} {
		if e == nil {
			continue
		}
		o := e.Object
		if e.Digest != nil {
			r.expect(e.Digest.Releases()...)
			continue
		}
		if key, _, ok := cluster.RecordOf(o); ok {
			if next == nil {
				r.client.ForgetRecord(o.Ref)
			}
			r.expect(key)
		}
		switch gk := o.Ref.GroupKind(); {
		case slices.Contains(apiKinds, gk):
			signal(r.kindsChanged)
		case slices.Contains(guardKinds, gk):
			r.guard.poke()
		}
		if !same {
			r.enqueue(r.index.followers(o.Ref)...)
			if o.Noteworthy() && o.Ref != core.Canary {
				r.enqueue(core.Homes(o)...)
			}
		}
	}
}

func (r *reconciler) expect(keys ...core.ReleaseKey) {
	for _, key := range keys {
		r.index.expect(key)
	}
	r.enqueue(keys...)
}

// KindChanged implements cluster.Listener.
func (r *reconciler) KindChanged(gk schema.GroupKind) {
	r.kindsDiffer(func(other schema.GroupKind) bool { return other == gk })
}

func (r *reconciler) kindsDiffer(differs func(schema.GroupKind) bool) {
	if differs(cluster.RetentionKind.GroupKind()) || slices.ContainsFunc(cluster.RecordKinds(), differs) ||
		slices.ContainsFunc(r.sources(), func(s core.Source) bool { return differs(s.Kind) }) {
		r.enqueue(r.index.all()...)
		return
	}
	r.enqueue(r.index.followersOfKinds(differs)...)
}

// followKinds repeats discovery after each change of a CRD or an APIService.
// Discovery lags behind those objects, so it asks a few times, at growing intervals.
func (r *reconciler) followKinds(ctx context.Context) {
	const first, last = 100 * time.Millisecond, 10 * time.Second
	known := r.client.Kinds.Table()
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
			err := r.client.Kinds.Refresh()
			if err != nil {
				log.FromContext(ctx).Error(err, "discovery failed")
			}
			now := r.client.Kinds.Table()
			r.cache.DropUnserved()
			r.kindsDiffer(func(gk schema.GroupKind) bool { return kinds.Differ(known, now, gk) })
			r.watch(ctx)
			known, due = now, nil
			if delay *= 4; delay < last || err != nil {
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
