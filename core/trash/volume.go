// Package trash decides what becomes of a volume whose claim has gone.
//
// Every provisioner waits for a volume to turn Released before it wipes the disk. The hold, an admission policy, refuses that
// change until Keeper has either let the volume go, or put it in the trash by setting Retain. All state is on the volume.
package trash

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// The annotations of a volume. Each names a claim's UID, and counts only while the volume's claimRef has that UID.
const (
	// NoteKey has a Note, in JSON.
	NoteKey = object.TrashNoteKey
	// LetGoKey lets the volume past the hold.
	LetGoKey = "keeper.dev/let-go"
	// KeptClaimKey says that the claim was kept but could not stay, so the volume goes to the trash with no time limit.
	KeptClaimKey = "keeper.dev/kept-claim"
)

// NotBeforeKey is on a volume that was restored. It says when its last stay in the trash would have ended. Its disk does not go before then.
const NotBeforeKey = "keeper.dev/purge-not-before"

// SavedKey is on a kept claim in a terminating Namespace. It has the claim's UID once its disk is safe. Until then the guard refuses its deletion.
const SavedKey = "keeper.dev/volume-saved"

// Manager is the field manager of the trash's writes.
const Manager = "keeper-trash"

// Reclaim policies.
const (
	Delete = corev1.PersistentVolumeReclaimDelete
	Retain = corev1.PersistentVolumeReclaimRetain
)

// Volume is what Keeper needs of a PersistentVolume.
type Volume struct {
	Name, ResourceVersion string
	UID                   types.UID
	Created               time.Time
	Class                 string
	Bytes                 int64
	Policy                corev1.PersistentVolumeReclaimPolicy
	Phase                 corev1.PersistentVolumePhase
	// Claim has no name if the volume is free. ClaimUID is empty for a volume that only waits for a claim of that name.
	Claim    object.Ref
	ClaimUID types.UID
	// Record is nil unless Keeper has put this very object in the trash.
	Record *Record
	// Deleting is true if the volume itself was deleted. It then lasts only as long as it shows Bound.
	Deleting bool
	// InApp is true for a volume that is in an app's own manifests.
	InApp bool
	// LetGo and KeptClaim are true if the annotation of that name counts.
	LetGo, KeptClaim bool

	// written is true if the volume has any annotation of the trash, whether or not it counts.
	written bool
	// noted is true if note is about the present claim.
	noted bool
	// provisionerWaits is true if a provisioner's finalizer makes the object outlast its disk.
	provisionerWaits bool
	notBefore        string
	note             string
	move             string
	disks            []disk
	// marks is the volume's metadata, if that says anything about keeping.
	marks *object.Object
}

// ReadVolume reduces a PersistentVolume.
func ReadVolume(vocabulary *object.Vocabulary, pv *corev1.PersistentVolume) *Volume {
	o := vocabulary.Digest(object.VolumeKind, pv)
	v := &Volume{
		Name: pv.Name, ResourceVersion: pv.ResourceVersion, UID: pv.UID, Created: pv.CreationTimestamp.Time, Deleting: o.Deleting,
		Class: pv.Spec.StorageClassName, Bytes: pv.Spec.Capacity.Storage().Value(), Policy: pv.Spec.PersistentVolumeReclaimPolicy, Phase: pv.Status.Phase,
		Record: readRecord(pv.UID, pv.Annotations), note: pv.Annotations[NoteKey], move: pv.Annotations[RestoreKey], disks: disksOf(&pv.Spec),
	}
	if claim := pv.Spec.ClaimRef; claim != nil {
		v.Claim, v.ClaimUID = object.NewRef(object.ClaimKind, claim.Namespace, claim.Name), claim.UID
	}
	counts := func(key string) bool { return v.ClaimUID != "" && pv.Annotations[key] == string(v.ClaimUID) }
	v.LetGo, v.KeptClaim = counts(LetGoKey), counts(KeptClaimKey)
	v.noted, v.notBefore = v.ClaimUID != "" && strings.HasPrefix(v.note, NotePrefix+string(v.ClaimUID)+`"`), pv.Annotations[NotBeforeKey]
	v.provisionerWaits = slices.ContainsFunc(pv.Finalizers, func(name string) bool {
		return name == "external-provisioner.volume.kubernetes.io/finalizer" || name == "kubernetes.io/pv-controller"
	})
	for _, key := range Keys() {
		v.written = v.written || pv.Annotations[key] != ""
	}
	if o.HasKeepKeys() {
		v.marks = o
	}
	// Some provisioners copy a claim's labels onto its volume.
	_, namesApp := o.App()
	_, provisioned := pv.Annotations["pv.kubernetes.io/provisioned-by"]
	v.InApp = vocabulary.AppliedByATool(pv) || !provisioned && (namesApp || len(o.AppliedBy()) > 0)
	return v
}

// Keys lists all the annotations that the trash writes on a volume.
func Keys() []string {
	return []string{NoteKey, LetGoKey, KeptClaimKey, RecordKey, SinceKey, PurgeAtKey, WarnedKey, NotBeforeKey, RestoreKey}
}

// Ref names the volume.
func (v *Volume) Ref() object.Ref { return object.NewRef(object.VolumeKind, "", v.Name) }

// IsFor reports whether the claim of the volume's name and that UID is the volume's, and not a later one.
func (v *Volume) IsFor(claim types.UID) bool { return v.ClaimUID == "" || v.ClaimUID == claim }

// Size is the volume's capacity.
func (v *Volume) Size() *resource.Quantity { return resource.NewQuantity(v.Bytes, resource.BinarySI) }

// Kept reports whether a mark or a policy keeps the volume itself. Its disk then never goes.
func (v *Volume) Kept(s object.Settings) bool { return v.marks != nil && s.KeptForItself(v.marks) }

// awaitsTrash is true for a volume whose own annotations ask for the hold, whatever the rules have become since they were written.
func (v *Volume) awaitsTrash() bool {
	return v.Record != nil || v.KeptClaim || v.noted || v.notBefore != ""
}

// floor reads NotBeforeKey. It is zero once that time has passed.
func (v *Volume) floor(now time.Time) time.Time {
	if t := readTime(v.notBefore); t.After(now) {
		return t
	}
	return time.Time{}
}

// released is true once the provisioner is free to act on the reclaim policy.
func (v *Volume) released() bool {
	return v.Phase == corev1.VolumeReleased || v.Phase == corev1.VolumeFailed
}
