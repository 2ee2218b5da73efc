package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const helmChartKind = "HelmChart"

func newHelmChart() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": helmChartKind}}
}

func artifact(helmChart client.Object, field string) string {
	value, _, _ := unstructured.NestedString(helmChart.(*unstructured.Unstructured).Object, "status", "artifact", field)
	return value
}

// newRevision ignores a chart that is published again under the same version.
var newRevision = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return artifact(e.ObjectOld, "revision") != artifact(e.ObjectNew, "revision")
	},
}

func chartKey(hr *helmv2.HelmRelease) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(hr.Spec.ChartRef.Namespace, hr.Namespace), Name: hr.Spec.ChartRef.Name}
}

// usersOf lists the HelmReleases that have yet to try the chart's revision.
func (r *reconciler) usersOf(ctx context.Context, helmChart client.Object) (requests []ctrl.Request) {
	var list helmv2.HelmReleaseList
	if err := r.client.List(ctx, &list); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "cannot list the users of a chart")
	}
	for _, hr := range list.Items {
		if hr.HasChartRef() && chartKey(&hr) == client.ObjectKeyFromObject(helmChart) &&
			hr.Status.LastAttemptedRevision != artifact(helmChart, "revision") {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&hr)})
		}
	}
	return requests
}

func (p *pass) loadChart(ctx context.Context) error {
	helmChart := newHelmChart()
	if err := p.client.Get(ctx, chartKey(p.hr), helmChart); err != nil {
		return fmt.Errorf("get the HelmChart: %w", err)
	}
	url := artifact(helmChart, "url")
	if url == "" {
		return fmt.Errorf("HelmChart %s has no artifact", chartKey(p.hr))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return fmt.Errorf("fetch the chart: %w", err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("fetch the chart: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if p.chart, err = loader.LoadArchive(response.Body); err != nil {
		return fmt.Errorf("load the chart (%s): %w", response.Status, err)
	}
	return nil
}
