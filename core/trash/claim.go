package trash

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// Claim is what Keeper needs of a PersistentVolumeClaim, beyond its metadata.
type Claim struct {
	UID types.UID
	// Volume names the volume that it is bound to, or asks for.
	Volume string
	// Request is the size that it asks for, and Bytes the size that it has, or else that.
	Request, Bytes int64
	AccessModes    []corev1.PersistentVolumeAccessMode
	// Pending is nil once the claim has been bound.
	Pending *Pending
}

// Pending is what a claim waits for.
type Pending struct {
	Class string
	Since time.Time
	// Provisioning is true once a provisioner has been asked for a volume. Before that, the claim may be waiting for its first Pod.
	Provisioning bool
}

// ReadClaim reduces a PersistentVolumeClaim.
func ReadClaim(pvc *corev1.PersistentVolumeClaim) *Claim {
	c := &Claim{UID: pvc.UID, Volume: pvc.Spec.VolumeName, Request: pvc.Spec.Resources.Requests.Storage().Value(), AccessModes: pvc.Spec.AccessModes}
	c.Bytes = cmp.Or(pvc.Status.Capacity.Storage().Value(), c.Request)
	if pvc.Status.Phase == corev1.ClaimPending && pvc.DeletionTimestamp == nil {
		c.Pending = &Pending{Since: pvc.CreationTimestamp.Time, Provisioning: pvc.Annotations["volume.kubernetes.io/storage-provisioner"] != ""}
		if class := pvc.Spec.StorageClassName; class != nil {
			c.Pending.Class = *class
		}
	}
	return c
}

// has reports whether the volume is this claim's. Kubernetes also releases a volume whose claim is bound to another.
func (c *Claim) has(v *Volume) bool {
	return c != nil && c.UID == v.ClaimUID && (c.Volume == "" || c.Volume == v.Name)
}

// passedOver reports whether the volume's claim exists, and is bound to another.
func (c *Claim) passedOver(v *Volume) bool { return c != nil && c.UID == v.ClaimUID && !c.has(v) }

// Keeps reports whether the guard keeps a claim, or would if neither it nor its Namespace were being deleted. The Namespace may be nil.
type Keeps func(claim, namespace *object.Object) bool
