package deleter

import (
	"context"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// PrunedBy names the object's Kustomization, if that may be retrying to prune it. It retries until it has seen
// prune: disabled on the object. untagging is true if the caller is about to remove that marker where Keeper wrote it.
// A Kustomization that cannot be read is named beside the error.
func PrunedBy(ctx context.Context, live *cluster.Live, o *object.Object, untagging bool) (string, error) {
	pruners := o.Pruners()
	i := slices.IndexFunc(pruners, func(p object.Pruning) bool { return p.Dialect == flux.Dialect && (!p.Told || p.Tagged && untagging) })
	if i < 0 {
		return "", nil
	}
	kind := kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()
	ref := object.NewRef(kind, o.Labels[kind.Group+"/namespace"], o.Labels[kind.Group+"/name"])
	whole, err := live.Fetch(ctx, ref)
	if whole == nil && err == nil {
		return "", nil
	}
	var k kustomizev1.Kustomization
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &k)
	}
	// One that is being deleted goes on saying Ready.
	if err != nil || k.DeletionTimestamp != nil {
		return ref.String(), err
	}
	// With the marker on, a Kustomization that fails for another reason is not after this object.
	if apimeta.IsStatusConditionTrue(k.Status.Conditions, meta.ReadyCondition) || pruners[i].Told && !pruneFailed(k) {
		return "", nil
	}
	return ref.String(), nil
}

// pruneFailed looks at the history too, since the condition says nothing of the last try while the next one runs.
func pruneFailed(k kustomizev1.Kustomization) bool {
	ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition)
	return ready != nil && ready.Reason == meta.PruneFailedReason ||
		len(k.Status.History) > 0 && k.Status.History[0].LastReconciledStatus == meta.PruneFailedReason
}
