package flux

import (
	"context"

	"keeper.dev/keeper/core"
)

// remote answers for a HelmRelease that asks for keeps in another cluster, under its own name.
func remote(ctx context.Context, from core.Reader, release *core.Snapshot) *core.Parent {
	if release.Head() != nil || release.Key.Name == core.NoRelease {
		return nil
	}
	found, _ := from.Read(ctx, helmReleases, core.NewRef(Kind, release.Key.Namespace, release.Key.Name)) // it serves only a notice
	if len(found) == 0 {
		return nil
	}
	o, hr := found[0].Object, found[0].Value.(helmRelease)
	if !hr.remote || o.Deleting || len(core.ParseSelectors(o.Wish(core.ChildrenKey))) == 0 {
		return nil
	}
	notice := core.Noticef(core.Stalled, "RemoteCluster",
		"%s installs into another cluster through spec.kubeConfig, so %s keeps nothing. Run Keeper in that cluster, and mark the objects or use a KeepPolicy there.",
		o.Ref, core.ChildrenKey)
	return &core.Parent{
		Tool: "Flux", ChecksRecord: true, Name: o.Ref.String(), Object: o, EventAnnotations: hr.eventAnnotations, Notices: []core.Notice{notice},
	}
}
