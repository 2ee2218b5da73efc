// Package install describes Keeper's installation, and applies it to a cluster.
// The manifests under config/ are generated from it. The chart is written by hand, and its test holds it to the same objects.
package install

//go:generate go run ./gen ../..

import (
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/charts"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
)

// name is that of the service account, the roles and the Deployment.
const name = object.OwnName

// PlaceholderImage stands where no image is known. It does not exist.
const PlaceholderImage = "keeper.invalid/keeper:placeholder"

// packagedImage is set by the linker in a packaged build.
var packagedImage = PlaceholderImage

// DefaultImage is the image of a first installation that is given none.
func DefaultImage() string { return packagedImage }

// externalKey, on the service account, remembers Options.ExternalController.
const externalKey = "keeper.dev/external-controller"

// Options are the choices of an installation.
type Options struct {
	Settings object.Settings
	Image    string
	// ExternalController leaves the Deployment out, for someone who runs `keeper run` elsewhere.
	ExternalController bool
}

// LacksImage reports whether the installation has a pod that cannot start.
func (o Options) LacksImage() bool { return !o.ExternalController && o.Image == PlaceholderImage }

// The names of the parts.
const (
	NamespacePart  = "namespace"
	CRDPart        = "crd"
	RBACPart       = "rbac"
	GuardPart      = "guard"
	ControllerPart = "controller"
)

// Part is a group of objects with one purpose, and a folder under config/.
type Part struct {
	Name    string
	Objects []*unstructured.Unstructured
}

// Parts returns all that an installation consists of, in the order in which to apply it.
func Parts(v *object.Vocabulary, options Options) ([]Part, error) {
	files, err := fs.Glob(charts.CRDs, "keeper/generated/crds/*.yaml")
	if err != nil {
		return nil, err
	}
	var definitions []any
	for _, file := range files {
		text, err := charts.CRDs.ReadFile(file)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, text)
	}
	namespace := corev1.Namespace(object.Namespace).WithLabels(map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	roles, controller := rbac(account(object.Namespace)), []any{deployment(options)}
	if options.ExternalController {
		roles, controller = rbac(account(object.Namespace).WithAnnotations(map[string]string{externalKey: "true"})), nil
	}

	var parts []Part
	for _, group := range []struct {
		name    string
		sources []any
	}{
		{NamespacePart, []any{namespace}},
		{CRDPart, definitions},
		// The confinement precedes the rights that it narrows.
		{GuardPart, guards(v, options.Settings)},
		{RBACPart, roles},
		{ControllerPart, controller},
	} {
		part, err := newPart(v, group.name, group.sources)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func guards(v *object.Vocabulary, settings object.Settings) []any {
	all := []any{signpost(), health(), guard.Canary(), guard.Policy(v, settings), guard.Binding(object.GuardName, settings),
		guard.Reinstall(settings), guard.Binding(guard.ReinstallName, settings)}
	for _, name := range guard.CompiledNames() {
		all = append(all, guard.Binding(name, settings))
	}
	return append(all, guard.Confinement(), guard.ConfinementBinding())
}

func newPart(v *object.Vocabulary, name string, sources []any) (Part, error) {
	part := Part{Name: name}
	for _, source := range sources {
		obj, err := toObject(v, source)
		if err != nil {
			return part, fmt.Errorf("make the %s manifests: %w", name, err)
		}
		part.Objects = append(part.Objects, obj)
	}
	return part, nil
}

// toObject takes YAML or an apply configuration.
func toObject(v *object.Vocabulary, source any) (obj *unstructured.Unstructured, err error) {
	text, isText := source.([]byte)
	if !isText {
		if text, err = yaml.Marshal(source); err != nil {
			return nil, err
		}
	}
	obj = &unstructured.Unstructured{}
	if err := yaml.Unmarshal(text, obj); err != nil {
		return nil, err
	}
	addKeepMarkers(v, obj)
	spellOutDefaults(obj)
	return obj, unstructured.SetNestedField(obj.Object, name, "metadata", "labels", object.OwnLabel)
}

// RefOf names one of the installation's objects.
func RefOf(obj *unstructured.Unstructured) object.Ref {
	return object.NewRef(obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName())
}

// Refs names all that any route installs, by part, in the order in which to apply it.
func Refs() (map[string][]object.Ref, error) {
	parts, err := Parts(object.NewVocabulary(), Options{}) // no name depends on the markers
	if err != nil {
		return nil, err
	}
	refs := map[string][]object.Ref{RBACPart: sidecarRefs()}
	for _, part := range parts {
		for _, obj := range part.Objects {
			refs[part.Name] = append(refs[part.Name], RefOf(obj))
		}
	}
	return refs, nil
}
