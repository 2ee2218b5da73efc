package preview

import (
	"cmp"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/object"
)

// finalizeOperand follows a Helm operator. Its release has the resource's name, and is owned by it.
func (w *walk) finalizeOperand(n *Node) {
	namespace := n.Namespace
	w.search(namespace)
	for _, o := range w.dependents[n.object.UID] {
		if key, _, ok := helm.RecordOf(o); ok {
			namespace = cmp.Or(namespace, key.Namespace)
		}
	}
	if namespace != "" {
		w.uninstall(n, object.AppKey{Namespace: namespace, Name: n.Name}, uninstall{tool: byOperator, retries: true})
	}
}
