package flux

import (
	"context"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// remote answers for a HelmRelease that asks for keeps in another cluster, under its own name.
func remote(ctx context.Context, from app.Reader, release *helm.Release) *helm.Parent {
	if release.Head() != nil || release.Key.Name == object.Unmanaged {
		return nil
	}
	found, _ := from.Read(ctx, helmReleases, object.NewRef(Kind, release.Key.Namespace, release.Key.Name)) // it serves only a notice
	if len(found) == 0 {
		return nil
	}
	o, hr := found[0].Object, found[0].Value.(helmRelease)
	if !hr.remote || o.Deleting || len(app.ParseSelectors(o.Request(object.ChildrenKey))) == 0 {
		return nil
	}
	notice := app.RemoteNotice(o.Ref, "spec.kubeConfig")
	return &helm.Parent{ChecksRecord: true, Parent: app.Parent{
		Tool: "Flux", Name: o.Ref.String(), Object: o, EventAnnotations: hr.eventAnnotations, Notices: []app.Notice{notice},
	}}
}
