package checkout

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// releaseRecipe has the fields of a HelmRelease that shape its objects, but for its chart.
func releaseRecipe(hr *helmv2.HelmRelease) string {
	values := hr.GetValues()
	if len(values) == 0 {
		values = nil
	}
	from := slices.Clone(hr.Spec.ValuesFrom)
	for i := range from {
		from[i].ValuesKey = from[i].GetValuesKey()
	}
	return fingerprint(hr.Namespace, hr.Name, hr.GetReleaseName(), hr.GetReleaseNamespace(), hr.GetStorageNamespace(), values, from, hr.Spec.PostRenderers, hr.Spec.CommonMetadata)
}

// release renders a HelmRelease, if it is new or the commit may change what it renders.
func (b *builder) release(ctx context.Context, s *state, ref object.Ref) (app.Manifests, error) {
	hr, err := parent[helmv2.HelmRelease](ctx, s, ref)
	if err != nil {
		return app.Manifests{}, err
	}
	if s.pruned[ref] || hr.DeletionTimestamp != nil {
		return app.Manifests{}, errUnaffected
	}
	r := rendering{hr: hr}
	r.chart, err = b.chartOf(ctx, s, hr)
	if b.cluster.parents[ref] != nil {
		live, liveErr := parent[helmv2.HelmRelease](ctx, b.cluster.now(), ref)
		if liveErr != nil {
			return app.Manifests{}, liveErr
		}
		sameChart := b.keepsChart(ctx, s, live, hr, &r.chart)
		if sameChart && releaseRecipe(live) == releaseRecipe(hr) && !s.changesValues(ctx, hr) {
			return app.Manifests{}, errUnaffected
		}
		if sameChart && err == nil && r.chart.files != nil && r.chart.files.ours {
			r.unpackaged = live
		}
		r.upgrade = live.Status.History.Latest() != nil && live.GetReleaseName() == hr.GetReleaseName() && live.GetReleaseNamespace() == hr.GetReleaseNamespace()
	}
	if err != nil {
		return app.Manifests{}, err
	}
	if hr.GetUpgrade().PreserveValues && r.upgrade {
		return app.Manifests{}, unknownf("spec.upgrade.preserveValues has it reuse the values of its last release")
	}
	if hr.Spec.KubeConfig != nil {
		return app.Manifests{}, unknownf("it installs into the cluster that spec.kubeConfig names")
	}
	if r.values, err = s.values(ctx, hr); err != nil {
		return app.Manifests{}, err
	}
	return b.built.get(fingerprint([]byte(releaseRecipe(hr)), r.chart, r.values.all), func() (app.Manifests, error) { return b.render(ctx, r) })
}
