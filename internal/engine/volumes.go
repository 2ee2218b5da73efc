package engine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// binding is what ties a PersistentVolume to its claim.
type binding struct {
	claim    object.Ref
	claimUID types.UID
	// deletes is true if the disk goes with the claim.
	deletes bool
}

// volumes have values of type binding, and concern their claims.
var volumes = app.Source{Kind: object.VolumeKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	var volume corev1.PersistentVolume
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &volume)
	claim := volume.Spec.ClaimRef
	if claim == nil {
		return app.Digest{Value: binding{}}, err
	}
	b := binding{
		claim: object.NewRef(object.ClaimKind, claim.Namespace, claim.Name), claimUID: claim.UID,
		deletes: volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain,
	}
	return app.Digest{Value: b, Concerns: []object.Ref{b.claim}}, err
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
			o.doubt(ref)
			o.noteUnreadVolumes(err)
		}
		for _, volume := range found {
			o.bind(ctx, volume.Object, volume.Value.(binding))
		}
	}
	return len(o.Needs) > before
}

func (o *observation) bind(ctx context.Context, volume *object.Object, b binding) {
	o.follow(volume.Ref)
	if b.claim.Name == "" {
		return
	}
	o.look(ctx, volume.Ref, b.claim)
	if claim := o.Objects[b.claim].Object; claim != nil && b.claimUID != "" && claim.UID != b.claimUID {
		return
	}
	o.Needs = append(o.Needs, app.Need{Dependent: b.claim, Needed: volume.Ref})
	if b.deletes {
		o.Needs = append(o.Needs, app.Need{Dependent: volume.Ref, Needed: b.claim})
	}
}

// noteUnreadVolumes says nothing in a command, whose user need not be allowed to list volumes.
func (o *observation) noteUnreadVolumes(err error) {
	notice := app.Noticef(app.Waiting, "DependenciesUnknown", "PersistentVolumes cannot be read: %s. What is kept stays kept.", phrase.Cause(err))
	if n := len(o.Notices); o.Reporter != nil && (n == 0 || o.Notices[n-1] != notice) {
		o.Notices = append(o.Notices, notice)
	}
}
