package flux

import (
	"cmp"
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Nothing links a renamed or moved HelmRelease to its former self. Keeper takes one for that if it
// shares a trait and was made about the time of the deletion: just before, as Flux applies before
// it prunes, or in a commit that soon followed.
const madeBefore, madeAfter = time.Minute, time.Hour

// traits lists what a HelmRelease would still have after a rename, and after a move to another namespace.
func traits(hr *helmv2.HelmRelease) []string {
	latest := hr.Status.History.Latest()
	if latest == nil || hr.Spec.KubeConfig != nil {
		return nil
	}
	all := []string{fmt.Sprintf("chart %s into namespace %s", latest.ChartName, hr.GetReleaseNamespace())}
	from := func(kind, namespace, name string) {
		all = append(all, fmt.Sprintf("chart %s as %s from %s %s/%s", latest.ChartName, hr.Name, kind, cmp.Or(namespace, hr.Namespace), name))
	}
	if name := hr.Labels[kustomizev1.GroupVersion.Group+"/name"]; name != "" {
		from(kustomizationKind.Kind, hr.Labels[kustomizev1.GroupVersion.Group+"/namespace"], name)
	}
	if ref := hr.Spec.ChartRef; ref != nil {
		from(ref.Kind, ref.Namespace, ref.Name)
	} else if chart := hr.Spec.Chart; chart != nil {
		from(chart.Spec.SourceRef.Kind, chart.Spec.SourceRef.Namespace, chart.Spec.SourceRef.Name)
	}
	return all
}

// having is the name under which the HelmReleases with a trait are read.
func having(trait string) object.Ref { return object.NewRef(Kind, "", trait) }

// lookalike finds the HelmRelease that has probably taken the place of a deleted one, or nil.
func lookalike(ctx context.Context, cache app.Reader, traits []string, deletion v1alpha1.Deletion) (best *app.Found) {
	began := deletion.Ended.Time
	if deletion.Began != nil {
		began = deletion.Began.Time
	}
	distance := func(f *app.Found) time.Duration { return f.Object.Created.Sub(began).Abs() }
	for _, trait := range traits {
		alike, _ := cache.Read(ctx, helmReleases, having(trait)) // the failure shows in the read of the parent
		for _, found := range alike {
			made := found.Object.Created.Time
			// A deletion that Keeper has missed may have begun at any time before.
			early, late := deletion.Began != nil && made.Before(began.Add(-madeBefore)), made.After(deletion.Ended.Add(madeAfter))
			if !early && !late && !found.Object.Deleting && (best == nil || distance(&found) < distance(best)) {
				best = &found
			}
		}
	}
	return best
}
