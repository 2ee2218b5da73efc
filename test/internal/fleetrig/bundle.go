package fleetrig

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

type (
	// Options are those of fleet.yaml.
	Options = fleetapi.Options
	// Helm is the helm section of the options.
	Helm = fleetapi.Helm
	// CorrectDrift is the correctDrift section of the options.
	CorrectDrift = fleetapi.CorrectDrift
	// Status is that of a BundleDeployment.
	Status = fleetapi.Status
)

// Bundle is what a folder in Git would say.
type Bundle struct {
	// ChartDir is a chart's folder. With neither it nor Files, the chart is the app chart.
	ChartDir string
	// Files are added to those of ChartDir. Without a Chart.yaml, they are raw YAML.
	Files map[string]string
	// Values go to a chart, unless Options.Helm has some. Fullname defaults to the bundle's short name.
	Values world.Values
	// Options has the story's namespace as its DefaultNamespace, unless it gives one.
	Options Options
	// Labels reach the BundleDeployment, and Annotations only the Bundle.
	Labels, Annotations map[string]string
	// Paused holds changes back, as Fleet's controller does: the BundleDeployment keeps the options that it has.
	Paused bool
	// PausedLate is a pause that came after the change had reached the BundleDeployment, but before the agent saw it.
	PausedLate bool
}

// Deploy creates or updates the Content, the Bundle and the BundleDeployment. It does not wait for the agent.
//
// Unlike Fleet's controller, it leaves the values inline, adds no finalizers and never removes a Content.
func (f *Fleet) Deploy(name string, b Bundle) {
	f.Helper()
	files := f.files(b)
	content, err := files.Content()
	f.Check(err)
	options := f.options(name, b, files)

	bundle := fleetapi.Object(fleetapi.BundleKind, f.Rig.BundleNamespace, f.FullName(name))
	bundle.SetLabels(b.Labels)
	bundle.SetAnnotations(b.Annotations)
	bundle.Object["spec"] = f.fields(struct {
		Options
		Paused    bool                `json:"paused,omitempty"`
		Resources []fleetapi.File     `json:"resources"`
		Targets   []map[string]string `json:"targets"`
	}{options, b.Paused || b.PausedLate, files.Sorted(), []map[string]string{{"clusterName": f.Rig.Cluster}}})

	d := f.deployment(name, b, content.GetName(), options)
	deployment := fleetapi.Object(fleetapi.DeploymentKind, f.Up.NS, d.Name)
	deployment.SetLabels(d.Labels)
	deployment.Object["spec"] = f.fields(d.Spec)

	namespace, release := d.Release()
	f.deployments[d.Name], f.releases[client.ObjectKey{Namespace: namespace, Name: release}] = true, true
	f.Check(applyObjects(f.Context(), f.Up.World, content, bundle, deployment))
}

func (f *Fleet) files(b Bundle) fleetapi.Files {
	f.Helper()
	if b.ChartDir == "" && b.Files == nil {
		b.ChartDir = world.Chart("app")
	}
	files := fleetapi.Files{}
	if b.ChartDir != "" {
		folder := os.DirFS(b.ChartDir)
		f.Check(fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(folder, path)
			files[path] = string(text)
			return err
		}))
	}
	maps.Copy(files, b.Files)
	return files
}

func (f *Fleet) options(name string, b Bundle, files fleetapi.Files) Options {
	f.Helper()
	options := b.Options
	options.DefaultNamespace = cmp.Or(options.DefaultNamespace, f.NS)
	if _, chart := files["Chart.yaml"]; chart && options.Helm.Values == nil {
		b.Values.Fullname = cmp.Or(b.Values.Fullname, name)
		options.Helm.Values = f.fields(b.Values)
	}
	return options
}

func (f *Fleet) deployment(name string, b Bundle, content string, options Options) *fleetapi.Deployment {
	f.Helper()
	// Every option but correctDrift is in the ID, so a change to any other redeploys.
	hashed := options
	hashed.CorrectDrift = CorrectDrift{}
	text, err := json.Marshal(hashed)
	f.Check(err)
	id := fmt.Sprintf("%s:%x", content, sha256.Sum256(text))

	d := &fleetapi.Deployment{Spec: fleetapi.Spec{DeploymentID: id, Options: options, StagedDeploymentID: id, StagedOptions: options}}
	if b.Paused && f.Up.Find(f.DeploymentRef(name)) != nil {
		d.Spec = f.Deployment(name).Spec
	}
	d.Name, d.Spec.Paused, d.Spec.CorrectDrift = f.FullName(name), b.Paused || b.PausedLate, options.CorrectDrift
	d.Labels = labels.Merge(b.Labels, labels.Set{
		"fleet.cattle.io/bundle-name":       d.Name,
		"fleet.cattle.io/bundle-namespace":  f.Rig.BundleNamespace,
		"fleet.cattle.io/cluster":           f.Rig.Cluster,
		"fleet.cattle.io/cluster-namespace": f.Rig.BundleNamespace,
		"fleet.cattle.io/content-name":      d.ContentName(),
		"fleet.cattle.io/managed":           "true",
	})
	maps.DeleteFunc(d.Labels, func(key, _ string) bool {
		return strings.Contains(key, "cattle.io/") && !strings.HasPrefix(key, "fleet.cattle.io/")
	})
	return d
}

// fields returns a struct as JSON would have it.
func (f *Fleet) fields(value any) (fields map[string]any) {
	f.Helper()
	text, err := json.Marshal(value)
	f.Check(err)
	f.Check(json.Unmarshal(text, &fields))
	return fields
}
