package flux

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file follows helm-controller 1.6.

var (
	accountKind = schema.GroupKind{Kind: "ServiceAccount"}
	chartKind   = schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "HelmChart"}
)

const finalizer = "finalizers.fluxcd.io"

// ParentKinds implements cascade.Controller.
func (HelmReleases) ParentKinds() []schema.GroupKind { return []schema.GroupKind{Kind} }

// Finalizers implements cascade.Controller.
func (HelmReleases) Finalizers() []string { return []string{finalizer} }

// Drives implements cascade.Controller.
func (HelmReleases) Drives(o *object.Object) bool { return o.Ref.GroupKind() == Kind }

// Follow implements cascade.Controller.
func (HelmReleases) Follow(w *cascade.Walk, n *cascade.Node) {
	hr := cascade.Body[helmv2.HelmRelease](w.Reading, n.Ref)
	if hr == nil {
		return
	}
	key := storedRelease(hr)
	switch {
	case hr.Spec.KubeConfig != nil:
		if !hr.Spec.Suspend {
			noteRemoteRelease(w, n.Ref, hr)
		}
	case hr.Spec.Suspend:
		helm.Abandon(w, n, key, "the HelmRelease is suspended")
	case !isInstalled(hr):
		helm.Abandon(w, n, key, "the HelmRelease has no history of it")
	case lacksAccount(w, n, hr.Spec.ServiceAccountName):
		helm.Abandon(w, n, key, "the HelmRelease's ServiceAccount does not exist")
	default:
		helm.Uninstalls(w, n, key, removalBy(hr))
	}
	if namespace, name, ok := strings.Cut(hr.Status.HelmChart, "/"); ok && !hr.Spec.Suspend {
		ref := object.NewRef(chartKind, namespace, name)
		chart := w.Peek(cascade.PlaceOf(ref)).Find(ref)
		if w.Missed(object.NewRef(chartKind, namespace, ""), chart.Unreadable, false); chart.Object != nil {
			w.Remove(n, chart.Object, cascade.Attempt{Cause: "made for the HelmRelease"})
		}
	}
}

func removalBy(hr *helmv2.HelmRelease) helm.Removal {
	options := hr.GetUninstall()
	return helm.Removal{
		Tool: "Flux", Retries: true, KeepHistory: options.KeepHistory, NoHooks: options.DisableHooks,
		Orphans: options.GetDeletionPropagation() == "orphan",
	}
}

// lacksAccount reports whether the account that Flux would act as is missing. Flux then deletes nothing.
func lacksAccount(w *cascade.Walk, n *cascade.Node, name string) bool {
	if name == "" {
		return false
	}
	ref := object.NewRef(accountKind, n.Namespace, name)
	w.AtTheEnd(func() {
		if w.Going(ref) {
			w.MayAlso(n.Ref, "Its %s goes too. If that goes first, Flux deletes nothing for it.", ref)
		}
	})
	seen := w.Find(ref)
	return seen.Object == nil && seen.Unreadable == ""
}

// Applies implements cascade.Applier.
func (HelmReleases) Applies(r *cascade.Reading, o *object.Object) string {
	if ref := object.NewRef(Kind, o.Labels[NamespaceLabel], o.Labels[NameLabel]); ref.Name != "" && r.Find(ref).Object != nil {
		return ref.String()
	}
	return ""
}
