package preview

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/guard"
)

// objection says why the API server refuses the attempt. It is empty if it does not.
func (w *walk) objection(o *object.Object, by attempt) string {
	switch {
	case immortal(o):
		return "Kubernetes never deletes this Namespace"
	case by.route == emptied, by.route == reclaimed, !w.keeper.enforces(), !w.keeper.settings.Guards(o), w.inDyingNamespace(o), w.outlivedItsClaim(o):
		return ""
	}
	w.missed(guard.PolicyRef, w.keeper.unread, true)
	return "guarded, " + w.keptBy(o)
}

func (w *walk) inDyingNamespace(o *object.Object) bool {
	if o.Ref.Namespace == "" {
		return false
	}
	ref := object.NewRef(object.NamespaceKind, "", o.Ref.Namespace)
	namespaces := w.peek(placeOf(ref))
	w.missed(object.NewRef(object.NamespaceKind, "", ""), namespaces.unread, false)
	return w.going(ref) || namespaces.byRef[ref] != nil && namespaces.byRef[ref].Deleting
}

// outlivedItsClaim is true for a volume that was kept only for a claim which has gone. The guard lets that go.
func (w *walk) outlivedItsClaim(o *object.Object) bool {
	if o.Ref.GroupKind() != object.VolumeKind || !o.KeptAsDependency() || len(w.keeper.settings.Marks(o)) > 0 {
		return false
	}
	volume := body[corev1.PersistentVolume](w, o.Ref)
	return volume != nil && (volume.Status.Phase == corev1.VolumeReleased || volume.Status.Phase == corev1.VolumeFailed)
}

// noteWayOut says how to delete a target that the guard holds.
func (w *walk) noteWayOut(o *object.Object) {
	if w.keeper.enforces() && w.keeper.settings.Guards(o) && !immortal(o) {
		w.notes = append(w.notes, Remark{Ref: o.Ref, Message: "To take the keep back, run:", Command: commandOn("unkeep", o)})
	}
}

func immortal(o *object.Object) bool {
	return o.Ref.GroupKind() == object.NamespaceKind && slices.Contains([]string{"default", "kube-system", "kube-public"}, o.Ref.Name)
}

// keptBy says what asks for an object to be kept.
func (w *walk) keptBy(o *object.Object) string {
	source := cmp.Or(w.wishes[o.Ref].Source, phrase.OneLine(o.Annotations[object.KeptForKey]), "Keeper")
	switch marks := w.keeper.settings.Marks(o); {
	case len(marks) > 0:
		source = marks[0].String()
	case w.wishes[o.Ref].Reason == app.ReasonDependency:
		return "kept because it " + source
	case o.KeptAsDependency():
		return "kept because kept objects depend on it"
	}
	return "kept by " + source
}

// noteWishes takes in what the controller's plan for a release keeps.
func (w *walk) noteWishes(r *release) {
	if !w.keeper.installed {
		return
	}
	w.missed(object.Ref{Group: "keeper.dev", Kind: "Retention", Namespace: r.Key.Namespace, Name: r.Key.Name}, r.wishesUnread, false)
	w.missed(object.Ref{Group: "keeper.dev", Kind: "KeepPolicy", Namespace: r.Key.Namespace}, r.RulesUnknown, false)
	if r.report == nil {
		return
	}
	for _, status := range slices.Concat(r.report.Objects, r.report.Dependencies) {
		if plan.Keeps(status) && status.Source != "" {
			w.wishes[status.ObjectReference] = status
		}
	}
}
