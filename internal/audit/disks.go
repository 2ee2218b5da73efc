package audit

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/inventory"
)

// disks is what the audit knows of volumes and of the trash.
type disks struct {
	trash.Cluster
	// own are the volumes whose claims are, or were, in the audited namespace.
	own []*trash.Volume
	// byClaim has those of them that are in use.
	byClaim map[object.Ref]*trash.Volume
	// written is when each volume was last written, apart from its status.
	written map[*trash.Volume]time.Time
	classes []*storagev1.StorageClass
}

// readDisks returns nil unless it can read the volumes and the claims.
func (a *auditor) readDisks(ctx context.Context) *disks {
	scanned := make(map[object.Ref]*object.Object, len(a.Scanned))
	for _, o := range a.Scanned {
		scanned[o.Ref] = o
	}
	d := &disks{byClaim: map[object.Ref]*trash.Volume{}, written: map[*trash.Volume]time.Time{}, Cluster: trash.Cluster{
		Now: a.hold.Now, Settings: a.Guard.Settings, Vocabulary: a.View.Tools().Vocabulary, Pools: a.hold.Rules.Pools,
		Claims: map[object.Ref]*trash.Claim{}, Metadata: func(ref object.Ref) *object.Object { return scanned[ref] },
	}}
	if system := scanned[namespaceRef(metav1.NamespaceSystem)]; system != nil {
		d.ID = system.UID
	}
	// The volumes come first. A claim is older than its binding, so one that is then missing has gone.
	if !inventory.Each(ctx, a.Inventory, object.VolumeKind, "", func(pv *corev1.PersistentVolume) {
		v := trash.ReadVolume(d.Vocabulary, pv)
		d.Volumes, d.written[v], a.inTrash[v.Ref()] = append(d.Volumes, v), lastWrite(pv), v.Record != nil
	}) || !inventory.Each(ctx, a.Inventory, object.ClaimKind, a.Namespace, func(pvc *corev1.PersistentVolumeClaim) {
		d.Claims[object.NewRef(object.ClaimKind, pvc.Namespace, pvc.Name)] = trash.ReadClaim(pvc)
	}) {
		return nil
	}
	for _, v := range d.Volumes {
		if a.Namespace == "" || v.Claim.Namespace == a.Namespace {
			if d.own = append(d.own, v); d.Claims[v.Claim] != nil && v.ClaimUID == d.Claims[v.Claim].UID {
				d.byClaim[v.Claim] = v
			}
		} else if v.Phase == corev1.VolumeBound && (v.Record == nil || v.Record.Claim != v.ClaimUID) {
			// Its claim is out of sight, so the volume's word is taken for it.
			d.Claims[v.Claim] = &trash.Claim{UID: v.ClaimUID, Volume: v.Name}
		}
	}
	if a.hold.Rules.On && len(d.own) > 0 {
		inventory.Each(ctx, a.Inventory, trash.Classes.Kind, "", func(class *storagev1.StorageClass) { d.classes = append(d.classes, class) })
	}
	return d
}

func lastWrite(pv *corev1.PersistentVolume) (last time.Time) {
	for _, entry := range pv.ManagedFields {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

func namespaceRef(name string) object.Ref { return object.NewRef(object.NamespaceKind, "", name) }

// outlook says what the trash would do if the claim went now. It returns false if the claim has no volume that the trash has a say in, or that is not known.
func (a *auditor) outlook(claim *object.Object) (trash.Outlook, bool) {
	if a.disks == nil || a.hold.Unread != "" {
		return trash.Outlook{}, false
	}
	v := a.disks.byClaim[claim.Ref]
	if v == nil || v.Policy != trash.Delete && v.Record == nil {
		return trash.Outlook{}, false
	}
	return a.hold.Rules.Foresee(a.disks.Vocabulary, a.Guard.Settings, v,
		trash.Departure{Now: a.hold.Now, Claim: claim, Namespace: a.disks.Metadata(namespaceRef(claim.Ref.Namespace))}), true
}

// checkDisks makes all the checks that are about volumes and the trash.
func (a *auditor) checkDisks(ctx context.Context, picture Picture) {
	a.checkTerminatingClaims()
	a.checkTrashPolicies(ctx)
	a.checkStorageRemovals()
	if a.disks == nil || a.hold.Unread != "" {
		a.reportTrashUnknown()
		return
	}
	a.checkProtection(picture)
	a.checkHeld(ctx)
	a.checkTrashed()
	a.checkWaitingClaims()
	a.checkNamesakes()
}

// reportTrashUnknown makes no audit incomplete that was not so already.
func (a *auditor) reportTrashUnknown() {
	why := "volumes or claims cannot be listed"
	if a.disks != nil {
		why = "its admission policy cannot be read (" + a.hold.Unread + ")"
	}
	switch {
	case !a.Guard.Installed:
	case len(a.Unread) > 0 && a.Namespace == "":
		a.Unread = append(a.Unread, "the trash: "+why)
	case a.disks != nil: // of volumes that cannot be listed, Unread or PassedOver tells
		a.note(trashUnknown, &a.hold.Policy, fix{text: "Apply Keeper's current chart or manifests, or have an administrator run the audit."},
			"The trash was not audited, because %s.", why)
	}
}
