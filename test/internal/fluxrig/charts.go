package fluxrig

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	sourceGroup   = "source.toolkit.fluxcd.io"
	helmChartKind = "HelmChart"
)

// Publish offers the chart in a folder as the HelmChart of that name. An empty version
// or chart name means the one in Chart.yaml. Flux wakes only for a new version, so
// give one along with a new chart name.
func (f *Flux) Publish(name, chartDir, version, chartName string) {
	f.s.Helper()
	chart, err := loader.LoadDir(chartDir)
	f.s.Check(err)
	chart.Metadata.Version, chart.Metadata.Name = cmp.Or(version, chart.Metadata.Version), cmp.Or(chartName, chart.Metadata.Name)

	// A folder for each archive, as the controller may be fetching the last one.
	dir, err := os.MkdirTemp(f.rig.chartDir, "")
	f.s.Check(err)
	file, err := chartutil.Save(chart, dir)
	f.s.Check(err)
	archive, err := os.ReadFile(file)
	f.s.Check(err)
	path := filepath.Base(dir) + "/" + filepath.Base(file)

	helmChart := f.s.Find(f.s.Ref(helmChartKind+"."+sourceGroup, name))
	if helmChart == nil {
		helmChart = &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": sourceGroup + "/v1",
			"kind":       helmChartKind,
			"metadata":   map[string]any{"namespace": f.s.NS, "name": name},
			"spec": map[string]any{
				"chart": name, "interval": "1h", "sourceRef": map[string]any{"kind": "HelmRepository", "name": "unused"},
			},
		}}
		f.s.Check(f.s.Client.Create(f.s.Context(), helmChart))
	}
	before := client.MergeFrom(helmChart.DeepCopy())
	helmChart.Object["status"] = map[string]any{
		"observedGeneration": helmChart.GetGeneration(),
		"observedChartName":  chart.Name(),
		"artifact": map[string]any{
			"path":           path,
			"url":            f.rig.chartURL + "/" + path,
			"revision":       chart.Metadata.Version,
			"digest":         fmt.Sprintf("sha256:%x", sha256.Sum256(archive)),
			"lastUpdateTime": time.Now().UTC().Format(time.RFC3339),
		},
	}
	f.s.Check(f.s.Client.Status().Patch(f.s.Context(), helmChart, before))
}

// published returns the HelmChart's chart as NAME@VERSION, or nothing if there is no such HelmChart.
func (f *Flux) published(namespace, name string) string {
	f.s.Helper()
	ref := f.s.Ref(helmChartKind+"."+sourceGroup, name)
	ref.Namespace = cmp.Or(namespace, ref.Namespace)
	helmChart := f.s.Find(ref)
	if helmChart == nil {
		return ""
	}
	chart, _, _ := unstructured.NestedString(helmChart.Object, "status", "observedChartName")
	version, _, _ := unstructured.NestedString(helmChart.Object, "status", "artifact", "revision")
	return chart + "@" + version
}
