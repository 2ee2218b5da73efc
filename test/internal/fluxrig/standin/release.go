package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/runtime/conditions"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (p *pass) install(ctx context.Context) error {
	spec, helm := p.hr.GetInstall(), action.NewInstall(p.helm)
	helm.ReleaseName, helm.Namespace = releaseName(p.hr), p.hr.GetReleaseNamespace()
	helm.Timeout, helm.WaitStrategy = spec.GetTimeout(p.hr.GetTimeout()).Duration, waitStrategy(spec.DisableWait)
	helm.WaitForJobs, helm.DisableHooks = !spec.DisableWaitForJobs, spec.DisableHooks
	helm.DisableOpenAPIValidation, helm.SkipSchemaValidation = spec.DisableOpenAPIValidation, spec.DisableSchemaValidation
	helm.PostRenderer, helm.PostRenderStrategy = postRenderer{p.hr}, postRenderStrategy(p.hr)
	helm.ServerSideApply = spec.ServerSideApply == nil || *spec.ServerSideApply
	helm.ForceConflicts, helm.TakeOwnership = helm.ServerSideApply, !spec.DisableTakeOwnership
	helm.CreateNamespace = spec.CreateNamespace && p.hr.Spec.TargetNamespace != ""
	helm.Replace, helm.SkipCRDs = spec.Replace, spec.CRDs == helmv2.Skip

	p.hr.Status.ClearHistory()
	return p.release(helmv2.ReleaseActionInstall, helmv2.InstallSucceededReason, helmv2.InstallFailedReason, func() error {
		_, err := helm.RunWithContext(ctx, p.chart, p.hr.GetValues())
		return err
	})
}

func (p *pass) upgrade(ctx context.Context) error {
	spec, helm := p.hr.GetUpgrade(), action.NewUpgrade(p.helm)
	helm.Namespace, helm.MaxHistory = p.hr.GetReleaseNamespace(), p.hr.GetMaxHistory()
	helm.Timeout, helm.WaitStrategy = spec.GetTimeout(p.hr.GetTimeout()).Duration, waitStrategy(spec.DisableWait)
	helm.WaitForJobs, helm.DisableHooks = !spec.DisableWaitForJobs, spec.DisableHooks
	helm.DisableOpenAPIValidation, helm.SkipSchemaValidation = spec.DisableOpenAPIValidation, spec.DisableSchemaValidation
	helm.PostRenderer, helm.PostRenderStrategy = postRenderer{p.hr}, postRenderStrategy(p.hr)
	helm.ReuseValues, helm.ResetValues = spec.PreserveValues, !spec.PreserveValues
	helm.CleanupOnFail, helm.TakeOwnership = spec.CleanupOnFail, !spec.DisableTakeOwnership

	return p.release(helmv2.ReleaseActionUpgrade, helmv2.UpgradeSucceededReason, helmv2.UpgradeFailedReason, func() error {
		last, err := p.helm.Releases.Last(releaseName(p.hr))
		if err != nil {
			return err
		}
		onServer := serverSide(spec.ServerSideApply, last.(*releasev1.Release))
		helm.ServerSideApply, helm.ForceConflicts, helm.ForceReplace = strconv.FormatBool(onServer), onServer, spec.Force && !onServer
		_, err = helm.RunWithContext(ctx, releaseName(p.hr), p.chart, p.hr.GetValues())
		return err
	})
}

// release runs an install or an upgrade. A failure that left a record uses up a
// retry. One that did not is an error, and so is tried again without limit.
func (p *pass) release(verb helmv2.ReleaseAction, success, failure string, run func() error) error {
	defer p.summarize()
	p.hr.Status.LastAttemptedReleaseAction = verb
	conditions.Delete(p.hr, helmv2.RemediatedCondition)
	p.journal.begin(verb)
	start := time.Now()
	err := run()
	p.hr.Status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: time.Since(start)}
	if err == nil {
		p.succeeded(helmv2.ReleasedCondition, success, "Helm %s succeeded for %s", verb, p.latest())
		return nil
	}
	p.failed(helmv2.ReleasedCondition, failure, "Helm %s failed for release %s/%s with chart %s@%s: %s",
		verb, p.hr.GetReleaseNamespace(), p.hr.GetReleaseName(), p.chart.Name(), p.chart.Metadata.Version, err)
	if !p.journal.written {
		return err
	}
	p.hr.GetActiveRemediation().IncrementFailureCount(p.hr)
	return nil
}

func (p *pass) rollback(to *helmv2.Snapshot, record *releasev1.Release) error {
	defer p.summarize()
	spec, helm := p.hr.GetRollback(), action.NewRollback(p.helm)
	helm.Version, helm.MaxHistory = to.Version, p.hr.GetMaxHistory()
	helm.Timeout, helm.WaitStrategy = spec.GetTimeout(p.hr.GetTimeout()).Duration, waitStrategy(spec.DisableWait)
	helm.WaitForJobs, helm.DisableHooks, helm.CleanupOnFail = !spec.DisableWaitForJobs, spec.DisableHooks, spec.CleanupOnFail
	onServer := serverSide(spec.ServerSideApply, record)
	helm.ServerSideApply, helm.ForceConflicts, helm.ForceReplace = strconv.FormatBool(onServer), onServer, spec.Force && !onServer

	p.journal.begin(helmv2.ReleaseActionRollback)
	if err := helm.Run(to.Name); err != nil {
		p.failed(helmv2.RemediatedCondition, helmv2.RollbackFailedReason, "Helm rollback to previous %s failed: %s", describe(to), err)
		return p.unlessWritten(err)
	}
	p.succeeded(helmv2.RemediatedCondition, helmv2.RollbackSucceededReason, "Helm rollback to previous %s succeeded", describe(to))
	return nil
}

// unlessWritten drops the error of a remedy that got as far as the record: Flux takes that one as spent.
func (p *pass) unlessWritten(err error) error {
	if p.journal.written {
		return nil
	}
	return err
}

// unlock fails a revision whose writer has died.
func (p *pass) unlock(record *releasev1.Release) error {
	defer p.summarize()
	message := fmt.Sprintf("Release unlocked from stale '%s' state", record.Info.Status)
	record.SetStatus(common.StatusFailed, message)
	p.journal.begin(p.hr.Status.History.Latest().GetAction())
	if err := p.helm.Releases.Update(record); err != nil {
		return fmt.Errorf("unlock the release: %w", err)
	}
	conditions.MarkFalse(p.hr, helmv2.ReleasedCondition, "PendingRelease", "%s", message)
	p.events.Event(p.hr, corev1.EventTypeNormal, "PendingRelease", message)
	return nil
}

// serverSide follows the record unless the spec has chosen.
func serverSide(mode helmv2.ServerSideApplyMode, record *releasev1.Release) bool {
	if mode == "" || mode == helmv2.ServerSideApplyAuto {
		return record.ApplyMethod == string(releasev1.ApplyMethodServerSideApply)
	}
	return mode == helmv2.ServerSideApplyEnabled
}

func waitStrategy(disabled bool) kube.WaitStrategy {
	if disabled {
		return kube.HookOnlyStrategy
	}
	return kube.StatusWatcherStrategy
}

func postRenderStrategy(hr *helmv2.HelmRelease) action.PostRenderStrategy {
	return cmp.Or(action.PostRenderStrategy(hr.GetPostRenderStrategy()), action.PostRenderStrategyCombined)
}
