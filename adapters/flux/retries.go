package flux

import (
	"fmt"
	"path"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// Retries implements cascade.Retrier.
func (Kustomizations) Retries(r *cascade.Reading, o *object.Object, untagging bool) []cascade.Retry {
	return append(recreation(r, o), failedPrune(r, o, untagging)...)
}

// failedPrune finds the object's Kustomization, if that may be retrying to prune it. It retries until it has seen prune: disabled on the object.
func failedPrune(r *cascade.Reading, o *object.Object, untagging bool) []cascade.Retry {
	pruners := o.Pruners()
	i := slices.IndexFunc(pruners, func(p object.Pruning) bool { return p.Dialect == Dialect && (!p.Told || p.Tagged && untagging) })
	if i < 0 {
		return nil
	}
	ref := kustomizationOf(o)
	k, unread := cascade.PeekBody[kustomizev1.Kustomization](r, ref)
	switch {
	case k == nil && unread != "":
		// Most tenants may not read the Kustomization that applies their Namespace.
		return []cascade.Retry{{Who: ref.String(), Detail: fmt.Sprintf("%s cannot be read (%s), so it is not known whether it is waiting to prune %s.", ref, unread, o.Ref)}}
	case k == nil:
		return nil
	case k.DeletionTimestamp != nil: // it goes on saying Ready
	case apimeta.IsStatusConditionTrue(k.Status.Conditions, meta.ReadyCondition):
		return nil
	case pruners[i].Told && !lastPruneFailed(k):
		return nil // with the marker on, a Kustomization that fails for another reason is not after this object
	}
	return []cascade.Retry{{Who: ref.String(), State: cascade.RetryUnderWay}}
}

// lastPruneFailed looks at the history too, since the condition says nothing of the last try while the next one runs.
func lastPruneFailed(k *kustomizev1.Kustomization) bool {
	ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition)
	return ready != nil && ready.Reason == meta.PruneFailedReason ||
		len(k.Status.History) > 0 && k.Status.History[0].LastReconciledStatus == meta.PruneFailedReason
}

// recreateRefused follows "KIND/NAMESPACE/NAME" in the Ready condition (fluxcd/pkg/ssa 0.76).
const recreateRefused = " immutable field detected, failed to delete object"

// recreation finds a Kustomization with force on that is or may be waiting to delete the object. It answers a change of an
// immutable field by deleting the object and creating it anew, despite prune: disabled, and retries for as long as the guard refuses.
func recreation(r *cascade.Reading, o *object.Object) (doubts []cascade.Retry) {
	waiting := func(format string, args ...any) []cascade.Retry {
		return append(doubts, cascade.Retry{
			Who: "a Kustomization with force on", State: cascade.RetryUnderWay, Recreates: true, Detail: fmt.Sprintf(format, args...),
			Remedy: "Undo the change in Git or turn force off, and wait until the Kustomization is Ready",
		})
	}
	// Any of them may be at its first apply of the object, which has no labels until that succeeds.
	own := kustomizationOf(o)
	all, unread := cascade.Bodies[kustomizev1.Kustomization](r, cascade.Place{Kind: kustomizationKind})
	if unread != "" {
		doubts = []cascade.Retry{{Detail: fmt.Sprintf(
			"Kustomizations cannot be listed in all namespaces (%s), so it is not known whether one with force on is waiting to delete what is freed.", unread)}}
		if own.Name == "" {
			return doubts
		}
		if all, unread = cascade.Bodies[kustomizev1.Kustomization](r, cascade.PlaceOf(own)); unread != "" {
			return waiting("%s cannot be read (%s), and may be waiting to delete it", own, unread)
		}
	}
	for _, found := range all {
		k, ref := found.Value.(*kustomizev1.Kustomization), found.Object.Ref
		ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition)
		forces := k.Spec.Force || says(o, "force", kustomizev1.EnabledValue)
		switch {
		case k.Spec.KubeConfig != nil || ready == nil:
		case strings.Contains(ready.Message, path.Join(o.Ref.Kind, o.Ref.Namespace, o.Ref.Name)+recreateRefused):
			return waiting("%s has force on, and is waiting to delete it", ref)
		case ref == own && (forces && !gotPastApply(k, *ready) || strings.Contains(ready.Message, recreateRefused)):
			// The condition names only the first object that fails, and none while a retry runs.
			return waiting("%s has force on and has not applied its source, so it may be waiting to delete it", ref)
		}
	}
	return doubts
}

// gotPastApply reports whether the Kustomization's last try did.
func gotPastApply(k *kustomizev1.Kustomization, ready metav1.Condition) bool {
	later := []string{meta.ReconciliationSucceededReason, meta.HealthCheckFailedReason, meta.PruneFailedReason}
	switch {
	case ready.Status != metav1.ConditionUnknown:
		return ready.Status == metav1.ConditionTrue || slices.Contains(later, ready.Reason)
	case len(k.Status.History) > 0 && !slices.Contains(later, k.Status.History[0].LastReconciledStatus):
		return false
	}
	return k.Status.LastAttemptedRevision == k.Status.LastAppliedRevision && k.Status.ObservedGeneration == k.Generation
}
