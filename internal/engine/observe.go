package engine

import (
	"context"
	"slices"
	"time"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// observation is one reading of an app.
type observation struct {
	*Engine
	*app.Snapshot
	view cluster.Cluster
	// cache is the controller's, for what is too costly to read afresh. It is nil in a command.
	cache *cluster.Cache
	// followed has all that was read. A change of any of it calls for another pass.
	followed []object.Ref
	// usersRead has, for each kind and namespace whose users have been looked for, why that has failed if it has.
	usersRead map[object.Ref]error
}

// Observe reads all that a plan for the app depends on. It writes nothing.
func (e *Engine) Observe(ctx context.Context, key object.AppKey) (*app.Snapshot, error) {
	o, err := e.observe(ctx, e.firstView(), key)
	if err != nil {
		return nil, err
	}
	return o.Snapshot, nil
}

func (e *Engine) observe(ctx context.Context, view cluster.Cluster, key object.AppKey) (*observation, error) {
	o := &observation{Engine: e, view: view, Snapshot: &app.Snapshot{
		Key: key, Now: time.Now(), Settings: e.Settings, GuardProblem: e.GuardProblem, InForce: e.InForce, InController: e.Reporter != nil,
		Objects: map[object.Ref]app.Lookup{}, Sizes: map[object.Ref]int64{},
	}, usersRead: map[object.Ref]error{}}
	o.cache, _ = e.Cluster.(*cluster.Cache)
	var err error
	if o.Retention, err = view.Retention(ctx, key); err != nil {
		return nil, err
	}
	if err := o.readApp(ctx); err != nil {
		return nil, err
	}
	o.rules(ctx)
	// What a command cannot see, the controller may. Only that starts a provisional keep.
	if o.Parent.WhyUnknown() != "" && e.Reporter != nil {
		o.Rules = append(o.Rules, app.ProvisionalRule())
	}
	o.claims(ctx)
	kept := o.dependencies(ctx)
	o.explainUnknownDependents(kept)
	o.owners(ctx, kept)
	o.sizes(ctx, kept)
	if len(kept)+len(o.Memory().Kept) > 0 {
		if err := o.successor(ctx); err != nil {
			return nil, err
		}
	}
	o.gatherUnread()
	o.leftOut()
	return o, o.retentionAgain(ctx)
}

// leftOut tells of a kept object in a namespace that the settings no longer cover, though they cover its app.
func (o *observation) leftOut() {
	for _, remembered := range o.Memory().Kept {
		if obj := o.Objects[remembered.ObjectReference].Object; obj != nil && obj.UID == remembered.UID && !o.Snapshot.Settings.Covers(obj) {
			o.notify(app.Noticef(app.Stalled, "ObjectNotCovered",
				"%s was kept, but Keeper is installed for other namespaces, so nothing guards it. To change that, see --include-namespaces and --exclude-namespaces of keeper install.", obj.Ref))
		}
	}
}

// retentionAgain makes sure that the Retention is no older than the objects. Otherwise a mark that it has
// forgotten meanwhile, on an object that has lost its tag since, would read as wiped by a forced replacement.
func (o *observation) retentionAgain(ctx context.Context) error {
	if o.Retention == nil {
		return nil
	}
	now, err := o.view.Retention(ctx, o.Key)
	if err != nil {
		return err
	}
	if now == nil || now.UID != o.Retention.UID || now.Generation != o.Retention.Generation {
		return app.ErrStale
	}
	o.Retention = now
	return nil
}

// readApp asks the app's tool, and looks up the objects that the app, its Retention or the index names.
func (o *observation) readApp(ctx context.Context) error {
	records, err := o.view.Records(ctx, o.Key)
	if err != nil {
		return err
	}
	tool := o.Cluster.Tools().Of(o.Key)
	if o.App, err = tool.Read(ctx, reader{o}, o.Cluster.Tools().History(records)); err != nil {
		return err
	}
	refs := slices.Concat(o.Index.Unlisted(o.Key, len(records) > 0), o.Content().HookClaims, o.Content().Dropped)
	for _, entry := range o.Content().Entries {
		refs = append(refs, entry.Ref)
	}
	for _, remembered := range slices.Concat(o.Memory().Kept, o.Memory().Leaks) {
		refs = append(refs, remembered.ObjectReference)
		for _, cause := range remembered.Causes {
			if cause.Holder != nil {
				refs = append(refs, *cause.Holder)
			}
		}
	}
	o.look(ctx, refs...)
	if completer, ok := tool.(app.Completer); ok {
		return completer.Complete(ctx, reader{o}, o.Snapshot, func(refs ...object.Ref) { o.look(ctx, refs...) })
	}
	return nil
}

// look adds a lookup for each object that has none yet.
func (o *observation) look(ctx context.Context, refs ...object.Ref) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref object.Ref) bool { _, seen := o.Objects[ref]; return seen })
	if len(refs) == 0 {
		return
	}
	slices.SortFunc(refs, object.CompareRefs)
	refs = slices.Compact(refs)
	o.follow(refs...)
	for ref, found := range o.view.Look(ctx, refs) {
		found.OwnedElsewhere = found.Object != nil && o.Index.OwnedElsewhere(o.Key, found.Object)
		o.Objects[ref] = found
	}
}

// follow comes before each read, so that no change slips between the two.
func (o *observation) follow(refs ...object.Ref) {
	o.Index.Follow(o.Key, refs)
	o.followed = append(o.followed, refs...)
}

// scoped drops the namespace of a cluster-scoped object.
func (o *observation) scoped(ref object.Ref) object.Ref {
	if kind, _ := o.view.Kind(ref.GroupKind()); kind != nil && !kind.Namespaced {
		ref.Namespace = ""
	}
	return ref
}

// namespaces lists those of the record, of the app and of the objects seen so far.
func (o *observation) namespaces() []string {
	all := slices.Compact([]string{o.Key.Namespace, o.NamespaceOf(object.Ref{}).Name})
	for ref := range o.Objects {
		if ref.Namespace != "" && !slices.Contains(all, ref.Namespace) {
			all = append(all, ref.Namespace)
		}
	}
	slices.Sort(all)
	return all
}
