// Package flux is the adapter for Flux's helm-controller. Flux holds each record
// against a digest in its HelmRelease, so it is sealed only once an uninstall has begun.
package flux

import (
	"context"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// HelmReleases is the adapter for helm-controller. It knows a release of Flux's by its record alone, so it does not depend on seeing the HelmRelease.
type HelmReleases struct{}

// Name implements helm.Driver.
func (HelmReleases) Name() string { return "flux" }

// Sources implements helm.Driver.
func (HelmReleases) Sources() []app.Source { return []app.Source{helmReleases} }

// Parent implements helm.Driver.
func (HelmReleases) Parent(ctx context.Context, from app.Reader, release *helm.Release) *helm.Parent {
	if parent := remote(ctx, from, release); parent != nil {
		return parent
	}
	ref, ok := named(release)
	if !ok {
		return nil
	}
	parent := &helm.Parent{
		Parent: app.Parent{Tool: "Flux"}, ChecksRecord: true,
		Uninstall: helm.OneAttempt(release, "set spec.uninstall.disableHooks in its HelmRelease"),
	}
	parent.RenderKeep = func(on object.Ref) string {
		return fmt.Sprintf("In Git, give %s a patch under spec.postRenderers that adds the annotation %s to %s/%s", ref, helm.KeepAnnotation, on.Kind, on.Name)
	}
	found, err := from.Read(ctx, helmReleases, ref)
	found = slices.DeleteFunc(found, func(f app.Found) bool { return f.Value.(helmRelease).remote })
	switch {
	case err != nil:
		parent.NoteUnreadable(ref.String(), err)
		parent.Uninstall.Denial = helm.DenialWait
	case len(found) > 0:
		describe(parent, found[0].Object, found[0].Value.(helmRelease), release)
		return parent
	default:
		// The HelmRelease is gone, or is in another cluster. If a Flux there retries and finds no records, it takes the release for uninstalled.
		parent.Leaving, parent.Uninstall.Unseen = release.LastParent() != nil, true
		if head, cache := release.Head(), app.CacheOf(from); cache != nil && (head == nil || head.Status == record.StatusUninstalled) {
			describeGone(ctx, cache, parent, ref, release)
		}
	}
	if ref.Namespace == release.Key.Namespace {
		parent.Labels = labelsOf(ref)
	}
	return parent
}

func labelsOf(ref object.Ref) map[string]string {
	return map[string]string{NameLabel: ref.Name, NamespaceLabel: ref.Namespace}
}

// named finds the HelmRelease that the record names, or else the Retention or one of the objects.
func named(release *helm.Release) (object.Ref, bool) {
	if head := release.Head(); head != nil && head.Content != nil && len(head.Content.Documents) > 0 {
		return helmReleaseOf(head.Content.SharedLabels)
	}
	if last := release.LastParent(); last != nil {
		return *last, last.GroupKind() == Kind
	}
	for _, o := range release.Own() {
		if ref, ok := helmReleaseOf(o.Labels); ok {
			return ref, true
		}
	}
	return object.Ref{}, false
}

// describe takes in the HelmRelease, unless that has nothing to do with the namespace of the record, which may be forged.
func describe(parent *helm.Parent, o *object.Object, hr helmRelease, release *helm.Release) {
	key, head := release.Key, release.Head()
	if !slices.Contains([]string{o.Ref.Namespace, hr.target, hr.wanted.Namespace, hr.stored.Namespace}, key.Namespace) {
		parent.Leaving = true
		return
	}
	retargeted := head != nil && head.Content != nil && head.Content.Namespace != hr.target
	parent.Name, parent.Object, parent.Children = o.Ref.String(), o, o.Request(object.ChildrenKey)
	parent.EventAnnotations = hr.eventAnnotations
	parent.Leaving = o.Deleting || key != hr.wanted || retargeted
	parent.Traits = hr.traits
	if o.Deleting {
		parent.Deletion = &v1alpha1.Deletion{Began: hr.deletedAt}
	} else {
		parent.Successor = &hr.wanted
	}
	if key != hr.stored && key != hr.wanted {
		return // Flux has left this release behind
	}
	parent.Labels = labelsOf(o.Ref)
	how := &parent.Uninstall
	how.KeepHistory, how.NoHooks = hr.keepHistory, hr.noHooks
	how.RetryKey, how.RetryValue = meta.ReconcileRequestAnnotation, hr.requestedAt
	if retargeted && !hr.suspended {
		how.Namespace = hr.target
	}
	if how.Denial = denial(hr, head, parent.Leaving); how.Denial == helm.DenialFinish {
		// Nobody is left to run a hook, or to heed a seal.
		how.NoHooks, how.NoSeal, how.WaitsUntil = true, true, hr.waitsUntil
	}
}

// denial tells who has begun an uninstall of the HelmRelease's own release, and so what has to follow.
func denial(hr helmRelease, head *helm.Record, leaving bool) helm.Denial {
	switch {
	case hr.suspended:
		return helm.DenialReport
	case leaving, hr.retrying:
		return helm.DenialRetry
	case head == nil || hr.revision != head.Revision:
		// Flux uninstalls only what its history has.
		return helm.DenialReport
	case hr.abandoned && hr.status == record.StatusUninstalling:
		// Flux never repeats a remediation, and takes a sealed record for a stranger's.
		return helm.DenialFinish
	case hr.working, hr.abandoned:
		// Flux writes its conditions first, and the history a moment later.
		return helm.DenialWait
	}
	return helm.DenialReport
}
