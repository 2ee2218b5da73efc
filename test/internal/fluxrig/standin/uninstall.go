package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/runtime/conditions"
	"helm.sh/helm/v4/pkg/action"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// finalize lets a deleted HelmRelease go once its release is uninstalled.
func (p *pass) finalize(ctx context.Context) error {
	if !p.hr.Spec.Suspend && p.hr.Status.StorageNamespace != "" {
		err := p.connect(ctx)
		switch {
		case apierrors.IsNotFound(err):
			// Without its kubeconfig, a remote release is abandoned.
		case err != nil:
			return p.unready(helmv2.UninstallFailedReason, err)
		default:
			if err := p.uninstall(); err != nil {
				return err
			}
		}
	}
	controllerutil.RemoveFinalizer(p.hr, helmv2.HelmReleaseFinalizer)
	return nil
}

// leaveOldTarget uninstalls the release in the history, so that the next pass can install the one in the spec.
func (p *pass) leaveOldTarget() error {
	if err := p.uninstall(); err != nil {
		return err
	}
	p.hr.Status.ClearFailures()
	return errAgain
}

// uninstall removes the release that the status names, and forgets it. A failure is always tried again.
// It checks no digest, which is why a record may be sealed once this has begun.
func (p *pass) uninstall() error {
	defer p.summarize()
	// With no history nothing is uninstalled, even if there are records.
	if p.hr.Status.History.Len() > 0 {
		if err := p.openStorage(); err != nil {
			return err
		}
		name := p.hr.Status.History.Latest().FullReleaseName()
		switch err := p.runUninstall(helmv2.ReleaseActionUninstall); {
		case err == nil:
			p.uninstalled("Helm uninstall succeeded for %s", p.latest())
			p.events.Eventf(p.hr, corev1.EventTypeNormal, helmv2.UninstallSucceededReason, "Helm uninstall succeeded for %s", p.latest())
		case errors.Is(err, driver.ErrReleaseNotFound):
			p.uninstalled("Release %s was not found, assuming it is uninstalled", name)
		case strings.Contains(err.Error(), "is already deleted"): // Helm has no error value for this.
			p.uninstalled("Release %s was already uninstalled", name)
		default:
			p.failed(helmv2.ReleasedCondition, helmv2.UninstallFailedReason, "Helm uninstall failed for %s: %s", p.latest(), err)
			return err
		}
	}
	p.hr.Status.ClearHistory()
	p.hr.Status.StorageNamespace = ""
	return nil
}

func (p *pass) uninstalled(format, release string) {
	conditions.MarkFalse(p.hr, helmv2.ReleasedCondition, helmv2.UninstallSucceededReason, format, release)
}

// uninstallAsRemedy removes a failed release. Unlike other steps it leaves Ready alone, which goes on naming that failure.
func (p *pass) uninstallAsRemedy(context.Context) error {
	if err := p.runUninstall(helmv2.ReleaseActionUninstallRemediation); err != nil {
		p.failed(helmv2.RemediatedCondition, helmv2.UninstallFailedReason, "Helm uninstall remediation for %s failed: %s", p.latest(), err)
		return p.unlessWritten(err)
	}
	p.succeeded(helmv2.RemediatedCondition, helmv2.UninstallSucceededReason, "Helm uninstall remediation for %s succeeded", p.latest())
	return nil
}

func (p *pass) runUninstall(why helmv2.ReleaseAction) error {
	spec, helm := p.hr.GetUninstall(), action.NewUninstall(p.helm)
	helm.Timeout, helm.WaitStrategy = spec.GetTimeout(p.hr.GetTimeout()).Duration, waitStrategy(spec.DisableWait)
	helm.DisableHooks, helm.KeepHistory, helm.DeletionPropagation = spec.DisableHooks, spec.KeepHistory, spec.GetDeletionPropagation()

	latest := p.hr.Status.History.Latest()
	p.journal.begin(why)
	response, err := helm.Run(latest.Name)
	if response != nil {
		// Helm takes the newest revision, which someone else may have added. Flux objects, but only afterwards.
		if r := response.Release.(*releasev1.Release); !latest.Targets(r.Name, r.Namespace, r.Version) {
			return fmt.Errorf("release mismatch: uninstalled revision %d of %s", r.Version, latest.FullReleaseName())
		}
	}
	return err
}
