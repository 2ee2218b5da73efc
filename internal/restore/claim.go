package restore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/trashcan"
)

func claimAddress(ref object.Ref) cluster.Address {
	return cluster.Address{Resource: corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), Namespace: ref.Namespace, Name: ref.Name}
}

// getClaim returns nil if there is none.
func (s *Session) getClaim(ctx context.Context, ref object.Ref) (*corev1.PersistentVolumeClaim, error) {
	claim, err := trashcan.Get[corev1.PersistentVolumeClaim](ctx, s.Client, claimAddress(ref))
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return claim, nil
}

func (s *Session) digest(claim *corev1.PersistentVolumeClaim) *object.Object {
	return s.Client.Tools().Digest(object.ClaimKind, claim)
}

func bareClaim(namespace, name string, spec corev1.PersistentVolumeClaimSpec) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: object.ClaimKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec,
	}
}

// newClaim makes the claim from what the volume remembers. It names the volume, so it cannot get another.
func newClaim(c *trash.Cluster, j *job, pv *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	v := j.volume
	if begun := v.Restore().Claim; begun != nil && c.HalfRestored(v) && begun.Namespace == j.Namespace && begun.Name == j.Claim {
		return begun
	}
	note := v.LastNote()
	claim := bareClaim(j.Namespace, j.Claim, corev1.PersistentVolumeClaimSpec{
		VolumeName: pv.Name, VolumeMode: pv.Spec.VolumeMode, StorageClassName: &pv.Spec.StorageClassName,
		VolumeAttributesClassName: pv.Spec.VolumeAttributesClassName, AccessModes: pv.Spec.AccessModes,
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *pv.Spec.Capacity.Storage()}},
	})
	if note.Request > 0 {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *resource.NewQuantity(note.Request, resource.BinarySI)
	}
	if len(note.AccessModes) > 0 {
		claim.Spec.AccessModes = note.AccessModes
	}
	// Under another name or elsewhere, any label may make a tool take the claim for one that it has dropped, and prune it.
	if j.from == j.Ref() {
		claim.Labels, claim.Annotations = note.Labels, note.Annotations
	}
	return claim
}

// claimLike makes the claim from its namesake, since that is what its tool applies now, and most of a claim's spec cannot change.
func (s *Session) claimLike(namesake *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	claim := bareClaim(namesake.Namespace, namesake.Name, namesake.Spec)
	claim.Labels, claim.Annotations = s.digest(namesake).Ownership()
	claim.Spec.VolumeName = pv.Name
	claim.Spec.VolumeAttributesClassName = cmp.Or(claim.Spec.VolumeAttributesClassName, pv.Spec.VolumeAttributesClassName)
	return claim
}

func sameMode(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	usual := new(corev1.PersistentVolumeFilesystem)
	return *cmp.Or(claim.Spec.VolumeMode, usual) == *cmp.Or(pv.Spec.VolumeMode, usual)
}

func lacksAccessMode(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	return slices.ContainsFunc(claim.Spec.AccessModes, func(mode corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(pv.Spec.AccessModes, mode) })
}

// wouldBind reports whether a claim has the volume, or gets it once that is reserved for its name.
// One that does not name it passes it by if it asks for more than the volume has.
func wouldBind(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	switch {
	case claim.DeletionTimestamp != nil, claim.Status.Phase == corev1.ClaimLost, !sameMode(claim, pv):
		return false
	case claim.Spec.VolumeName != "":
		return claim.Spec.VolumeName == pv.Name
	}
	return claim.Spec.Resources.Requests.Storage().Cmp(*pv.Spec.Capacity.Storage()) <= 0 && !lacksAccessMode(claim, pv) &&
		*cmp.Or(claim.Spec.VolumeAttributesClassName, new("")) == *cmp.Or(pv.Spec.VolumeAttributesClassName, new(""))
}

// onlyVolumeName is an entry of managedFields.
const onlyVolumeName = `{"f:spec":{"f:volumeName":{}}}`

// ownEntry finds the entry of a claim that a restore has made. It is -1 for any other claim.
func ownEntry(claim *corev1.PersistentVolumeClaim) int {
	return slices.IndexFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == trash.Manager && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:volumeName"`))
	})
}

func isDisowned(claim *corev1.PersistentVolumeClaim) bool {
	i := ownEntry(claim)
	return i < 0 || claim.ManagedFields[i].FieldsV1.GetRawString() == onlyVolumeName
}

// disown leaves the fields of a restored claim without an owner, or a server-side apply that changes one would fail on a conflict.
// One field stays, since the first apply to an object with no owners at all makes up one for every field.
func (s *Session) disown(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if isDisowned(claim) {
		return nil
	}
	claim.ManagedFields[ownEntry(claim)].FieldsV1 = metav1.NewFieldsV1(onlyVolumeName)
	return s.patch(ctx, claimAddress(s.digest(claim).Ref), fields{"metadata": fields{"resourceVersion": claim.ResourceVersion, "managedFields": claim.ManagedFields}})
}

// fields is a part of a merge patch.
type fields = map[string]any

func (s *Session) patch(ctx context.Context, at cluster.Address, patch fields, dryRun ...string) error {
	data, err := json.Marshal(patch)
	if err == nil {
		_, err = s.Client.API().Patch(ctx, at, types.MergePatchType, data, metav1.PatchOptions{FieldManager: trash.Manager, DryRun: dryRun})
	}
	return err
}

func (s *Session) tryPatch(ctx context.Context, at cluster.Address, patch fields) error {
	return s.patch(ctx, at, patch, dryRun...)
}
