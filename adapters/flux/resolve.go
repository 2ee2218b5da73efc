package flux

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// StandsForApp implements app.Resolver.
func (HelmReleases) StandsForApp(o *object.Object) bool { return o.Ref.GroupKind() == Kind }

// AppOf implements app.Resolver.
func (HelmReleases) AppOf(ctx context.Context, from app.Asker, parent *object.Object) (object.AppKey, error) {
	hr, err := app.FetchAs[helmv2.HelmRelease](ctx, from, parent.Ref)
	if err != nil {
		return object.AppKey{}, err
	}
	if hr.Spec.KubeConfig != nil {
		return object.AppKey{}, app.NotHereError{Err: fmt.Errorf("%s installs into another cluster; there, name release/%s", parent.Ref, storedRelease(hr).Name)}
	}
	return storedRelease(hr), nil
}

// NextRelease implements helm.Adopter.
func (HelmReleases) NextRelease(ctx context.Context, from app.Asker, parent *object.Object) (object.AppKey, error) {
	hr, err := app.FetchAs[helmv2.HelmRelease](ctx, from, parent.Ref)
	if err != nil {
		return object.AppKey{}, err
	}
	key := object.AppKey{Namespace: hr.GetReleaseNamespace(), Name: wantedRelease(hr).Name}
	if hr.Spec.KubeConfig != nil {
		return key, app.NotHereError{Err: fmt.Errorf("%s installs into another cluster", parent.Ref)}
	}
	return key, nil
}

// AfterAdoption implements helm.Adopter.
func (HelmReleases) AfterAdoption(ctx context.Context, from app.Asker, parent *object.Object, _ []*app.Snapshot) string {
	if parent == nil || parent.Ref.GroupKind() != Kind {
		return ""
	}
	if hr, err := app.FetchAs[helmv2.HelmRelease](ctx, from, parent.Ref); err != nil || hr.Status.Failures == 0 {
		return ""
	}
	return "Flux has failed on this release, and may have given up. To have it try again, run: " +
		phrase.Command("flux", "reconcile", "helmrelease", parent.Ref.Name, "-n", parent.Ref.Namespace, "--reset")
}
