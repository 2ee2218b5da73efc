// Package helm is the adapter for Helm releases, whichever program installs them.
//
// Helm's uninstall goes by the manifest in the release's record, and ignores a keep on the live object. So
// beside the tag, a kept object needs a seal: an edit of the record that makes the uninstall skip it.
// The tools that run Helm for their users, such as Flux, are Drivers.
package helm

import (
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Dialect is Helm's.
const Dialect object.Dialect = "helm"

// MaxReleaseName is the longest name that Helm takes.
const MaxReleaseName = 53

// Tool implements app.Tool.
type Tool struct {
	drivers []Driver
	known   knownRecords
}

// New returns the adapter. The drivers are asked in order, and a release that none takes is plain Helm's:
// that of the CLI, or of a program such as Terraform that runs Helm once and does not watch the record.
func New(drivers ...Driver) *Tool { return &Tool{drivers: drivers} }

// Names implements app.Adapter.
func (*Tool) Names() object.Names {
	var records []object.Disposable
	for _, kind := range RecordKinds() {
		records = append(records, object.Disposable{Kind: kind, Name: regexp.MustCompile(`^sh\.helm\.release\.v1\.`), Has: object.Label("owner"), Value: "helm"})
	}
	return object.Names{
		Disposables: records,
		Markers: []object.Marker{{
			Dialect: Dialect, Key: object.PolicyKey, Values: []string{object.PolicyKeep}, Trim: true, AnyCase: true, Counts: object.CountsUnlessRendered,
		}},
		Outlast:      map[string]string{object.PolicyKey: object.PolicyKeep},
		ChartManager: "helm",
		AppOf: func(o *object.Object) (object.AppKey, bool) {
			key := object.AppKey{Namespace: o.Annotations[object.ReleaseNamespaceKey], Name: o.Annotations[object.ReleaseNameKey]}
			return key, key.Namespace != "" && key.Name != "" && !object.ReservedName(key.Name)
		},
	}
}

// Members implements app.Group.
func (t *Tool) Members() []app.Adapter {
	var members []app.Adapter
	for _, driver := range t.drivers {
		members = append(members, driver)
	}
	return members
}

// Storage implements app.Tool.
func (*Tool) Storage() app.Storage {
	return app.Storage{Kind: object.ReleaseKind, RecordKinds: RecordKinds(), Identify: RecordOf, Labels: func(name string) labels.Set {
		if name == "" {
			return labels.Set{"owner": "helm"}
		}
		return labels.Set{"owner": "helm", "name": name}
	}}
}

// RecordKinds lists the kinds in which Helm stores releases.
func RecordKinds() []schema.GroupKind {
	return []schema.GroupKind{object.SecretKind, object.ConfigMapKind}
}

// RecordOf says of which release and revision an object is the record, going by its name and labels.
func RecordOf(o *object.Object) (key object.AppKey, revision int, ok bool) {
	if kind := o.Ref.GroupKind(); o.Labels["owner"] != "helm" || kind != object.SecretKind && kind != object.ConfigMapKind {
		return key, 0, false
	}
	key = object.AppKey{Namespace: o.Ref.Namespace, Name: o.Labels["name"]}
	revision, err := strconv.Atoi(o.Labels["version"])
	return key, revision, err == nil && key.Name != "" && !object.ReservedName(key.Name) &&
		o.Ref.Name == record.Name(key.Name, revision)
}
