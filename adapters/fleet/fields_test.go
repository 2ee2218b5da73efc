package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func TestFieldsAreThoseOfFleetsCRDs(t *testing.T) {
	folder := os.Getenv("UPSTREAM_CRDS")
	if folder == "" {
		const why = "skipped: set UPSTREAM_CRDS to hold the fields against Fleet's CRDs; see docs/development.md"
		fmt.Println(why)
		t.Skip(why)
	}
	servedSchema(t, folder, BundleKind, "bundles")
	holdAgainst(t, DeploymentKind.Kind, reflect.TypeFor[Deployment](), servedSchema(t, folder, DeploymentKind, deploymentResource.Resource))
}

func servedSchema(t *testing.T, folder string, kind schema.GroupKind, plural string) apiextensionsv1.JSONSchemaProps {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, "fleet", plural+".yaml"))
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
		return v.Served && v.Name == deploymentResource.Version
	})
	if i < 0 {
		t.Fatalf("%s does not serve %s", crd.Name, deploymentResource.Version)
	}
	return *spec.Versions[i].Schema.OpenAPIV3Schema
}

func holdAgainst(t *testing.T, path string, ours reflect.Type, theirs apiextensionsv1.JSONSchemaProps) {
	t.Helper()
	want, known := map[reflect.Kind]string{reflect.Struct: "object", reflect.String: "string", reflect.Bool: "boolean"}[ours.Kind()]
	if !known || theirs.Type != want {
		t.Errorf("%s is a %s here, and of type %q in the CRD", path, ours.Kind(), theirs.Type)
	} else if ours.Kind() == reflect.Struct {
		for field := range ours.Fields() {
			name := field.Tag.Get("json")
			holdAgainst(t, path+"."+name, field.Type, theirs.Properties[name])
		}
	}
}
