package preview

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

var (
	serviceKind   = schema.GroupKind{Kind: "Service"}
	endpointsKind = schema.GroupKind{Kind: "Endpoints"}
)

func isContainer(ref object.Ref) bool {
	return ref.GroupKind() == object.NamespaceKind || ref.GroupKind() == object.CRDKind
}

func namespaceOf(n *Node) object.Ref { return object.NewRef(object.NamespaceKind, "", n.Namespace) }

func (w *walk) emptyNamespace(n *Node) {
	w.search(n.Name)
	w.empty(n, w.scan(n.Name), "in the Namespace")
}

func (w *walk) emptyCRD(n *Node) {
	kind, err := w.kinds.Defined(n.Name)
	if w.missed(n.Ref, phrase.Cause(err), true); kind != nil {
		w.empty(n, w.list(kind.GroupKind, ""), "of this kind")
	}
}

// empty deletes all the contents. Those that take others along go first, so that the tree shows what belongs to what.
func (w *walk) empty(n *Node, contents []*object.Object, cause string) {
	for _, o := range inTurn(contents, func(o *object.Object) int {
		switch {
		case drives(o):
			return 0
		case len(o.Owners) == 0:
			return 1
		}
		return 2
	}) {
		w.remove(n, o, attempt{route: emptied, cause: cause})
	}
}

// dropEndpoints follows the endpoints controller, which goes by the name and sets no owner.
func (w *walk) dropEndpoints(n *Node) {
	ref := object.NewRef(endpointsKind, n.Namespace, n.Name)
	if o := w.peek(placeOf(ref)).byRef[ref]; o != nil { // the search for dependents tells of a failure
		w.remove(n, o, attempt{cause: "has the Service's name"})
	}
}
