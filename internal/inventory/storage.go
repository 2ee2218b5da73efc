package inventory

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Storage describes claims and volumes.
type Storage map[object.Ref]Store

// Store is a claim or a volume.
type Store struct {
	Size string
	// Claim is the claim that a volume is, or was, bound to. Released is true if that has gone.
	Claim    object.Ref
	Released bool
	// Unbound is true for a claim that names no volume.
	Unbound bool
}

// Storage reads the claims of the inventory's namespace, and all volumes. It notes in Unread what it could not read.
func (inv *Inventory) Storage(ctx context.Context) Storage {
	storage := Storage{}
	Each(ctx, inv, object.ClaimKind, inv.Namespace, func(claim *corev1.PersistentVolumeClaim) {
		store := Store{Size: size(claim.Status.Capacity), Unbound: claim.Spec.VolumeName == ""}
		if store.Size == "" {
			store.Size = size(claim.Spec.Resources.Requests)
		}
		storage[object.NewRef(object.ClaimKind, claim.Namespace, claim.Name)] = store
	})
	Each(ctx, inv, object.VolumeKind, "", func(volume *corev1.PersistentVolume) {
		store := Store{Size: size(volume.Spec.Capacity), Released: volume.Status.Phase == corev1.VolumeReleased}
		if claim := volume.Spec.ClaimRef; claim != nil {
			store.Claim = object.NewRef(object.ClaimKind, claim.Namespace, claim.Name)
		}
		storage[object.NewRef(object.VolumeKind, "", volume.Name)] = store
	})
	return storage
}

// Measure sets the sizes of claims and volumes.
func (s Storage) Measure(kept []Kept) {
	for i := range kept {
		kept[i].Size = s[kept[i].ObjectReference].Size
	}
}

func size(resources corev1.ResourceList) string {
	if quantity, ok := resources[corev1.ResourceStorage]; ok {
		return quantity.String()
	}
	return ""
}

// Each visits the whole objects of a kind, as values of type T. It reports whether it could read all, and else says so in Unread.
func Each[T any](ctx context.Context, inv *Inventory, kind schema.GroupKind, namespace string, visit func(*T)) bool {
	var malformed bool
	err := inv.View.Whole(ctx, kind, namespace, func(whole *unstructured.Unstructured) {
		value := new(T)
		if runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, value) != nil {
			malformed = true
			return
		}
		visit(value)
	})
	why := phrase.Cause(err)
	if malformed {
		why = "some have fields of other types than Keeper expects"
	}
	inv.noteUnread(kind.String(), why)
	return why == ""
}
