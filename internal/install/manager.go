package install

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

// Unmanaged returns an error that names the tool which installed Keeper, if one did.
// That tool would undo a command's changes, or trip over them.
func Unmanaged(ctx context.Context, client *cluster.Client) error {
	// A sidecar has no Deployment, and people run the command just when the guard is gone.
	refs := []core.Ref{
		guard.PolicyRef,
		{Group: appsv1.GroupName, Kind: "Deployment", Namespace: core.Namespace, Name: name},
	}
	seen := client.Live().Look(ctx, refs)
	for _, ref := range refs {
		if why := seen[ref].Unreadable; why != "" {
			return fmt.Errorf("cannot tell what manages %s: %s", ref, why)
		}
		if o := seen[ref].Object; o != nil && (ref == guard.PolicyRef || !Foreign(ref, o.Labels)) && managerOf(o) != "" {
			return fmt.Errorf("this installation of Keeper belongs to %s", managerOf(o))
		}
	}
	return nil
}

// managerOf names what applies the object; empty if no tool does.
func managerOf(o *core.Object) string {
	const kustomization = "kustomize.toolkit.fluxcd.io/"
	release, released := o.Release()
	switch {
	case o.Labels[flux.NameLabel] != "":
		return "HelmRelease " + o.Labels[flux.NamespaceLabel] + "/" + o.Labels[flux.NameLabel]
	case released:
		return "Helm release " + release.String()
	case o.Labels[kustomization+"name"] != "":
		return "Kustomization " + o.Labels[kustomization+"namespace"] + "/" + o.Labels[kustomization+"name"]
	}
	return ""
}
