package install

import (
	"context"
	"fmt"

	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

// Unmanaged returns an error that names the tool which installed the guard, if one did.
// That tool would undo a command's changes, or trip over them.
func Unmanaged(ctx context.Context, client *cluster.Client) error {
	ref := guard.PolicyRef
	seen := client.Live().Look(ctx, []core.Ref{ref})[ref]
	if seen.Unreadable != "" {
		return fmt.Errorf("cannot tell what manages %s: %s", ref, seen.Unreadable)
	}
	if seen.Object == nil {
		return nil
	}
	const kustomization = "kustomize.toolkit.fluxcd.io/"
	labels := seen.Object.Labels
	release, released := seen.Object.Release()
	var manager string
	switch {
	case labels[flux.NameLabel] != "":
		manager = "HelmRelease " + labels[flux.NamespaceLabel] + "/" + labels[flux.NameLabel]
	case released:
		manager = "Helm release " + release.String()
	case labels[kustomization+"name"] != "":
		manager = "Kustomization " + labels[kustomization+"namespace"] + "/" + labels[kustomization+"name"]
	default:
		return nil
	}
	return fmt.Errorf("this installation of Keeper belongs to %s", manager)
}
