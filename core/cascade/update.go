package cascade

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Applying is how a tool writes a manifest over a live object.
type Applying struct {
	// Managers are its field managers. A field that only they own goes when it leaves the manifest.
	Managers []string
	// Force names the setting by which it deletes and makes anew an object that cannot be changed. It is empty if that is off.
	Force string
	// Always is true if it does so even where the object could be changed.
	Always bool
}

// Existing returns the object that a manifest would be written over, or nil.
func (w *Walk) Existing(m *Manifest) *object.Object {
	kind, listing := m.Ref.GroupKind(), w.Peek(PlaceOf(m.Ref))
	w.Missed(object.NewRef(kind, m.Ref.Namespace, ""), listing.Unread, holdsData(kind) || kind == statefulSetKind)
	if isCustom(m.Ref) {
		w.doubtOwner(m.Ref, listing.Unread)
	}
	// A group with a dot may get its CRD from this very change.
	if served, err := w.Kinds.Served(kind); served == nil && err == nil && !strings.Contains(kind.Group, ".") {
		w.Fails(m.By.Parent, "The cluster serves no kind %s. Whatever else is shown happens once that is mended.", phrase.OneLine(kind.String()))
	}
	if o := listing.Find(m.Ref).Object; o != nil && !o.Deleting {
		return o
	}
	return nil
}

// Update follows what the writing of a manifest over an object sets off, below the node of its app.
func (w *Walk) Update(n *Node, o *object.Object, m *Manifest, how Applying) {
	if m.Body == nil {
		w.supposeAnyUpdate(n, o, m, how)
		return
	}
	m.managers, w.updated[o.Ref] = how.Managers, update{o, m}
	field := w.unchangeable(m, how.Force != "")
	switch {
	case how.Always:
		w.replace(n, o, m, how, "each sync replaces it, because of "+how.Force)
	case field != "" && how.Force != "":
		w.replace(n, o, m, how, fmt.Sprintf("%s cannot change, so %s replaces it", field, how.Force))
	case field != "":
		w.Fails(m.By.Parent, "The API server refuses to change %s of %s. Whatever else is shown happens once that is mended.", field, o.Ref)
	case w.Drives(o):
		if !w.Changes(o.Ref) && w.Alters(m, "spec") {
			w.notBuilt(o.Ref, nil, "its spec changes")
		}
	case how.Force != "" && isCustom(o.Ref) && w.Alters(m, "spec"):
		if risk, stake := w.riskOf(func(sub *Walk, root *Node) { sub.Remove(root, o, Attempt{}) }); risk != RiskNone {
			w.MayTake(o.Ref, risk, "Its spec changes. If the API server finds that invalid, "+how.Force+" replaces it. "+stake)
		}
	}
	switch o.Ref.GroupKind() {
	case statefulSetKind:
		w.scale(n, m)
	case object.VolumeKind:
		if v := w.volume(o.Ref); v != nil && v.Status.Phase == corev1.VolumeReleased && w.losesRetain(o.Ref) {
			w.Remove(n, o, Attempt{Route: Reclaimed, Cause: "it is Released, and its reclaim policy becomes Delete"})
		}
	}
}

// update is a manifest that has been written over an object.
type update struct {
	live *object.Object
	next *Manifest
}

func (w *Walk) replace(n *Node, o *object.Object, m *Manifest, how Applying, cause string) {
	if w.Remove(n, o, Attempt{Cause: cause, IgnoresMarks: "A replacement reads no marker.", Remedy: "Turn " + how.Force + " off"}) {
		w.Fails(m.By.Parent, "The guard refuses the replacement of %s, so each try fails. Undo that part of the change, or turn %s off.", o.Ref, how.Force)
	}
}

func (w *Walk) supposeAnyUpdate(n *Node, o *object.Object, m *Manifest, how Applying) {
	if how.Force != "" {
		w.Remove(n, o, Attempt{})
	}
	if w.Drives(o) {
		w.supposeAnyChange(n, o.Ref, nil)
	} else if o.Ref.GroupKind() == statefulSetKind {
		w.scale(n, m)
	}
}

// scale deletes the claims of the pods that a StatefulSet with whenScaled: Delete gives up. Its controller makes each pod their owner.
func (w *Walk) scale(n *Node, m *Manifest) {
	live := w.whole(m.Ref, true)
	if live == nil || m.next(live, nil, "spec.persistentVolumeClaimRetentionPolicy.whenScaled") != "Delete" {
		return
	}
	// A number that is none, such as a variable, counts as 0.
	number := func(value any) int { i, _ := strconv.Atoi(fmt.Sprint(value)); return i }
	start, replicas := number(at(live, "spec.ordinals.start")), number(at(live, "spec.replicas"))
	nextStart, nextReplicas := number(m.next(live, 0, "spec.ordinals.start")), number(m.next(live, 1, "spec.replicas"))
	if m.Body == nil {
		nextReplicas = 0
	}
	cause := fmt.Sprintf("scaled from %d to %d", replicas, nextReplicas)
	if start != nextStart {
		cause = "its ordinals change"
	}
	pods := podsOf(m.Ref, live)
	for _, claim := range w.List(object.ClaimKind, m.Ref.Namespace) {
		ordinal := number(claim.Ref.Name[strings.LastIndex(claim.Ref.Name, "-")+1:])
		runs := func(start, replicas int) bool { return start <= ordinal && ordinal < start+replicas }
		if pods.Makes(claim.Ref) && runs(start, replicas) && !runs(nextStart, nextReplicas) {
			w.Remove(w.Enter(n, m.Ref, cause), claim, Attempt{
				Cause: "its pod goes, and whenScaled is Delete", Absorbed: "Keeper detaches it from its pod",
				IgnoresMarks: "A StatefulSet reads no mark.", Remedy: "Set whenScaled to Retain",
			})
		}
	}
}

// podsOf is what the pods of a workload use; nothing, for any other object.
func podsOf(ref object.Ref, workload object.Mapping) object.Pods {
	var pods object.Pods
	if read := object.ReadPods(workload); read != nil {
		pods = *read
	}
	pods.Namespace = ref.Namespace
	return pods
}

// losesRetain is true for a volume whose next manifest turns its reclaim policy to Delete.
func (w *Walk) losesRetain(ref object.Ref) bool {
	for _, m := range w.applied[ref] {
		if at(m.Body, "spec.persistentVolumeReclaimPolicy") == string(corev1.PersistentVolumeReclaimDelete) {
			live := Body[corev1.PersistentVolume](w.Reading, ref)
			return live != nil && live.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
		}
	}
	return false
}

// volume returns a volume with the reclaim policy that the change may have given it by the time that its claim goes, or nil.
func (w *Walk) volume(ref object.Ref) *corev1.PersistentVolume {
	volume := Body[corev1.PersistentVolume](w.Reading, ref)
	if w.losesRetain(ref) {
		volume = volume.DeepCopy()
		volume.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	}
	return volume
}
