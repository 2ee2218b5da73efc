package main

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	ctrl "sigs.k8s.io/controller-runtime"
)

// A pass takes at most one step of each class, and none after a remedy.
type class int

const (
	releasing class = iota
	remedying
	unlocking
	correcting
)

type step struct {
	name  string
	class class
	run   func(context.Context) error
}

// converge takes steps until the release is as the spec says, or this pass may take no more.
func (p *pass) converge(ctx context.Context) error {
	taken := map[class]bool{}
	for {
		next, err := p.choose(ctx)
		if err != nil {
			return err
		}
		if next == nil {
			conditions.Delete(p.hr, meta.ReconcilingCondition)
			p.summarize()
			return nil
		}
		if taken[next.class] {
			if policy := p.hr.GetActiveRemediation(); policy == nil || !policy.RetriesExhausted(p.hr) {
				return p.retryLater()
			}
			conditions.Delete(p.hr, meta.ReconcilingCondition)
			return nil
		}
		taken[next.class] = true
		if err := p.take(ctx, next); err != nil {
			return err
		}
		if next.class == remedying {
			// A failed upgrade that was uninstalled goes on as an install, which has retries of its own.
			if policy := p.hr.GetActiveRemediation(); policy.RetriesExhausted(p.hr) && !policy.IsUninstallAfterUpgrade() {
				return p.outOfRetries()
			}
			return p.retryLater()
		}
		if err := p.save(ctx); err != nil {
			return err
		}
	}
}

func (p *pass) take(ctx context.Context, s *step) error {
	message := fmt.Sprintf("Running '%s' action with timeout of %s", s.name, p.hr.GetTimeout().Duration)
	ctrl.LoggerFrom(ctx).Info(message)
	conditions.MarkReconciling(p.hr, meta.ProgressingReason, "%s", message)
	if s.class == releasing {
		conditions.MarkUnknown(p.hr, meta.ReadyCondition, meta.ProgressingReason, "%s", message)
	}
	if err := p.save(ctx); err != nil {
		return err
	}
	return s.run(ctx)
}

// choose returns the step that the newest record calls for, or nil if it calls for none.
func (p *pass) choose(ctx context.Context) (*step, error) {
	forced := helmv2.ShouldHandleForceRequest(p.hr)
	install, upgrade := &step{"install", releasing, p.install}, &step{"upgrade", releasing, p.upgrade}
	ifAllowed := func(s *step, policy helmv2.Remediation) (*step, error) {
		if policy.RetriesExhausted(p.hr) && !forced {
			return nil, p.outOfRetries()
		}
		return s, nil
	}

	stored, err := p.helm.Releases.Last(releaseName(p.hr))
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return ifAllowed(install, p.hr.GetInstall().GetRemediation())
	} else if err != nil {
		return nil, p.stateError(err)
	}
	record, latest := stored.(*releasev1.Release), p.hr.Status.History.Latest()
	status, own := record.Info.Status, latest != nil && latest.Digest == recordDigest(record)
	switch {
	case status.IsPending():
		return &step{"unlock", unlocking, func(context.Context) error { return p.unlock(record) }}, nil
	case status == common.StatusUninstalled && (own || latest == nil):
		return ifAllowed(install, p.hr.GetInstall().GetRemediation())
	case !own:
		// Someone else made or edited the record. No count of failures holds this upgrade back.
		p.hr.Status.ClearHistory()
		return upgrade, nil
	case status == common.StatusFailed && forced:
		return upgrade, nil
	case status == common.StatusFailed:
		return p.remedy(upgrade)
	case status != common.StatusDeployed:
		// This is where a denied remediation stays, for as long as its record does.
		return nil, p.stateError(fmt.Errorf("unable to determine state for release with status '%s'", status))
	case p.outdated(latest):
		return ifAllowed(upgrade, p.hr.GetUpgrade().GetRemediation())
	}

	drifts, err := p.findDrift(ctx, record)
	switch {
	case err != nil:
		return nil, p.stateError(err)
	case len(drifts) > 0:
		return p.reportDrift(drifts), nil
	case forced:
		return upgrade, nil
	}
	p.inSync()
	return nil, nil
}

func (p *pass) stateError(err error) error {
	conditions.MarkFalse(p.hr, meta.ReadyCondition, "StateError", "Could not determine release state: %s", err)
	return err
}

func (p *pass) outdated(latest *helmv2.Snapshot) bool {
	status := p.hr.Status
	renderers, metadata := renderingDigests(p.hr)
	return latest.ChartName != p.chart.Name() || latest.ChartVersion != p.chart.Metadata.Version ||
		latest.ConfigDigest != valuesDigest(p.hr.GetValues()) ||
		renderers != status.ObservedPostRenderersDigest || metadata != status.ObservedCommonMetadataDigest
}

// remedy chooses what to do about a failed revision.
func (p *pass) remedy(upgrade *step) (*step, error) {
	policy := p.hr.GetActiveRemediation()
	// No failure on the count means that the spec or the chart has changed since.
	if policy == nil || policy.GetFailureCount(p.hr) == 0 {
		return upgrade, nil
	}
	if policy.RetriesExhausted(p.hr) && !policy.MustRemediateLastFailure() {
		return nil, p.outOfRetries()
	}
	p.hr.Status.History.Truncate(true)
	if policy.GetStrategy() == helmv2.UninstallRemediationStrategy {
		return &step{"uninstall", remedying, p.uninstallAsRemedy}, nil
	}

	previous := p.hr.Status.History.Previous(true)
	if previous == nil {
		return nil, p.stall("MissingRollbackTarget", "Failed to perform remediation: missing target release for rollback")
	}
	stored, err := p.helm.Releases.Get(previous.Name, previous.Version)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("read the revision to roll back to: %w", err)
	}
	// Flux does not go back to a record that someone has edited.
	if err != nil || recordDigest(stored.(*releasev1.Release)) != previous.Digest {
		return upgrade, nil
	}
	return &step{"rollback", remedying, func(context.Context) error { return p.rollback(previous, stored.(*releasev1.Release)) }}, nil
}
