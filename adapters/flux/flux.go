// Package flux is the adapter for Flux's helm-controller. Flux holds each record
// against a digest in its HelmRelease, so it is sealed only once an uninstall has begun.
package flux

import (
	"context"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
)

// The labels that Flux puts on each object of a release.
const (
	NameLabel      = core.OriginPrefix + "name"
	NamespaceLabel = core.OriginPrefix + "namespace"
)

// Adapter knows a release of Flux's by its record alone, so it does not depend on seeing the HelmRelease.
type Adapter struct{}

// Name implements core.Adapter.
func (Adapter) Name() string { return "flux" }

// Sources implements core.Adapter.
func (Adapter) Sources() []core.Source { return []core.Source{helmReleases} }

// Parent implements core.Adapter.
func (Adapter) Parent(ctx context.Context, from core.Reader, release *core.Snapshot) *core.Parent {
	if parent := remote(ctx, from, release); parent != nil {
		return parent
	}
	ref, ok := named(release)
	if !ok {
		return nil
	}
	parent := &core.Parent{Tool: "Flux", ChecksRecord: true, Uninstall: core.Uninstall{
		Command: helm.UninstallCommand(release), HooksSetting: "set spec.uninstall.disableHooks in its HelmRelease",
	}}
	found, err := from.Read(ctx, helmReleases, ref)
	found = slices.DeleteFunc(found, func(f core.Found) bool { return f.Value.(helmRelease).remote })
	switch {
	case err != nil:
		parent.NoteUnreadable(ref.String(), err)
		parent.Uninstall.Denial = core.DenialWait
	case len(found) > 0:
		describe(parent, found[0].Object, found[0].Value.(helmRelease), release)
		return parent
	default:
		// It is gone, or was never here: in another cluster. A retry from there takes a release with no records for uninstalled.
		parent.Leaving = release.LastParent() != nil
		if head, cache := release.Head(), core.CacheOf(from); cache != nil && (head == nil || head.Status == core.StatusUninstalled) {
			describeGone(ctx, cache, parent, ref, release)
		}
	}
	if ref.Namespace == release.Key.Namespace {
		parent.Labels = labelsOf(ref)
	}
	return parent
}

func labelsOf(ref core.Ref) map[string]string {
	return map[string]string{NameLabel: ref.Name, NamespaceLabel: ref.Namespace}
}

// named finds the HelmRelease that the record names, or else the Retention or one of the objects.
func named(release *core.Snapshot) (core.Ref, bool) {
	from := func(labels map[string]string) (core.Ref, bool) {
		ref := core.NewRef(Kind, labels[NamespaceLabel], labels[NameLabel])
		return ref, ref.Namespace != "" && ref.Name != ""
	}
	if head := release.Head(); head != nil && head.Content != nil && len(head.Content.Documents) > 0 {
		return from(head.Content.SharedLabels)
	}
	if last := release.LastParent(); last != nil {
		return *last, last.GroupKind() == Kind
	}
	for _, o := range release.Own() {
		if ref, ok := from(o.Labels); ok {
			return ref, true
		}
	}
	return core.Ref{}, false
}

// describe takes in the HelmRelease, unless that has nothing to do with the namespace of the record, which may be forged.
func describe(parent *core.Parent, o *core.Object, hr helmRelease, release *core.Snapshot) {
	key, head := release.Key, release.Head()
	if !slices.Contains([]string{o.Ref.Namespace, hr.target, hr.wanted.Namespace, hr.stored.Namespace}, key.Namespace) {
		parent.Leaving = true
		return
	}
	retargeted := head != nil && head.Content != nil && head.Content.Namespace != hr.target
	parent.Name, parent.Object, parent.Children = o.Ref.String(), o, o.Wish(core.ChildrenKey)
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
	if how.Denial = denial(hr, head, parent.Leaving); how.Denial == core.DenialFinish {
		// Nobody is left to run a hook, and a record in this state would stop the next install.
		how.KeepHistory, how.NoHooks, how.WaitsUntil = false, true, hr.waitsUntil
	}
}

// denial tells who has begun an uninstall of the HelmRelease's own release, and so what has to follow.
func denial(hr helmRelease, head *core.Record, leaving bool) core.Denial {
	switch {
	case hr.suspended:
		return core.DenialReport
	case leaving, hr.retrying:
		return core.DenialRetry
	case head == nil || hr.revision != head.Revision:
		// Flux uninstalls only what its history has.
		return core.DenialReport
	case hr.abandoned && hr.status == core.StatusUninstalling:
		// Flux never repeats a remediation, and takes a sealed record for a stranger's.
		return core.DenialFinish
	case hr.working, hr.abandoned:
		// Flux writes its conditions first, and the history a moment later.
		return core.DenialWait
	}
	return core.DenialReport
}
