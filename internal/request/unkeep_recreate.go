package request

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// With force on, a Kustomization answers a change of an immutable field by deleting the object
// and creating it anew, despite prune: disabled. It retries for as long as the guard refuses.

var kustomizationKind = kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()

// recreateRefused follows "KIND/NAMESPACE/NAME" in the Ready condition (fluxcd/pkg/ssa 0.76).
const recreateRefused = " immutable field detected, failed to delete object"

// checkRecreation refuses to free what a Kustomization would delete at once.
func (t *takeBack) checkRecreation(ctx context.Context) error {
	objects := t.losingGuard()
	if len(objects) == 0 || t.unguarded {
		return nil
	}
	known := kustomizations{Session: t.Session, places: map[string]kustomizationList{}}
	var stakes []string
	for _, o := range objects {
		if stake := known.threat(ctx, o); stake != "" {
			stakes = append(stakes, stake)
		}
	}
	if len(stakes) > 0 && !t.force {
		return errors.New("no keep was taken back, because these could be deleted at once and created anew, empty:\n  " + strings.Join(stakes, "\n  ") +
			"\nUndo the change in Git or turn force off, and wait until the Kustomization is Ready. To free them all the same, give --force")
	}
	for _, stake := range stakes {
		t.Warn(stake + ".")
	}
	// Most tenants may not list them all, so that alone stops nothing.
	if err := known.in(ctx, "").err; err != nil {
		t.Warn(fmt.Sprintf("Kustomizations cannot be listed in all namespaces (%s), so it is not known whether one with force on is waiting to delete what is freed.", phrase.Cause(err)))
	}
	return nil
}

// kustomizations lists those of each namespace at most once. The empty namespace stands for all.
type kustomizations struct {
	*Session
	places map[string]kustomizationList
}

type kustomizationList struct {
	items []kustomizev1.Kustomization
	err   error
}

func (ks kustomizations) in(ctx context.Context, namespace string) kustomizationList {
	list, read := ks.places[namespace]
	if !read {
		var malformed error
		err := ks.Client.Listing(namespace).Whole(ctx, kustomizationKind, namespace, func(whole *unstructured.Unstructured) {
			var k kustomizev1.Kustomization
			malformed = errors.Join(malformed, runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &k))
			list.items = append(list.items, k)
		})
		if list.err = err; err == nil {
			list.err = malformed
		}
		ks.places[namespace] = list
	}
	return list
}

// threat says which Kustomization is or may be waiting to delete the object; it is empty if none.
func (ks kustomizations) threat(ctx context.Context, o *object.Object) string {
	own := object.NewRef(kustomizationKind, o.Labels[kustomizationKind.Group+"/namespace"], o.Labels[kustomizationKind.Group+"/name"])
	// Any of them may be at its first apply of the object, which has no labels until that succeeds.
	list := ks.in(ctx, "")
	if list.err != nil && own.Name != "" {
		if list = ks.in(ctx, own.Namespace); list.err != nil {
			return fmt.Sprintf("%s: %s cannot be read (%s), and may be waiting to delete it", o.Ref, own, phrase.Cause(list.err))
		}
	}
	for _, k := range list.items {
		ref := object.NewRef(kustomizationKind, k.Namespace, k.Name)
		ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition)
		switch {
		case k.Spec.KubeConfig != nil || ready == nil:
		case strings.Contains(ready.Message, path.Join(o.Ref.Kind, o.Ref.Namespace, o.Ref.Name)+recreateRefused):
			return fmt.Sprintf("%s: %s has force on, and is waiting to delete it", o.Ref, ref)
		case ref == own && (forces(k, o) && !applied(k, *ready) || strings.Contains(ready.Message, recreateRefused)):
			// The condition names only the first object that fails, and none while a retry runs.
			return fmt.Sprintf("%s: %s has force on and has not applied its source, so it may be waiting to delete it", o.Ref, ref)
		}
	}
	return ""
}

func forces(k kustomizev1.Kustomization, o *object.Object) bool {
	key := kustomizationKind.Group + "/force"
	return k.Spec.Force || strings.EqualFold(o.Annotations[key], kustomizev1.EnabledValue) || strings.EqualFold(o.Labels[key], kustomizev1.EnabledValue)
}

// applied reports whether the Kustomization's last try got past its apply.
func applied(k kustomizev1.Kustomization, ready metav1.Condition) bool {
	pastApply := []string{meta.ReconciliationSucceededReason, meta.HealthCheckFailedReason, meta.PruneFailedReason}
	switch {
	case ready.Status != metav1.ConditionUnknown:
		return ready.Status == metav1.ConditionTrue || slices.Contains(pastApply, ready.Reason)
	case len(k.Status.History) > 0 && !slices.Contains(pastApply, k.Status.History[0].LastReconciledStatus):
		return false
	}
	return k.Status.LastAttemptedRevision == k.Status.LastAppliedRevision && k.Status.ObservedGeneration == k.Generation
}
