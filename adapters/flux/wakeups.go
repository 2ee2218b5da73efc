package flux

import (
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// A keep makes a deleted HelmRelease last some ten seconds longer. A Kustomization that is to take
// it over applies onto it meanwhile, finds all well, and would miss it only at its next interval.

// clockSkew is how far the clocks of the API server, of Flux and of Keeper are taken to differ at most.
const clockSkew = 10 * time.Second

// appliersOf is the name under which the Kustomizations are read whose inventory has the HelmRelease.
func appliersOf(helmRelease object.Ref) object.Ref {
	return object.NewRef(kustomizationKind, helmRelease.Namespace, "applies "+helmRelease.Name)
}

// mayHaveApplied is false if the Kustomization has rested since before the deletion, as when someone deleted the HelmRelease by hand.
func (k *kustomization) mayHaveApplied(deletion v1alpha1.Deletion) bool {
	return k.working || deletion.Began == nil || k.reconciled.After(deletion.Began.Add(-clockSkew))
}

// wakeUps asks for one reconciliation after the HelmRelease's end. Anyone's request
// since then will do, so that the releases of one Kustomization do not take turns. Its value is that
// of the end, so that a second pass from a stale cache asks for nothing new.
func wakeUps(appliers []app.Found, helmRelease object.Ref, deletion v1alpha1.Deletion, now time.Time) (all []app.WakeUp) {
	for _, found := range appliers {
		k := found.Value.(*kustomization)
		asked := !k.requestedAt.Before(deletion.Ended.Time) && k.requestedAt.Before(now.Add(clockSkew))
		if !asked && k.mayHaveApplied(deletion) {
			all = append(all, app.WakeUp{
				Object: found.Object, Key: meta.ReconcileRequestAnnotation, Value: deletion.Ended.UTC().Format(time.RFC3339Nano),
				Message: fmt.Sprintf("%s has gone, but %s still applies it. Keeper has asked that to reconcile.", helmRelease, found.Object.Ref),
			})
		}
	}
	return all
}
