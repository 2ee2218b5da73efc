package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	cliutils "github.com/fluxcd/cli-utils/pkg/object"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

// Unmanaged returns an error that names the tool which applies Keeper, if one does.
// That tool would undo a command's changes, or trip over them.
func Unmanaged(ctx context.Context, client cluster.Cluster) error {
	// A sidecar has no Deployment, and people run the command just when the guard is gone.
	refs, live := []object.Ref{guard.PolicyRef, deploymentRef}, client.Live()
	seen := live.Look(ctx, refs)
	for _, ref := range refs {
		if why := seen[ref].Unreadable; why != "" {
			return fmt.Errorf("cannot tell what manages %s: %s", ref, why)
		}
		o := seen[ref].Object
		if o == nil || ref != guard.PolicyRef && Foreign(ref, o.Labels) {
			continue
		}
		for _, find := range []finder{helmReleaseOf, releaseOf, kustomizationOf} {
			switch manager, err := find(ctx, live, o); {
			case err != nil:
				return fmt.Errorf("cannot tell what manages %s: %w", ref, err)
			case manager != "":
				return fmt.Errorf("this installation of Keeper belongs to %s", manager)
			}
		}
	}
	return nil
}

// finder names what applies the object, if that is of one kind. The object's labels do not
// settle it: Keeper outlasts the tool that installed it, and goes on naming that tool.
type finder func(context.Context, *cluster.Live, *object.Object) (string, error)

func helmReleaseOf(ctx context.Context, live *cluster.Live, o *object.Object) (string, error) {
	ref := object.NewRef(flux.Kind, o.Labels[flux.NamespaceLabel], o.Labels[flux.NameLabel])
	if ref.Name == "" {
		return "", nil
	}
	switch seen := cluster.LookAt(ctx, live, ref); {
	case seen.Unreadable != "":
		return "", errors.New(seen.Unreadable)
	case seen.Object == nil:
		return "", nil
	}
	return ref.String(), nil
}

func releaseOf(ctx context.Context, live *cluster.Live, o *object.Object) (string, error) {
	release, named := o.App()
	if !named {
		return "", nil
	}
	records, err := live.Records(ctx, release)
	if len(records) == 0 {
		return "", err
	}
	newest := slices.MaxFunc(records, func(a, b *object.Object) int {
		return cmp.Compare(helm.UnreadRecord(a).Revision, helm.UnreadRecord(b).Revision)
	})
	if helm.UnreadRecord(newest).Status == record.StatusUninstalled {
		return "", nil
	}
	return "Helm release " + release.String(), nil
}

// kustomizationOf goes by the inventory, which an object leaves when a prune has skipped it.
func kustomizationOf(ctx context.Context, live *cluster.Live, o *object.Object) (string, error) {
	kind := kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()
	ref := object.NewRef(kind, o.Labels[kind.Group+"/namespace"], o.Labels[kind.Group+"/name"])
	if ref.Name == "" {
		return "", nil
	}
	whole, err := live.Fetch(ctx, ref)
	if whole == nil {
		return "", err
	}
	var kustomization kustomizev1.Kustomization
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &kustomization); err != nil {
		return "", err
	}
	id := cliutils.ObjMetadata{Namespace: o.Ref.Namespace, Name: o.Ref.Name, GroupKind: o.Ref.GroupKind()}.String()
	inventory := kustomization.Status.Inventory
	if inventory != nil && !slices.ContainsFunc(inventory.Entries, func(entry kustomizev1.ResourceRef) bool { return entry.ID == id }) {
		return "", nil
	}
	return ref.String(), nil
}
