package cascade

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

// Hold is the admission policy that holds volumes for the trash, as a cluster has it. The zero value holds nothing.
type Hold struct {
	Rules trash.Rules
	// Policy and Binding are its two objects.
	Policy, Binding object.Ref
	// Unread says why it is not known.
	Unread string
	// Now is the moment of the deletions.
	Now time.Time
	// Unkept has the volumes whose own keeps will have been taken back by then.
	Unkept []object.Ref
}

// prospect is what the trash does for one disk.
type prospect struct {
	trash.Outlook
	// disk is DiskTrashed, DiskWiped or DiskUnknown.
	disk Disk
}

// reachesTrash is true for a volume that the trash may have a say in. An owner's Retain is final.
func reachesTrash(v *trash.Volume) bool { return v.Policy == trash.Delete || v.Record != nil }

func (r *Reading) reduce(volume *corev1.PersistentVolume) *trash.Volume {
	return trash.ReadVolume(r.Tools.Vocabulary, volume)
}

// foresee is for a volume that reachesTrash. The claim is nil if it has gone already.
func (w *Walk) foresee(v *trash.Volume, claim *object.Object) prospect {
	if w.hold.Unread != "" {
		w.Missed(w.hold.Policy, w.hold.Unread, false)
		return prospect{disk: DiskUnknown}
	}
	if slices.Contains(w.hold.Unkept, v.Ref()) {
		v = v.Unkept()
	}
	rules := w.hold.Rules
	d := trash.Departure{Now: w.hold.Now, Claim: claim, AwaitsSaving: claim != nil && w.guard.Keeps(claim) && w.inTerminatingNamespace(claim)}
	if slices.ContainsFunc(rules.Policies, func(p trash.Policy) bool { return p.Spec.NamespaceSelector != nil }) {
		ref := namespaceOf(v.Claim)
		seen := w.Peek(PlaceOf(ref)).Find(ref)
		if d.Namespace = seen.Object; seen.Unreadable != "" {
			w.Missed(object.NewRef(object.NamespaceKind, "", ""), seen.Unreadable, false)
			return prospect{disk: DiskUnknown}
		}
	}
	outlook := rules.Foresee(w.Tools.Vocabulary, w.guard.Settings, v, d)
	if outlook.Exposure != "" {
		return prospect{outlook, DiskWiped}
	}
	return prospect{outlook, DiskTrashed}
}

// lostItsClaim is true for a volume that still shows Bound, as a held one does, although its claim has gone.
func (w *Walk) lostItsClaim(v *trash.Volume) bool {
	if v.ClaimUID == "" || v.Phase != corev1.VolumeBound {
		return false
	}
	seen := w.Find(v.Claim)
	return seen.Unreadable == "" && (seen.Object == nil || seen.Object.UID != v.ClaimUID)
}

// goingHold returns the node of the hold's policy or binding, if the walk deletes one.
func (w *Walk) goingHold() *Node {
	for _, ref := range []object.Ref{w.Hold.Policy, w.Hold.Binding} {
		if w.Hold.Rules.Exists() && w.Going(ref) {
			return w.nodes[ref]
		}
	}
	return nil
}

// dropHold follows the deletion of the hold, which lets the provisioners at the disks that it holds.
func (w *Walk) dropHold(n *Node) {
	w.Note(n.Ref, "This deletion turns Keeper's trash off, so the preview does not count on it. "+
		"A deleted claim's disk is then wiped at once. Volumes that are in the trash with the reclaim policy Retain stay.")
	for _, volume := range w.volumes() {
		if v := w.reduce(volume); w.Hold.Rules.Holds(w.guard.Settings, v) && w.lostItsClaim(v) {
			w.RemoveNamed(n, v.Ref(), Attempt{Route: Reclaimed, Cause: "its claim is gone, and only the trash's admission policy keeps its disk"})
		}
	}
}

// refusedByHold is true for a person's deletion of a volume in the trash. That of a service account goes through.
func (w *Walk) refusedByHold(o *object.Object, by Attempt) bool {
	if !by.ByPerson || o.Deleting || o.Ref.GroupKind() != object.VolumeKind || o.Annotations[trash.RecordKey] == "" {
		return false
	}
	w.Missed(w.hold.Policy, w.hold.Unread, false)
	volume := Body[corev1.PersistentVolume](w.Reading, o.Ref)
	if volume == nil || !w.hold.Rules.Exists() {
		return false
	}
	v := w.reduce(volume)
	if v.Record == nil || v.Policy == trash.Delete {
		return false
	}
	w.Suggest(o.Ref, "Deleting a volume in the trash would leave its disk behind. That is refused to people, but not to service accounts. To delete the disk too, run:", v.PurgeCommand())
	return true
}
