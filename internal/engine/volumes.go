package engine

import (
	"context"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
)

// volumes ties claims and their volumes together, and reports whether it has tied any.
func (o *observation) volumes(ctx context.Context, objects []*object.Object) bool {
	// A claim's volume can be found only by listing them all, and a binding hardly changes, so a cache serves.
	view := o.view
	if o.cache != nil {
		view = o.cache
	}
	before := len(o.Needs)
	done := map[object.Ref]bool{}
	for _, obj := range objects {
		ref := obj.Ref
		if kind := ref.GroupKind(); kind != object.ClaimKind && kind != object.VolumeKind || done[ref] {
			continue
		}
		done[ref] = true
		found, err := view.Read(ctx, trash.Volumes(view.Tools().Vocabulary), ref)
		if err != nil {
			o.noteDependentsUnknown(ref)
			o.noteUnreadVolumes(err)
		}
		for _, volume := range found {
			o.bind(ctx, volume.Value.(*trash.Volume))
		}
	}
	return len(o.Needs) > before
}

func (o *observation) bind(ctx context.Context, v *trash.Volume) {
	o.follow(v.Ref())
	o.Sizes[v.Ref()] = v.Bytes
	if v.Claim.Name == "" {
		return
	}
	o.look(ctx, v.Ref(), v.Claim)
	if claim := o.Objects[v.Claim].Object; claim == nil || v.IsFor(claim.UID) {
		o.Needs = append(o.Needs, cascade.BindingNeeds(v)...)
	}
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
