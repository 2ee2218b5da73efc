package flux

import (
	"cmp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file follows helm-controller 1.6.

// Changes implements cascade.Changer.
func (HelmReleases) Changes(parent object.Ref) bool { return parent.GroupKind() == Kind }

// Outline implements cascade.Changer.
func (HelmReleases) Outline(r *cascade.Reading, s *cascade.Step) cascade.Outline {
	live, next := cascade.Versions[helmv2.HelmRelease](r, s)
	if next == nil {
		return cascade.Outline{}
	}
	outline := cascade.Outline{Namespace: next.GetReleaseNamespace(), Remote: next.Spec.KubeConfig != nil, RunsHooks: true}
	if live == nil {
		outline.Differs = "it is new"
		return outline
	}
	outline.Differs = firstDifference([]difference{
		{"its chart", chartOf(live), chartOf(next)},
		{"its values", live.GetValues(), next.GetValues()},
		{"spec.valuesFrom", live.Spec.ValuesFrom, next.Spec.ValuesFrom},
		{"spec.postRenderers", live.Spec.PostRenderers, next.Spec.PostRenderers},
		{"its release", []any{wantedRelease(live), live.GetReleaseNamespace()}, []any{wantedRelease(next), next.GetReleaseNamespace()}},
		{"spec.suspend", false, live.Spec.Suspend && !next.Spec.Suspend},
	})
	return outline
}

// chartChoice is all that decides which chart a HelmRelease installs.
type chartChoice struct {
	Source        object.Ref
	Name, Version string
	ValuesFiles   []string
}

func chartOf(hr *helmv2.HelmRelease) chartChoice {
	if ref := hr.Spec.ChartRef; ref != nil {
		return chartChoice{Source: sourceNamed(ref.Kind, cmp.Or(ref.Namespace, hr.Namespace), ref.Name)}
	}
	if hr.Spec.Chart == nil {
		return chartChoice{}
	}
	spec := hr.Spec.Chart.Spec
	return chartChoice{
		Source: sourceNamed(spec.SourceRef.Kind, cmp.Or(spec.SourceRef.Namespace, hr.Namespace), spec.SourceRef.Name),
		Name:   spec.Chart, Version: cmp.Or(spec.Version, "*"), ValuesFiles: spec.ValuesFiles,
	}
}

// Change implements cascade.Changer.
func (HelmReleases) Change(w *cascade.Walk, n *cascade.Node, s *cascade.Step) {
	live, next := cascade.Versions[helmv2.HelmRelease](w.Reading, s)
	if next == nil {
		return
	}
	why := whyReinstalled(live, next, s)
	if why == "" && !s.Applies {
		return
	}
	if next.Spec.KubeConfig != nil {
		if live != nil {
			w.Elsewhere(s.Parent, "Flux changes its release in the cluster that spec.kubeConfig names.", "")
		}
		return
	}
	if next.Spec.Suspend {
		noteSuspended(w, s)
	}
	how := helm.Upgrade{Tool: "Flux", TakesOver: !next.GetUpgrade().DisableTakeOwnership, NoHooks: next.GetUpgrade().DisableHooks}
	if why != "" {
		uninstall(w, n, live, next, why)
		how.TakesOver, how.Reinstalls = !next.GetInstall().DisableTakeOwnership, storedRelease(live) == wantedRelease(next) && !s.Worst
	}
	if s.Applies {
		helm.Upgrades(w, n, wantedRelease(next), s, how)
	}
	remedy := next.GetUpgrade().GetRemediation()
	uninstallsOnFailure := remedy.GetStrategy() == helmv2.UninstallRemediationStrategy && (remedy.GetRetries() != 0 || remedy.MustRemediateLastFailure())
	if uninstallsOnFailure && why == "" && isInstalled(live) && (s.Worst || w.Failing(s.Parent)) {
		uninstall(w, n, live, next, "the upgrade fails and its remediation strategy is uninstall")
	}
	if len(s.Manifests) > 0 && len(next.Spec.PostRenderers) > 0 && s.Manifests[0].Metadata(w.Tools.Vocabulary).Labels[NameLabel] == "" {
		w.Note(s.Parent, "The manifests are taken as they are, without its post-renderers.")
	}
}

func isInstalled(hr *helmv2.HelmRelease) bool {
	return hr != nil && hr.Status.StorageNamespace != "" && hr.Status.History.Latest() != nil
}

// uninstall removes the release of a HelmRelease that stays. Flux goes by the next spec there, even for the namespace.
func uninstall(w *cascade.Walk, n *cascade.Node, live, next *helmv2.HelmRelease, why string) {
	removal := removalBy(next)
	if namespace := next.GetReleaseNamespace(); namespace != live.Status.History.Latest().Namespace {
		removal.Namespace = namespace
	}
	if release := helm.Uninstalls(w, n, storedRelease(live), removal); release != nil {
		release.Cause += ", because " + why
	}
}

// whyReinstalled says why Flux uninstalls a release before it installs the next. It is empty if it upgrades. live may be nil.
func whyReinstalled(live, next *helmv2.HelmRelease, s *cascade.Step) string {
	if !isInstalled(live) {
		return ""
	}
	latest, before, after := live.Status.History.Latest(), chartOf(live), chartOf(next)
	chart := s.Chart
	if chart == "" && after.Source.Kind == "HelmRepository" && after.Name != before.Name {
		chart = after.Name
	}
	mayBeAnother := s.Worst && chart == "" && (after.Name != before.Name || after.Source != before.Source)
	switch {
	case next.GetStorageNamespace() != live.Status.StorageNamespace:
		return "its storage namespace changes"
	case next.GetReleaseNamespace() != latest.Namespace:
		return "its target namespace changes"
	case wantedRelease(next).Name != latest.Name:
		return "its release name changes"
	case next.GetUpgrade().GetChartNameChangeStrategy() != helmv2.ChartNameChangeStrategyReinstall:
		return ""
	case mayBeAnother || chart != "" && chart != latest.ChartName:
		return "the name of its chart changes"
	}
	return ""
}

// ReadersOfChanged implements cascade.InputFinder.
func (HelmReleases) ReadersOfChanged(r *cascade.Reading, m *cascade.Manifest) []object.Ref {
	return readersOfChanged(r, m, Kind, func(hr *helmv2.HelmRelease) bool {
		return chartOf(hr).Source == m.Ref || slices.ContainsFunc(hr.Spec.ValuesFrom, func(from helmv2.ValuesReference) bool {
			return m.Ref == object.Ref{Kind: from.Kind, Namespace: hr.Namespace, Name: from.Name}
		})
	})
}
