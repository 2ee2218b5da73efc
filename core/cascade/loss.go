package cascade

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

// loss describes a claim or a volume that goes. It returns false for a volume that its claim speaks for.
func (w *Walk) loss(n *Node) (Loss, bool) {
	ref, volume, claim := n.Ref, (*corev1.PersistentVolume)(nil), (*object.Object)(nil)
	if n.GroupKind() == object.ClaimKind {
		ref, volume = w.volumeOf(n.Ref)
		claim = n.Object
	} else if volume = w.volume(ref); volume != nil && w.Going(claimOf(volume)) && w.reduce(volume).IsFor(w.nodes[claimOf(volume)].Object.UID) {
		return Loss{}, false
	}
	l := Loss{Ref: n.Ref, Size: n.Size, Volume: ref.Name}
	switch {
	case ref.Name == "":
		return l.with(DiskNone, "No volume is bound to it."), true
	case volume == nil:
		return l.with(DiskUnknown, "Volume %s cannot be read. The data goes unless its reclaim policy is Retain%s.", ref.Name, w.orTrash()), true
	}
	return w.lossOfDisk(l, w.reduce(volume), claim), true
}

func (w *Walk) orTrash() string {
	if w.hold.Rules.On || w.hold.Unread != "" {
		return ", or Keeper puts it in the trash"
	}
	return ""
}

// lossOfDisk is for a volume that goes with that claim or, if that is nil, by itself.
func (w *Walk) lossOfDisk(l Loss, v *trash.Volume, claim *object.Object) Loss {
	volumeGoes := v.Deleting || w.Going(v.Ref())
	held := claim == nil && w.lostItsClaim(v)
	switch {
	case claim == nil && !held && v.Phase == corev1.VolumeBound:
		return l.with(DiskStays, "It stays Terminating while %s exists. Its reclaim policy is %s.", v.Claim, v.Policy)
	case v.Policy == corev1.PersistentVolumeReclaimRecycle:
		return l.with(DiskWiped, "The disk of volume %s is wiped.", v.Name)
	case v.Policy != trash.Delete && volumeGoes:
		return l.with(DiskAbandoned, "Volume %s is deleted. Its disk is left, with nothing that refers to it.", v.Name)
	case !reachesTrash(v):
		return l.with(DiskStays, "Volume %s stays with the data, but a new claim has to be bound to it by hand.", v.Name)
	case claim == nil && !held:
		return l.with(DiskWiped, "Volume %s and its disk are deleted.", v.Name)
	}
	p := w.foresee(v, claim)
	switch {
	case p.disk == DiskUnknown:
		return l.with(DiskUnknown, "Volume %s and its disk are deleted, unless Keeper puts it in the trash. That cannot be told from what could be read.", v.Name)
	case p.disk == DiskWiped && w.hold.Rules.Exists():
		return l.with(DiskWiped, "Volume %s and its disk are deleted. It gets no trash, because %s.", v.Name, p.Exposure)
	case p.disk == DiskWiped:
		return l.with(DiskWiped, "Volume %s and its disk are deleted.", v.Name)
	}
	l.PurgeAt, l.Command = p.Until, v.RestoreCommand()
	if volumeGoes {
		return l.with(DiskTrashed, "Volume %s is deleted but stays Terminating, and its disk goes to the trash %s.", v.Name, p.Limit())
	}
	return l.with(DiskTrashed, "Volume %s goes to the trash %s.", v.Name, p.Limit())
}

func (l Loss) with(disk Disk, format string, args ...any) Loss {
	l.Disk, l.Detail = disk, fmt.Sprintf(format, args...)
	return l
}
