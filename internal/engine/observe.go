package engine

import (
	"context"
	"slices"
	"time"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// observation is one reading of a release.
type observation struct {
	*Engine
	*core.Snapshot
	view cluster.View
	// followed has all that was read. A change of any of it calls for another pass.
	followed []core.Ref
}

// Observe reads all that a plan for the release depends on. It writes nothing.
func (e *Engine) Observe(ctx context.Context, view cluster.View, key core.ReleaseKey) (*core.Snapshot, error) {
	o, err := e.observe(ctx, view, key)
	if err != nil {
		return nil, err
	}
	return o.Snapshot, nil
}

func (e *Engine) observe(ctx context.Context, view cluster.View, key core.ReleaseKey) (*observation, error) {
	o := &observation{Engine: e, view: view, Snapshot: &core.Snapshot{
		Key: key, Now: time.Now(), Settings: e.Settings, GuardProblem: e.GuardProblem, Sightings: map[core.Ref]core.Sighting{},
	}}
	var err error
	if o.Retention, err = view.Retention(ctx, key); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{o.newest, o.parent, o.history} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	o.rules(ctx)
	// What a command cannot see, the controller may. Only that starts a provisional keep.
	if rule, due := o.ProvisionalRule(); due && e.Reporter != nil {
		o.Rules = append(o.Rules, rule)
	}
	o.claims(ctx)
	kept := o.dependencies(ctx)
	o.explainDoubts(kept)
	o.owners(ctx, kept)
	if len(kept)+len(o.Memory().Wishes) > 0 {
		if err := o.successor(ctx); err != nil {
			return nil, err
		}
	}
	o.gatherUnread()
	o.leftOut()
	return o, o.retentionAgain(ctx)
}

// leftOut tells of a kept object in a namespace that the settings no longer cover, though they cover its release.
func (o *observation) leftOut() {
	for _, wish := range o.Memory().Wishes {
		if object := o.Sightings[wish.ObjectReference].Object; object != nil && object.UID == wish.UID && !o.Snapshot.Settings.Covers(object) {
			o.tell(core.Noticef(core.Stalled, "ObjectNotCovered",
				"%s was kept, but Keeper is installed for other namespaces, so nothing guards it. To change that, see --include-namespaces and --exclude-namespaces of keeper install.", object.Ref))
		}
	}
}

// retentionAgain makes sure that the wishes are no older than the objects. A wish
// that was forgotten meanwhile, beside an object that has lost its tag since, would
// read as a forced replacement.
func (o *observation) retentionAgain(ctx context.Context) error {
	if o.Retention == nil {
		return nil
	}
	now, err := o.view.Retention(ctx, o.Key)
	if err != nil {
		return err
	}
	if now == nil || now.UID != o.Retention.UID || now.Generation != o.Retention.Generation {
		return cluster.ErrStale
	}
	o.Retention = now
	return nil
}

func (o *observation) parent(ctx context.Context) error {
	for _, adapter := range o.Adapters {
		var from core.Reader = reader{o}
		if !o.Snapshot.Settings.Reads(adapter.Name()) {
			from = blind{}
		}
		if parent := adapter.Parent(ctx, from, o.Snapshot); parent != nil {
			o.Parent = *parent
			break
		}
	}
	if head, namespace := o.Head(), o.Parent.Uninstall.Namespace; namespace != "" && head != nil && head.Status == core.StatusUninstalling {
		return o.readHead(ctx, namespace)
	}
	return nil
}

// look adds a sighting for each object that has none yet.
func (o *observation) look(ctx context.Context, refs ...core.Ref) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref core.Ref) bool { _, seen := o.Sightings[ref]; return seen })
	if len(refs) == 0 {
		return
	}
	slices.SortFunc(refs, core.CompareRefs)
	refs = slices.Compact(refs)
	o.follow(refs...)
	for ref, sighting := range o.view.Look(ctx, refs) {
		sighting.Elsewhere = sighting.Object != nil && o.Index.Elsewhere(o.Key, sighting.Object)
		o.Sightings[ref] = sighting
	}
}

// follow comes before each read, so that no change slips between the two.
func (o *observation) follow(refs ...core.Ref) {
	o.Index.Follow(o.Key, refs)
	o.followed = append(o.followed, refs...)
}

// scoped drops the namespace of a cluster-scoped object.
func (o *observation) scoped(ref core.Ref) core.Ref {
	if kind, _ := o.view.Kind(ref.GroupKind()); kind != nil && !kind.Namespaced {
		ref.Namespace = ""
	}
	return ref
}

// namespaces lists those of the record, of the release and of the objects seen so far.
func (o *observation) namespaces() []string {
	all := slices.Compact([]string{o.Key.Namespace, o.NamespaceOf(core.Ref{}).Name})
	for ref := range o.Sightings {
		if ref.Namespace != "" && !slices.Contains(all, ref.Namespace) {
			all = append(all, ref.Namespace)
		}
	}
	slices.Sort(all)
	return all
}
