package engine

import (
	"context"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// volumes ties claims and their volumes together, and reports whether it has tied any.
func (o *observation) volumes(ctx context.Context, objects []*object.Object) bool {
	view, source := o.bindings(), trash.Volumes(o.view.Tools().Vocabulary)
	var (
		bound []*trash.Volume
		refs  []object.Ref
	)
	done := map[object.Ref]bool{}
	for _, obj := range objects {
		ref := obj.Ref
		if kind := ref.GroupKind(); kind != object.ClaimKind && kind != object.VolumeKind || done[ref] {
			continue
		}
		done[ref] = true
		found, err := view.Read(ctx, source, ref)
		if err != nil {
			o.noteDependentsUnknown(ref)
			o.noteUnreadVolumes(err)
		}
		for _, volume := range found {
			v := volume.Value.(*trash.Volume)
			o.follow(v.Ref())
			if o.Sizes[v.Ref()] = v.Bytes; v.Claim.Name != "" {
				bound, refs = append(bound, v), append(refs, v.Ref(), v.Claim)
			}
		}
	}
	o.look(ctx, refs...)
	before := len(o.Needs)
	for _, v := range bound {
		if claim := o.Objects[v.Claim].Object; claim == nil || v.IsFor(claim.UID) {
			o.Needs = append(o.Needs, cascade.BindingNeeds(v)...)
		}
	}
	return len(o.Needs) > before
}

// bindings is where to look for the volume of a claim. That takes a list of all volumes, and a binding hardly changes,
// so the controller's cache serves, and in a command one list for all claims.
func (o *observation) bindings() cluster.Cluster {
	if o.cache != nil {
		return o.cache
	}
	if live, fresh := o.view.(*cluster.Live); fresh {
		return live.Listing("")
	}
	return o.view
}

// sizes measures the claims that are kept, or that need a kept object. Only statuses and events show that, so one that cannot be read counts as empty.
func (o *observation) sizes(ctx context.Context, kept []*object.Object) {
	if o.cache == nil {
		return
	}
	measure := func(ref object.Ref) {
		if _, done := o.Sizes[ref]; !done && ref.GroupKind() == object.ClaimKind {
			if found, _ := o.cache.Read(ctx, trash.Claims, ref); len(found) > 0 {
				o.Sizes[ref] = found[0].Value.(*trash.Claim).Bytes
			}
		}
	}
	for _, obj := range kept {
		measure(obj.Ref)
	}
	for _, need := range o.Needs {
		measure(need.Dependent)
	}
}

// noteUnreadVolumes says nothing in a command, whose user need not be allowed to list volumes.
func (o *observation) noteUnreadVolumes(err error) {
	notice := app.Noticef(app.Waiting, "DependenciesUnknown", "PersistentVolumes cannot be read: %s. What is kept stays kept.", phrase.Cause(err))
	if n := len(o.Notices); o.Reporter != nil && (n == 0 || o.Notices[n-1] != notice) {
		o.Notices = append(o.Notices, notice)
	}
}
