package metrics

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/engine"
)

// claimSize is the storage of one version of a claim.
type claimSize struct {
	resourceVersion string
	bytes           int64
}

// measure sizes an app's orphaned claims. The watches hold only metadata, so it
// reads each that has changed. One that cannot be read keeps its last size.
func (c *Collector) measure(ctx context.Context, result engine.Result, last map[object.Ref]claimSize) map[object.Ref]claimSize {
	if result.Plan.Report == nil {
		return nil
	}
	sizes := map[object.Ref]claimSize{}
	for _, o := range result.Plan.Report.Objects {
		ref := o.ObjectReference
		if o.State != v1alpha1.StateOrphaned || ref.GroupKind() != object.ClaimKind {
			continue
		}
		if sizes[ref] = last[ref]; last[ref].resourceVersion == result.Snapshot.Objects[ref].Object.ResourceVersion {
			continue
		}
		var claim corev1.PersistentVolumeClaim
		if u, _ := c.fetcher.Fetch(ctx, ref); u == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &claim) != nil {
			continue
		}
		sizes[ref] = claimSize{claim.ResourceVersion, max(claim.Status.Capacity.Storage().Value(), claim.Spec.Resources.Requests.Storage().Value())}
	}
	return sizes
}
