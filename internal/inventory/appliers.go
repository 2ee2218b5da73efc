package inventory

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
)

// readAppliers finds the objects of a kind that a tool other than Helm applies, and that tool's field manager.
// It reports whether it could list them.
func (inv *Inventory) readAppliers(ctx context.Context, gk schema.GroupKind) (appliers map[core.Ref]string, complete bool) {
	const pageSize = 2000
	kind, err := inv.View.Kind(gk)
	if kind == nil {
		inv.noteUnread(gk.String(), core.Cause(err))
		return nil, err == nil
	}
	namespace := ""
	if kind.Namespaced {
		namespace = inv.Namespace
	}
	appliers = map[core.Ref]string{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := inv.View.Metadata.Resource(kind.Resource).Namespace(namespace).List(ctx, options)
		if err != nil {
			inv.noteUnread(gk.String(), core.Cause(err))
			return nil, false
		}
		for _, item := range page.Items {
			if i := slices.IndexFunc(item.ManagedFields, isAppliers); i >= 0 {
				appliers[core.NewRef(gk, item.Namespace, item.Name)] = core.OneLine(item.ManagedFields[i].Manager)
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return appliers, true
		}
	}
}

// isAppliers reports whether an entry of managedFields is that of a tool which applies the object's content.
// One that has also written Helm's annotations is Helm, whatever its name.
func isAppliers(entry metav1.ManagedFieldsEntry) bool {
	var fields map[string]map[string]map[string]any
	if entry.Subresource != "" || entry.FieldsV1 == nil || slices.Contains(core.ToolManagers(), entry.Manager) {
		return false
	}
	_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) // the API server has checked it
	if _, helms := fields["f:metadata"]["f:annotations"]["f:"+core.ReleaseNameKey]; helms {
		return false
	}
	delete(fields, "f:metadata")
	serverSide := entry.Operation == metav1.ManagedFieldsOperationApply && len(fields) > 0
	return serverSide || entry.Manager == "kubectl-client-side-apply" || strings.HasPrefix(entry.Manager, "pulumi-")
}
