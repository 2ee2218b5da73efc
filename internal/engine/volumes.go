package engine

import (
	"context"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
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

// sizes measures the claims that a policy keeps, for its status. Nothing else depends on them, so one that cannot be read counts as empty.
func (o *observation) sizes(ctx context.Context, kept []*object.Object) {
	if o.cache == nil {
		return
	}
	// A policy goes on keeping an orphan that it no longer selects.
	remembered := map[object.Ref]bool{}
	for _, keep := range o.Memory().Kept {
		remembered[keep.ObjectReference] = slices.ContainsFunc(keep.Causes, func(c v1alpha1.Cause) bool { return c.Reason == app.ReasonPolicy })
	}
	isPolicy := func(rule app.Rule) bool { return rule.Reason == app.ReasonPolicy }
	for _, obj := range kept {
		if obj.IsClaim() && (remembered[obj.Ref] || slices.ContainsFunc(o.Selecting(obj), isPolicy)) {
			if found, _ := o.cache.Read(ctx, trash.Claims, obj.Ref); len(found) > 0 {
				o.Sizes[obj.Ref] = found[0].Value.(*trash.Claim).Bytes
			}
		}
	}
}

// noteUnreadVolumes says nothing in a command, whose user need not be allowed to list volumes.
func (o *observation) noteUnreadVolumes(err error) {
	notice := app.Noticef(app.Waiting, "DependenciesUnknown", "PersistentVolumes cannot be read: %s. What is kept stays kept.", phrase.Cause(err))
	if n := len(o.Notices); o.Reporter != nil && (n == 0 || o.Notices[n-1] != notice) {
		o.Notices = append(o.Notices, notice)
	}
}
