package uninstall

import (
	"context"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// prunedBy names the object's Kustomization, if that may be retrying to prune it. It retries until the object says prune: disabled.
func prunedBy(ctx context.Context, live *cluster.Live, o *core.Object) string {
	if !slices.ContainsFunc(o.Pruners(), func(p core.Pruner) bool { return p.Dialect == core.DialectFlux && !p.Told }) {
		return ""
	}
	kind := kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()
	ref := core.NewRef(kind, o.Labels[kind.Group+"/namespace"], o.Labels[kind.Group+"/name"])
	whole, err := live.Fetch(ctx, ref)
	if whole == nil && err == nil {
		return ""
	}
	var k kustomizev1.Kustomization
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &k)
	}
	// One that is being deleted goes on saying Ready.
	if err == nil && k.DeletionTimestamp == nil && apimeta.IsStatusConditionTrue(k.Status.Conditions, meta.ReadyCondition) {
		return ""
	}
	return ref.String()
}
