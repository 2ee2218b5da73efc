package cascade

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// A Namespace takes the objects in it, and a CRD those of its kind. Walk follows that forwards, and Containers backwards.

var serviceKind = schema.GroupKind{Kind: "Service"}

func isContainer(ref object.Ref) bool {
	return ref.GroupKind() == object.NamespaceKind || ref.GroupKind() == object.CRDKind
}

func namespaceOf(ref object.Ref) object.Ref {
	return object.NewRef(object.NamespaceKind, "", ref.Namespace)
}

// Containers names the Namespace and the CRD that would take the object along, as far as it has them. The CRD need not exist.
func Containers(ref object.Ref, served func(schema.GroupKind) (*app.ServedKind, error)) (containers []object.Ref) {
	if ref.Namespace != "" {
		containers = append(containers, namespaceOf(ref))
	}
	// A group without a dot cannot be a CRD's.
	if strings.Contains(ref.Group, ".") && ref.GroupKind() != object.CRDKind {
		if kind, _ := served(ref.GroupKind()); kind != nil {
			containers = append(containers, object.NewRef(object.CRDKind, "", kind.CRD))
		}
	}
	return containers
}

// empty deletes all the contents of a container. Parents go first, and then owners, so that the tree shows what belongs to what.
func (w *Walk) empty(n *Node) {
	contents, cause := w.contents(n.Ref), "in the Namespace"
	if n.GroupKind() == object.CRDKind {
		cause = "of this kind"
	}
	for _, o := range inTurn(contents, func(o *object.Object) int {
		if w.Drives(o) {
			return 0
		}
		return 1 + trueLast(len(o.Owners) > 0)
	}) {
		w.Remove(n, o, Attempt{Route: Emptied, Cause: cause})
	}
}

func (w *Walk) contents(container object.Ref) []*object.Object {
	if container.GroupKind() == object.NamespaceKind {
		index := w.ownedIn(container.Name)
		for p, why := range index.unread {
			w.Missed(object.NewRef(p.Kind, p.Namespace, ""), why, false) // a Namespace takes marked objects too
		}
		return index.objects
	}
	kind, err := w.Kinds.DefinedBy(container.Name)
	if w.Missed(container, phrase.Cause(err), true); kind == nil {
		return nil
	}
	return w.List(kind.GroupKind, "")
}

// dropEndpoints follows the endpoints controller, which goes by the name and sets no owner.
func (w *Walk) dropEndpoints(n *Node) {
	ref := object.NewRef(object.EndpointsKind, n.Namespace, n.Name)
	if o := w.Peek(PlaceOf(ref)).Find(ref).Object; o != nil { // the search for owned objects tells of a failure
		w.Remove(n, o, Attempt{Cause: "has the Service's name"})
	}
}
