package cascade

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// objection says why the API server refuses the attempt. It is empty if it does not.
func (w *Walk) objection(o *object.Object, by Attempt) string {
	switch {
	case immortal(o):
		return "Kubernetes never deletes this Namespace"
	case w.refusedByHold(o, by):
		return "in the trash"
	case by.Route == Emptied, by.Route == Reclaimed, !w.guard.Keeps(o), w.inTerminatingNamespace(o), w.outlivedItsClaim(o):
		return ""
	}
	w.Missed(object.GuardPolicy, w.guard.Assumed, true)
	return "guarded, " + w.KeptBy(o)
}

func (w *Walk) inTerminatingNamespace(o *object.Object) bool {
	if o.Ref.Namespace == "" {
		return false
	}
	ref := namespaceOf(o.Ref)
	seen := w.Peek(PlaceOf(ref)).Find(ref)
	w.missedAside(object.NewRef(object.NamespaceKind, "", ""), seen.Unreadable, false) // if it is terminating, the object goes with or without this deletion
	return w.Going(ref) || seen.Object != nil && seen.Object.Deleting
}

// outlivedItsClaim is true for a volume whose claim has gone, if it was kept only for that claim or its disk is wiped anyway. The guard lets that go.
func (w *Walk) outlivedItsClaim(o *object.Object) bool {
	if o.Ref.GroupKind() != object.VolumeKind {
		return false
	}
	volume := Body[corev1.PersistentVolume](w.Reading, o.Ref)
	return volume != nil && (volume.Status.Phase == corev1.VolumeReleased || volume.Status.Phase == corev1.VolumeFailed) &&
		(o.KeptAsDependency() && len(w.guard.Settings.Marks(o)) == 0 || volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete)
}

// noteWayOut says how to delete a target that the guard keeps.
func (w *Walk) noteWayOut(o *object.Object) {
	if policy := o.LockedBy(); policy != "" && w.guard.Keeps(o) {
		w.Note(o.Ref, "%s is locked, so only whoever administers that policy can end the keep.", phrase.OneLine(policy))
	} else if w.guard.Keeps(o) && !immortal(o) {
		w.Suggest(o.Ref, "To take the keep back, run:", w.commandOn("unkeep", o))
	}
}

func immortal(o *object.Object) bool {
	return o.Ref.GroupKind() == object.NamespaceKind && slices.Contains([]string{"default", "kube-system", "kube-public"}, o.Ref.Name)
}

// KeptBy says what asks for an object to be kept.
func (w *Walk) KeptBy(o *object.Object) string {
	source := cmp.Or(w.planned[o.Ref].Source, phrase.OneLine(o.Annotations[object.KeptForKey]), w.guard.KeptByPolicy(o), "Keeper")
	switch marks := w.guard.Settings.Marks(o); {
	case len(marks) > 0:
		source = marks[0].String()
	case w.planned[o.Ref].Reason == app.ReasonDependency:
		return "kept because it is " + app.DescribeSource(source)
	case o.KeptAsDependency():
		return "kept because kept objects depend on it"
	}
	return "kept by " + source
}
