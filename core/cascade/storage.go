package cascade

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

var (
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	driverKind      = schema.GroupKind{Group: "storage.k8s.io", Kind: "CSIDriver"}
	classKind       = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
)

func holdsData(kind schema.GroupKind) bool {
	return kind == object.ClaimKind || kind == object.VolumeKind
}

// leaveClaims shows the claims that outlive a StatefulSet. Its controller carries out
// whenDeleted: Delete by making it their owner, so those are the garbage collector's.
func (w *Walk) leaveClaims(n *Node) {
	set := Body[appsv1.StatefulSet](w.Reading, n.Ref)
	if set == nil {
		return
	}
	pods, cause := object.Pods{Namespace: n.Namespace}, "its retention policy is Retain"
	for _, template := range set.Spec.VolumeClaimTemplates {
		pods.Templates = append(pods.Templates, template.Name+"-"+n.Name)
	}
	if policy := set.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		cause = "its retention policy is Delete, but the StatefulSet does not own it"
	}
	owned := map[object.Ref]bool{}
	for _, o := range w.Owned(n.Object) {
		owned[o.Ref] = true
	}
	for _, claim := range w.List(object.ClaimKind, n.Namespace) {
		if pods.Makes(claim.Ref) && !owned[claim.Ref] {
			w.leaveTemplated(n, claim.Ref, cause)
		}
	}
}

func (w *Walk) leaveTemplated(n *Node, claim object.Ref, cause string) {
	if w.Leave(n, claim, cause); w.nodes[claim].Above == n {
		w.nodes[claim].templated = true
	}
}

// volumeOf names the volume that a claim is bound to or waits for; its name is empty if there is none.
func (w *Walk) volumeOf(claim object.Ref) (object.Ref, *corev1.PersistentVolume) {
	whole := Body[corev1.PersistentVolumeClaim](w.Reading, claim)
	if whole == nil || whole.Spec.VolumeName == "" {
		return object.Ref{}, nil
	}
	ref := object.NewRef(object.VolumeKind, "", whole.Spec.VolumeName)
	volume := w.volume(ref)
	if volume == nil && w.Find(ref).Unreadable != "" {
		return ref, nil
	}
	if volume == nil || claimOf(volume) != claim || volume.Spec.ClaimRef.UID != "" && volume.Spec.ClaimRef.UID != whole.UID {
		return object.Ref{}, nil
	}
	return ref, volume
}

// claimOf has no name for a volume that is free, or whose claim has gone.
func claimOf(volume *corev1.PersistentVolume) object.Ref {
	claim := volume.Spec.ClaimRef
	if claim == nil || volume.Status.Phase == corev1.VolumeReleased || volume.Status.Phase == corev1.VolumeFailed {
		return object.Ref{}
	}
	return object.NewRef(object.ClaimKind, claim.Namespace, claim.Name)
}

// reclaim applies the reclaim policy of a deleted claim's volume, unless the trash puts that off.
func (w *Walk) reclaim(n *Node) {
	switch ref, volume := w.volumeOf(n.Ref); {
	case ref.Name == "":
	case volume == nil:
		w.Put(n, ref, Unknown, "cannot be read; its reclaim policy decides")
	case reachesTrash(w.reduce(volume)):
		switch p := w.foresee(w.reduce(volume), n.Object); p.disk {
		case DiskTrashed:
			w.Put(n, ref, Stays, "it goes to the trash "+p.Limit())
		case DiskUnknown:
			w.Put(n, ref, Unknown, "the trash decides, and cannot be read")
		default:
			w.RemoveNamed(n, ref, Attempt{Route: Reclaimed, Cause: "its reclaim policy is Delete"})
		}
	default:
		w.Leave(n, ref, "its reclaim policy is "+string(volume.Spec.PersistentVolumeReclaimPolicy))
	}
}

// size is that of a claim or a volume, or zero if it is not known.
func (w *Walk) size(ref object.Ref) resource.Quantity {
	if ref.GroupKind() == object.VolumeKind {
		if volume := Body[corev1.PersistentVolume](w.Reading, ref); volume != nil {
			return *volume.Spec.Capacity.Storage()
		}
	} else if claim := Body[corev1.PersistentVolumeClaim](w.Reading, ref); claim != nil {
		if size, bound := claim.Status.Capacity[corev1.ResourceStorage]; bound {
			return size
		}
		return *claim.Spec.Resources.Requests.Storage()
	}
	return resource.Quantity{}
}

// noteDriver tells of the claims that still use a CSIDriver or a StorageClass that goes.
func (w *Walk) noteDriver(n *Node) {
	var users []string
	for _, volume := range w.volumes() {
		if claimOf(volume).Name == "" || volume.DeletionTimestamp != nil && w.reduce(volume).Record != nil {
			continue
		}
		csi := volume.Spec.CSI
		if n.GroupKind() == driverKind && csi != nil && csi.Driver == n.Name || n.GroupKind() == classKind && volume.Spec.StorageClassName == n.Name {
			users = append(users, claimOf(volume).Namespace+"/"+claimOf(volume).Name)
		}
	}
	if len(users) > 0 {
		w.MayAlso(n.Ref, "Claims still use it: %s. If the storage driver goes too, their volumes can be neither mounted nor reclaimed, and may be lost.", phrase.Some(users, mostNamed))
	}
}
