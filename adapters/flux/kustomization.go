package flux

import (
	"fmt"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// A keep makes a deleted HelmRelease last some ten seconds longer. A Kustomization that is to take
// it over applies onto it meanwhile, finds all well, and would miss it only at its next interval.

var kustomizationKind = kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()

// clockSkew is how far the clocks of the API server, of Flux and of Keeper are taken to differ at most.
const clockSkew = 10 * time.Second

// kustomization is what Keeper needs of a Kustomization.
type kustomization struct {
	// working is true while it reconciles, and reconciled is when it last did.
	working    bool
	reconciled time.Time
	// requestedAt is zero unless its last request to reconcile is a time, as those of the flux command are.
	requestedAt time.Time
}

var kustomizations = app.Source{Kind: kustomizationKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	var ks kustomizev1.Kustomization
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &ks); err != nil {
		return app.Digest{}, err
	}
	if ks.DeletionTimestamp != nil || ks.Spec.Suspend || ks.Spec.KubeConfig != nil || ks.Status.Inventory == nil {
		return app.Digest{}, nil
	}
	var k kustomization
	// kustomize-controller 1.9 begins each reconciliation by making Ready unknown, so the condition's time is that of the last.
	if ready := apimeta.FindStatusCondition(ks.Status.Conditions, meta.ReadyCondition); ready != nil {
		k.working, k.reconciled = ready.Status == metav1.ConditionUnknown, ready.LastTransitionTime.Time
	}
	k.requestedAt, _ = time.Parse(time.RFC3339Nano, ks.Annotations[meta.ReconcileRequestAnnotation]) // any text is allowed there
	d := app.Digest{Value: k}
	for _, entry := range ks.Status.Inventory.Entries {
		if id, ok := strings.CutSuffix(entry.ID, "_"+Kind.Group+"_"+Kind.Kind); ok {
			namespace, name, _ := strings.Cut(id, "_")
			d.Concerns = append(d.Concerns, appliersOf(object.NewRef(Kind, namespace, name)))
		}
	}
	return d, nil
}}

// appliersOf is the name under which the Kustomizations are read whose inventory has the HelmRelease.
func appliersOf(helmRelease object.Ref) object.Ref {
	return object.NewRef(kustomizationKind, helmRelease.Namespace, "applies "+helmRelease.Name)
}

// mayHaveApplied is false if the Kustomization has rested since before the deletion, as when someone deleted the HelmRelease by hand.
func (k kustomization) mayHaveApplied(deletion v1alpha1.Deletion) bool {
	return k.working || deletion.Began == nil || k.reconciled.After(deletion.Began.Add(-clockSkew))
}

// wakeUps asks for one reconciliation after the HelmRelease's end. Anyone's request
// since then will do, so that the releases of one Kustomization do not take turns.
func wakeUps(appliers []app.Found, helmRelease object.Ref, deletion v1alpha1.Deletion, now time.Time) (all []app.WakeUp) {
	for _, found := range appliers {
		k := found.Value.(kustomization)
		asked := !k.requestedAt.Before(deletion.Ended.Time) && k.requestedAt.Before(now.Add(clockSkew))
		if !asked && k.mayHaveApplied(deletion) {
			all = append(all, app.WakeUp{
				Object: found.Object, Key: meta.ReconcileRequestAnnotation, Value: now.UTC().Format(time.RFC3339Nano),
				Message: fmt.Sprintf("%s has gone, but %s still applies it. Keeper has asked that to reconcile.", helmRelease, found.Object.Ref),
			})
		}
	}
	return all
}
