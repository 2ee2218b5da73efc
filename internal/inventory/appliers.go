package inventory

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// readAppliers finds the objects of a kind that a tool other than Helm applies, and that tool's field manager.
// It reports whether it could list them.
func (inv *Inventory) readAppliers(ctx context.Context, gk schema.GroupKind) (appliers map[object.Ref]string, complete bool) {
	kind, err := inv.View.Kind(gk)
	if kind == nil {
		inv.noteUnread(gk.String(), phrase.Cause(err))
		return nil, err == nil
	}
	namespace := ""
	if kind.Namespaced {
		namespace = inv.Namespace
	}
	appliers = map[object.Ref]string{}
	err = inv.View.EachMetadata(ctx, gk, namespace, metav1.ListOptions{}, func(item *metav1.PartialObjectMetadata) {
		if i := slices.IndexFunc(item.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return isAppliers(inv.View.Tools().Vocabulary, e) }); i >= 0 {
			appliers[object.NewRef(gk, item.Namespace, item.Name)] = phrase.OneLine(item.ManagedFields[i].Manager)
		}
	})
	inv.noteUnread(gk.String(), phrase.Cause(err))
	return appliers, err == nil
}

// isAppliers reports whether an entry of managedFields is that of a tool which applies the object's content.
// One that has also written Helm's annotations is Helm, whatever its name.
func isAppliers(v *object.Vocabulary, entry metav1.ManagedFieldsEntry) bool {
	var fields map[string]map[string]map[string]any
	if entry.Subresource != "" || entry.FieldsV1 == nil || v.IsChartManager(entry.Manager) {
		return false
	}
	_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) // the API server has checked it
	if _, helms := fields["f:metadata"]["f:annotations"]["f:"+object.ReleaseNameKey]; helms {
		return false
	}
	delete(fields, "f:metadata")
	serverSide := entry.Operation == metav1.ManagedFieldsOperationApply && len(fields) > 0
	return serverSide || entry.Manager == "kubectl-client-side-apply" || strings.HasPrefix(entry.Manager, "pulumi-")
}
