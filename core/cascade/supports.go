package cascade

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// StorageSystem is the adapter of a program that keeps disks.
type StorageSystem interface {
	// Supports says what the deletion of an object does to volumes. It returns nil for one that has nothing to do with them.
	// withApp is true if the object goes as a part of its app.
	Supports(r *Reading, o *object.Object, withApp bool) *Support
}

// Restorer is the adapter of a backup tool whose restores the trash can get in the way of.
type Restorer interface {
	// BeforeRestore says how, and what to do, in whole sentences. Both are empty if the cluster does not have the tool.
	BeforeRestore(Kinds) (trouble, advice string)
}

// Provisioner is the adapter of programs that make volumes.
type Provisioner interface {
	// SharesDisks names the parameter by which a class gives a claim the disk of an earlier claim of the same name, if it has one.
	SharesDisks(*storagev1.StorageClass) string
}

// Support is how volumes rest on an object of their storage system.
type Support struct {
	Effect Effect
	// Why is a sentence on what the storage system does.
	Why string
	// Has reports whether a volume rests on the object.
	Has func(*corev1.PersistentVolume) bool
}

// Effect is what the removal of such an object does about those volumes.
type Effect string

// The effects.
const (
	// Strands means that the volumes in the trash may be left with nothing to purge them, or to mount them after a restore.
	Strands Effect = "strands"
	// Waits means that the removal does not finish until they are purged.
	Waits Effect = "waits"
	// Destroys means that it takes the disks of all the volumes, in the trash or not.
	Destroys Effect = "destroys"
)

// StorageRemoval is the deletion of an object that volumes rest on.
type StorageRemoval struct {
	object.Ref `json:",inline"`
	Effect     Effect `json:"effect"`
	// Volumes names those that are in the trash or go there. For Destroys it names all, and InTrash counts those.
	Volumes []string `json:"volumes"`
	InTrash int      `json:"inTrash"`
	Message string   `json:"message"`
	// Fix leads up to Command.
	Fix     string `json:"fix"`
	Command string `json:"command"`
}

func (r *Reading) supportBy(o *object.Object, withApp bool) *Support {
	switch name := o.Ref.Name; o.Ref.GroupKind() {
	case classKind:
		return &Support{Strands, "Some provisioners cannot delete a disk without its class.", func(v *corev1.PersistentVolume) bool { return v.Spec.StorageClassName == name }}
	case driverKind:
		return &Support{Strands, "Without its driver, a disk can be neither mounted nor deleted.", func(v *corev1.PersistentVolume) bool { return v.Spec.CSI != nil && v.Spec.CSI.Driver == name }}
	}
	for _, system := range r.storageSystems {
		if support := system.Supports(r, o, withApp); support != nil {
			return support
		}
	}
	return nil
}

func (r *Reading) volumes() (all []*corev1.PersistentVolume) {
	found, unread := Bodies[corev1.PersistentVolume](r, Place{Kind: object.VolumeKind})
	r.Missed(object.NewRef(object.VolumeKind, "", ""), unread, true)
	for _, f := range found {
		all = append(all, f.Value.(*corev1.PersistentVolume))
	}
	return all
}

// removals collects StorageRemovals.
type removals struct {
	*Reading
	// entering has the names of the volumes that go to the trash with this deletion.
	entering map[string]bool
	// destroyed has those that are named already, since many objects of one storage system may go together.
	destroyed map[string]bool
	found     []StorageRemoval
}

func (r *Reading) removals(entering map[string]bool) *removals {
	return &removals{Reading: r, entering: entering, destroyed: map[string]bool{}, found: []StorageRemoval{}}
}

func (r *removals) add(o *object.Object, withApp bool) {
	support := r.supportBy(o, withApp)
	if support == nil {
		return
	}
	removal, destroys := StorageRemoval{Ref: o.Ref, Effect: support.Effect}, support.Effect == Destroys
	for _, volume := range r.volumes() {
		if destroys && r.destroyed[volume.Name] || !support.Has(volume) {
			continue
		}
		v := r.reduce(volume)
		trashed := r.entering[v.Name] || v.Record != nil && v.Record.Claim == v.ClaimUID
		if trashed {
			removal.InTrash++
		}
		if trashed || destroys {
			removal.Volumes, r.destroyed[v.Name] = append(removal.Volumes, v.Name), destroys || r.destroyed[v.Name]
		}
	}
	if len(removal.Volumes) > 0 {
		r.found = append(r.found, removal.inWords(support.Why))
	}
}

func (s StorageRemoval) inWords(why string) StorageRemoval {
	slices.Sort(s.Volumes)
	s.Fix = "Get back what is wanted with keeper trash restore and copy it elsewhere, and delete the rest with keeper trash purge. To see the trash, run:"
	s.Command = "keeper trash list -A"
	does := phrase.Count(len(s.Volumes), "volume")
	switch {
	case s.Effect == Strands:
		does = "may strand " + does + " in the trash"
	case s.Effect == Waits:
		does = "waits for " + does + " in the trash"
	case s.InTrash > 0:
		does = fmt.Sprintf("destroys %s, with %d in the trash", does, s.InTrash)
	default:
		does, s.Fix, s.Command = "destroys "+does, "First copy the data that is wanted elsewhere. To see the volumes' claims, run:", "kubectl get pv"
	}
	s.Message = fmt.Sprintf("The removal of %s %s: %s. %s", s.Ref, does, phrase.Some(s.Volumes, mostNamed), why)
	return s
}

// StorageRemovals says what the removal of each object, as a part of its app, would do about the volumes that rest on it.
func (g *Graph) StorageRemovals(objects []*object.Object) []StorageRemoval {
	r := g.read().removals(nil)
	for _, o := range objects {
		r.add(o, true)
	}
	return r.found
}

// storageRemovals is that for the objects which the walk deletes. No trash and no Retain saves a disk from its storage system, so it corrects the losses.
func (w *Walk) storageRemovals(nodes []*Node, losses []Loss) []StorageRemoval {
	entering := map[string]bool{}
	for _, l := range losses {
		entering[l.Volume] = l.Disk == DiskTrashed
	}
	r := w.removals(entering)
	for _, n := range nodes {
		if n.Object != nil {
			r.add(n.Object, n.by.Route == Listed)
		}
	}
	for i, l := range losses {
		if r.destroyed[l.Volume] && l.Disk != DiskWiped {
			losses[i] = Loss{Ref: l.Ref, Size: l.Size, Volume: l.Volume, Race: l.Race}.with(DiskWiped, "The disk of volume %s goes with its storage system.", l.Volume)
			if n := w.nodes[object.NewRef(object.VolumeKind, "", l.Volume)]; n != nil && n.Fate == Stays {
				n.Cause = "its disk goes with its storage system"
			}
		}
	}
	return r.found
}

// adviseOnRestores is for a deletion that puts a volume in the trash.
func (w *Walk) adviseOnRestores(target object.Ref) {
	for _, restorer := range app.Each[Restorer](w.Tools) {
		if trouble, advice := restorer.BeforeRestore(w.Kinds); trouble != "" {
			w.Note(target, "%s %s", trouble, advice)
		}
	}
}
