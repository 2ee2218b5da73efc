package compat

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// A fixture is what one story has left in the cluster.
type fixture struct {
	Namespace string `json:"namespace"`
	// Rendered has each record, by name, as it was before Keeper edited it.
	Rendered map[string]revision          `json:"rendered"`
	Objects  []*unstructured.Unstructured `json:"objects"`
}

// revision is the part of a record that Keeper edits.
type revision struct {
	Manifest string `json:"manifest"`
	Hooks    []struct {
		Name   string   `json:"name"`
		Events []string `json:"events"`
	} `json:"hooks,omitempty"`
}

// revisions reads the records of the story's namespace, of both drivers, with none of Keeper's code.
func revisions(s *world.Story) map[string]revision {
	s.Helper()
	all := map[string]revision{}
	add := func(name string, stored []byte) {
		inflated, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
		s.Check(err)
		var r revision
		s.Check(json.NewDecoder(inflated).Decode(&r))
		all[name] = r
	}
	var secrets corev1.SecretList
	var configMaps corev1.ConfigMapList
	for _, list := range []client.ObjectList{&secrets, &configMaps} {
		s.Check(s.Client.List(s.Context(), list, client.InNamespace(s.NS), client.MatchingLabels{"owner": "helm"}))
	}
	for _, record := range secrets.Items {
		add(record.Name, record.Data["release"])
	}
	for _, record := range configMaps.Items {
		add(record.Name, []byte(record.Data["release"]))
	}
	return all
}

// upgradeFrom gives a new cluster what a release has stored, and installs today's Keeper over it. It starts no controller.
// It returns the fixtures by namespace.
func upgradeFrom(s *world.Story, folder string) map[string]fixture {
	s.Helper()
	var guard unstructured.Unstructured
	s.Check(yaml.Unmarshal([]byte(read(s.T, folder, "guard.yaml")), &guard))
	store(s, &guard)
	files, err := filepath.Glob(filepath.Join(folder, "stored", "*.yaml"))
	if err != nil || len(files) == 0 {
		s.Fatalf("%s has no stored objects: %v", folder, err)
	}
	all := map[string]fixture{}
	for _, file := range files {
		var f fixture
		s.Check(yaml.UnmarshalStrict([]byte(read(s.T, file)), &f))
		store(s, f.Objects...)
		all[f.Namespace] = f
	}
	install(s)
	for _, f := range all {
		for _, o := range f.Objects {
			s.Get(refOf(o))
		}
	}
	return all
}

// store writes objects under the keys that the API server has for them.
func store(s *world.Story, objects ...*unstructured.Unstructured) {
	s.Helper()
	values := map[string][]byte{}
	for _, o := range objects {
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		if slices.Contains([]string{"apps", "admissionregistration.k8s.io"}, resource.Group) {
			resource.Group = ""
		}
		value, err := o.MarshalJSON()
		s.Check(err)
		values[path.Join("/registry", resource.Group, resource.Resource, o.GetNamespace(), o.GetName())] = value
	}
	s.Check(s.Store(s.Context(), values))
}

func refOf(o *unstructured.Unstructured) object.Ref {
	return object.NewRef(o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName())
}

func (f fixture) retentions(s *world.Story) (all []v1alpha1.Retention) {
	s.Helper()
	for _, o := range f.Objects {
		if o.GetKind() == "Retention" {
			var r v1alpha1.Retention
			s.Check(runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &r))
			all = append(all, r)
		}
	}
	return all
}

// verdicts returns the objects that the release said it kept, and those that it had released against their chart.
func (f fixture) verdicts(s *world.Story) (kept, released []object.Ref) {
	s.Helper()
	for _, r := range f.retentions(s) {
		for _, o := range slices.Concat(r.Status.Objects, r.Status.Dependencies) {
			if o.State == v1alpha1.StateReleased {
				released = append(released, o.ObjectReference)
			} else {
				kept = append(kept, o.ObjectReference)
			}
		}
	}
	if len(kept) == 0 {
		s.Fatalf("nothing is kept in %s", f.Namespace)
	}
	return kept, released
}

// uninstall runs Helm on each release that the fixture has a record of, unless an operator drives it.
func (f fixture) uninstall(s *world.Story) {
	s.Helper()
	drivers := map[string]string{}
	for _, o := range f.Objects {
		if labels := o.GetLabels(); labels["owner"] == "helm" && len(o.GetOwnerReferences()) == 0 {
			drivers[labels["name"]] = strings.ToLower(o.GetKind())
		}
	}
	for release, driver := range drivers {
		h := s.Helm(4)
		h.Driver = driver
		h.Do("uninstall", release).OK()
	}
}
