package main

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/patch"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func (p *pass) save(ctx context.Context) error {
	return p.patcher.Patch(ctx, p.hr, patch.WithFieldOwner(fieldManager), patch.WithForceOverwriteConditions{})
}

// succeeded tells of an action's success, in a condition and an event.
func (p *pass) succeeded(condition, reason, format string, args ...any) {
	conditions.MarkTrue(p.hr, condition, reason, format, args...)
	p.events.Eventf(p.hr, corev1.EventTypeNormal, reason, format, args...)
}

// failed counts an action's failure and tells of it, in a condition and an event.
func (p *pass) failed(condition, reason, format string, args ...any) {
	p.hr.Status.Failures++
	conditions.MarkFalse(p.hr, condition, reason, format, args...)
	p.events.Eventf(p.hr, corev1.EventTypeWarning, reason, format, args...)
}

// unready is for trouble that comes before any action.
func (p *pass) unready(reason string, err error) error {
	conditions.MarkFalse(p.hr, meta.ReadyCondition, reason, "%s", err)
	return err
}

// stall returns an error after which only a change or a request starts another pass.
func (p *pass) stall(reason, format string, args ...any) error {
	conditions.MarkStalled(p.hr, reason, format, args...)
	return reconcile.TerminalError(fmt.Errorf(format, args...))
}

func (p *pass) outOfRetries() error {
	return p.stall("RetriesExceeded", "Failed to %s after %d attempt(s)",
		p.hr.Status.LastAttemptedReleaseAction, p.hr.GetActiveRemediation().GetFailureCount(p.hr))
}

func (p *pass) retryLater() error {
	conditions.MarkReconciling(p.hr, meta.ProgressingWithRetryReason, "%s", conditions.GetMessage(p.hr, meta.ReadyCondition))
	return errAgain
}

// summarize derives Ready from the last action. Even a remediation that worked is not what was asked for.
func (p *pass) summarize() {
	released, remediated := conditions.Get(p.hr, helmv2.ReleasedCondition), conditions.Get(p.hr, helmv2.RemediatedCondition)
	switch {
	case remediated != nil && (released == nil || remediated.ObservedGeneration >= released.ObservedGeneration):
		conditions.MarkFalse(p.hr, meta.ReadyCondition, remediated.Reason, "%s", remediated.Message)
	case released != nil:
		conditions.Set(p.hr, &metav1.Condition{
			Type: meta.ReadyCondition, Status: released.Status, Reason: released.Reason, Message: released.Message,
		})
	}
	p.hr.Status.ObservedPostRenderersDigest, p.hr.Status.ObservedCommonMetadataDigest = renderingDigests(p.hr)
}

// inSync clears what earlier failures left, as when the spec goes back to what a rollback restored.
func (p *pass) inSync() {
	p.hr.Status.History.Truncate(true)
	reason := conditions.GetReason(p.hr, helmv2.ReleasedCondition)
	switch {
	case conditions.IsTrue(p.hr, helmv2.RemediatedCondition):
		conditions.Delete(p.hr, helmv2.RemediatedCondition)
		fallthrough
	case reason == helmv2.UpgradeFailedReason:
		conditions.MarkTrue(p.hr, helmv2.ReleasedCondition, helmv2.UpgradeSucceededReason, "Helm upgrade succeeded for %s", p.latest())
	case reason == helmv2.InstallFailedReason:
		conditions.MarkTrue(p.hr, helmv2.ReleasedCondition, helmv2.InstallSucceededReason, "Helm install succeeded for %s", p.latest())
	}
	if p.hr.GetDriftDetection().MustDetectChanges() {
		conditions.MarkFalse(p.hr, helmv2.DriftedCondition, helmv2.NoDriftDetectedReason, "No drift detected against the cluster state")
	}
}

// latest names the newest revision for a message.
func (p *pass) latest() string { return describe(p.hr.Status.History.Latest()) }

func describe(snapshot *helmv2.Snapshot) string {
	return fmt.Sprintf("release %s with chart %s", snapshot.FullReleaseName(), snapshot.VersionedChartName())
}
