package fleetrig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// DeployLegacy leaves a new bundle as the agent of Fleet 0.9 would have: a record
// of Helm 3, and keep on the first CRD and on every document after it. The
// BundleDeployment counts as applied, so the running agent only monitors it until
// a Deploy changes something. Hooks, subcharts and a crds folder are not supported.
func (f *Fleet) DeployLegacy(name string, b Bundle) {
	f.Helper()
	// Paused, the BundleDeployment keeps off both the collector and an install.
	paused := b
	paused.Paused = true
	f.Deploy(name, paused)
	d := f.Deployment(name)
	namespace, release := d.Release()
	chart := f.files(b).Chart(d)

	objects, err := d.PostRender(f.renderWithHelm3(d, chart), chart)
	f.Check(err)
	leaking := false
	for _, u := range objects {
		if leaking = leaking || d.StampsKeep(u); leaking {
			fleetapi.Annotate(u, fleetapi.KeepAnnotation, "keep")
		}
	}
	manifest, err := fleetapi.Manifest(objects)
	f.Check(err)
	for _, u := range objects {
		f.createOwned(u, namespace, release)
	}
	f.createRecord(d, chart, manifest)

	f.patchStatus(name, Status{AppliedDeploymentID: d.Spec.DeploymentID, Release: fleetapi.ReleaseID(namespace, release, 1)})
	f.Deploy(name, b)
}

// renderWithHelm3 returns the documents in install order, which decides what the leak reaches.
func (f *Fleet) renderWithHelm3(d *fleetapi.Deployment, chart fleetapi.Files) string {
	f.Helper()
	folder := f.TempDir()
	for name, text := range chart {
		path := filepath.Join(folder, name)
		f.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		f.Check(os.WriteFile(path, []byte(text), 0o600))
	}
	values, err := yaml.Marshal(d.Spec.Options.Helm.Values)
	f.Check(err)
	namespace, release := d.Release()
	home := &world.Story{T: f.T, World: f.World, NS: namespace}
	return home.Helm(3).Do("template", release, folder, "--no-hooks", "-f", f.File(string(values))).OK()
}

func (f *Fleet) createOwned(u *unstructured.Unstructured, namespace, release string) {
	f.Helper()
	u.SetLabels(labels.Merge(u.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
	fleetapi.Annotate(u, "meta.helm.sh/release-name", release)
	fleetapi.Annotate(u, "meta.helm.sh/release-namespace", namespace)
	// The kind may be one whose CRD was created a moment ago.
	f.Eventually(func() error {
		namespaced, err := f.Client.IsObjectNamespaced(u)
		if err != nil {
			return err
		}
		if namespaced && u.GetNamespace() == "" {
			u.SetNamespace(namespace)
		}
		return f.Client.Create(f.Context(), u, client.FieldOwner(fleetapi.Manager))
	})
}

// createRecord writes the JSON by hand, because the SDK at hand would add the fields of Helm 4.
func (f *Fleet) createRecord(d *fleetapi.Deployment, chart fleetapi.Files, manifest string) {
	f.Helper()
	type object = map[string]any
	var metadata, values object
	var own struct{ Annotations map[string]string }
	f.Check(yaml.Unmarshal([]byte(chart["Chart.yaml"]), &metadata))
	f.Check(yaml.Unmarshal([]byte(chart["Chart.yaml"]), &own))
	f.Check(yaml.Unmarshal([]byte(chart["values.yaml"]), &values))
	metadata["annotations"] = labels.Merge(own.Annotations, d.ChartAnnotations(AgentNamespace))
	var templates, files []object
	for _, file := range chart.Sorted() {
		entry := object{"name": file.Name, "data": []byte(file.Content)}
		if strings.HasPrefix(file.Name, "templates/") {
			templates = append(templates, entry)
		} else if file.Name != "Chart.yaml" && file.Name != "values.yaml" {
			files = append(files, entry)
		}
	}

	namespace, release := d.Release()
	now := time.Now()
	text, err := json.Marshal(object{
		"name": release, "namespace": namespace, "version": 1, "manifest": manifest, "config": d.Spec.Options.Helm.Values,
		"info":  object{"first_deployed": now, "last_deployed": now, "deleted": "", "description": "Install complete", "status": "deployed"},
		"chart": object{"metadata": metadata, "lock": nil, "templates": templates, "values": values, "schema": nil, "files": files},
	})
	f.Check(err)
	packed, err := fleetapi.Pack(text)
	f.Check(err)
	f.Check(f.Client.Create(f.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: recordName(release, 1),
			Labels: map[string]string{"owner": "helm", "name": release, "status": "deployed", "version": "1"},
		},
		Type:       "helm.sh/release.v1",
		StringData: map[string]string{"release": packed},
	}, client.FieldOwner(fleetapi.Manager)))
}
