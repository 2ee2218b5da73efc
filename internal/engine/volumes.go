package engine

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// volumes have values of type cascade.Binding, and concern their claims.
var volumes = app.Source{Kind: object.VolumeKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	var volume corev1.PersistentVolume
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &volume)
	binding := cascade.BindingOf(&volume)
	if binding.Claim.Name == "" {
		return app.Digest{Value: binding}, err
	}
	return app.Digest{Value: binding, Concerns: []object.Ref{binding.Claim}}, err
}}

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
		found, err := view.Read(ctx, volumes, ref)
		if err != nil {
			o.noteDependentsUnknown(ref)
			o.noteUnreadVolumes(err)
		}
		for _, volume := range found {
			o.bind(ctx, volume.Value.(cascade.Binding))
		}
	}
	return len(o.Needs) > before
}

func (o *observation) bind(ctx context.Context, b cascade.Binding) {
	o.follow(b.Volume)
	o.Sizes[b.Volume] = b.Bytes
	if b.Claim.Name == "" {
		return
	}
	o.look(ctx, b.Volume, b.Claim)
	if claim := o.Objects[b.Claim].Object; claim == nil || b.IsTo(claim.UID) {
		o.Needs = append(o.Needs, b.Needs()...)
	}
}

// claimSizes have values of type int64, in bytes.
var claimSizes = app.Source{Kind: object.ClaimKind, Bare: true, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	var claim corev1.PersistentVolumeClaim
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &claim)
	return app.Digest{Value: cmp.Or(claim.Status.Capacity.Storage().Value(), claim.Spec.Resources.Requests.Storage().Value())}, err
}}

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
			if found, _ := o.cache.Read(ctx, claimSizes, obj.Ref); len(found) > 0 {
				o.Sizes[obj.Ref] = found[0].Value.(int64)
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
