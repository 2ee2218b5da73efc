package policy

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// Disown says in the conditions of every policy, of any kind, that Keeper is not installed.
func Disown(ctx context.Context, client cluster.Cluster) (err error) {
	gone := app.Noticef(app.Waiting, "KeeperUninstalled", "Keeper has been uninstalled, so the policy has no effect.")
	view := client.Listing("")
	for _, kind := range []schema.GroupKind{Namespaced.Kind, ClusterWide.Kind, trash.Policies.Kind} {
		unlisted := view.Whole(ctx, kind, "", func(whole *unstructured.Unstructured) {
			status, _ := decode[v1alpha1.KeepPolicyStatus](whole, "status") // a TrashPolicy has its conditions in the same place
			SetReady(&status.Conditions, whole.GetGeneration(), gone)
			if kind != trash.Policies.Kind {
				setCondition(&status.Conditions, whole.GetGeneration(), v1alpha1.EnforcedCondition, false, gone)
			}
			err = errors.Join(err, client.PatchStatus(ctx, client.Tools().Digest(kind, whole), status.Conditions, "status", "conditions"))
		})
		err = errors.Join(err, unlisted)
	}
	return err
}
