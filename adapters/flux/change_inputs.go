package flux

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// difference is one of the things by which a parent makes its manifests, before and after a change.
type difference struct {
	name          string
	before, after any
}

// firstDifference says which of them changes, as a clause. It is empty if none does.
func firstDifference(all []difference) string {
	for _, d := range all {
		if !cascade.Identical(d.before, d.after) {
			return "the change alters " + d.name
		}
	}
	return ""
}

func sourceNamed(kind, namespace, name string) object.Ref {
	return object.Ref{Group: chartKind.Group, Kind: kind, Namespace: namespace, Name: name}
}

// readersOfChanged lists the parents of a kind that read a source, a ConfigMap or a Secret, if the manifest changes that.
func readersOfChanged[T any](r *cascade.Reading, m *cascade.Manifest, kind schema.GroupKind, reads func(*T) bool) (readers []object.Ref) {
	place, part := cascade.Place{Kind: kind}, "spec"
	if input := m.Ref.GroupKind(); input == object.ConfigMapKind || input == object.SecretKind {
		place.Namespace, part = m.Ref.Namespace, "data"
	} else if m.Ref.Group != chartKind.Group {
		return nil
	}
	parents, unread := cascade.Bodies[T](r, place)
	for _, parent := range parents {
		if reads(parent.Value.(*T)) {
			readers = append(readers, parent.Object.Ref)
		}
	}
	if len(readers) == 0 && unread == "" || !r.ChangesInput(m, part) {
		return nil
	}
	r.Missed(object.NewRef(kind, place.Namespace, ""), unread, part == "spec")
	return readers
}

func noteSuspended(w *cascade.Walk, s *cascade.Step) {
	w.AtTheEnd(func() {
		if w.Shows(s.Parent) {
			w.Note(s.Parent, "It is suspended. What is shown below it happens when it is resumed.")
		}
	})
}
