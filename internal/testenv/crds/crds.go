// Package crds holds the fields that an adapter declares against the real CRDs of its tool.
package crds

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// Schema reads that of a namespaced kind from a tool's folder in UPSTREAM_CRDS. It skips the test if that is not set.
func Schema(t *testing.T, tool string, kind schema.GroupVersionKind, plural string) apiextensionsv1.JSONSchemaProps {
	t.Helper()
	folder := os.Getenv("UPSTREAM_CRDS")
	if folder == "" {
		why := "skipped: set UPSTREAM_CRDS to hold the fields against the CRDs of " + tool + "; see docs/development.md"
		fmt.Println(why)
		t.Skip(why)
	}
	text, err := os.ReadFile(filepath.Join(folder, tool, plural+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	spec := crd.Spec
	if spec.Group != kind.Group || spec.Names.Kind != kind.Kind || spec.Names.Plural != plural || spec.Scope != apiextensionsv1.NamespaceScoped {
		t.Errorf("%s is %s %+v, want a namespaced %s", crd.Name, spec.Scope, spec.Names, kind)
	}
	i := slices.IndexFunc(spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Served && v.Name == kind.Version
	})
	if i < 0 {
		t.Fatalf("%s does not serve %s", crd.Name, kind.Version)
	}
	return *spec.Versions[i].Schema.OpenAPIV3Schema
}

// Hold fails the test for each field of the type that the schema lacks, or has with another type. No schema describes metadata.
func Hold(t *testing.T, ours reflect.Type, theirs apiextensionsv1.JSONSchemaProps) {
	t.Helper()
	hold(t, "", ours, theirs)
}

func hold(t *testing.T, path string, ours reflect.Type, theirs apiextensionsv1.JSONSchemaProps) {
	t.Helper()
	if ours.Kind() == reflect.Pointer {
		ours = ours.Elem()
	}
	want, known := map[reflect.Kind]string{reflect.Struct: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean"}[ours.Kind()]
	switch {
	case !known || theirs.Type != want:
		t.Errorf("%s is a %s here, and of type %q in the CRD", path, ours.Kind(), theirs.Type)
	case ours.Kind() == reflect.Slice:
		hold(t, path+"[]", ours.Elem(), *theirs.Items.Schema)
	case ours.Kind() == reflect.Struct && path != ".metadata":
		for field := range ours.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" {
				hold(t, path, field.Type, theirs)
			} else {
				hold(t, path+"."+name, field.Type, theirs.Properties[name])
			}
		}
	}
}
