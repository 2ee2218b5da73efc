package preview

import (
	"cmp"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// finalizeOperand follows a Helm operator. Its release has the resource's name, and is owned by it.
func (w *walk) finalizeOperand(n *Node) {
	namespace := n.Namespace
	w.search(namespace)
	for _, o := range w.dependents[n.object.UID] {
		if key, _, ok := cluster.RecordOf(o); ok {
			namespace = cmp.Or(namespace, key.Namespace)
		}
	}
	if namespace != "" {
		w.uninstall(n, core.ReleaseKey{Namespace: namespace, Name: n.Name}, uninstall{tool: byOperator, retries: true})
	}
}
