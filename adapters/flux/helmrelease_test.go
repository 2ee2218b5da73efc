package flux

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

func TestStored(t *testing.T) {
	for name, test := range map[string]struct {
		spec   helmv2.HelmReleaseSpec
		status helmv2.HelmReleaseStatus
		want   string
	}{
		"NothingSet":      {want: "shop/db"},
		"TargetNamespace": {spec: helmv2.HelmReleaseSpec{TargetNamespace: "prod"}, want: "shop/prod-db"},
		"EmptyHistory": {
			spec:   helmv2.HelmReleaseSpec{ReleaseName: "new", StorageNamespace: "new"},
			status: helmv2.HelmReleaseStatus{StorageNamespace: "old"}, want: "old/new",
		},
		"History": {
			spec:   helmv2.HelmReleaseSpec{ReleaseName: "new"},
			status: helmv2.HelmReleaseStatus{History: helmv2.Snapshots{{Name: "old"}}}, want: "shop/old",
		},
		"LongestName": {spec: helmv2.HelmReleaseSpec{TargetNamespace: strings.Repeat("n", 50)}, want: "shop/" + strings.Repeat("n", 50) + "-db"},
		"Shortened":   {spec: helmv2.HelmReleaseSpec{TargetNamespace: strings.Repeat("n", 51)}, want: "shop/" + strings.Repeat("n", 40) + "-aabbd49adf2c"},
	} {
		hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: test.spec, Status: test.status}
		if got := storedRelease(hr).String(); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

// everyField has each field that the adapter reads.
const everyField = `
metadata:
  namespace: shop
  name: db
  annotations: {reconcile.fluxcd.io/requestedAt: now, event.toolkit.fluxcd.io/env: prod, other: x}
spec:
  releaseName: new
  storageNamespace: store
  targetNamespace: prod
  suspend: true
  kubeConfig: {}
  uninstall: {keepHistory: true, disableHooks: true, disableWait: false, timeout: 1m}
  timeout: 1h
status:
  storageNamespace: old-store
  history: [{name: old, version: 3, status: uninstalling, deleted: "2030-01-01T00:00:00Z"}]
  conditions:
    - {type: Reconciling, status: "True", reason: Progressing}
    - {type: Released, status: "False", reason: UninstallFailed}
    - {type: Remediated, status: "False", reason: UninstallFailed}
`

func readEveryField(t *testing.T) (content map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(everyField), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestDigest(t *testing.T) {
	got, err := digest(&unstructured.Unstructured{Object: readEveryField(t)})
	if err != nil {
		t.Fatal(err)
	}
	want := app.Digest{Apps: []object.AppKey{{Namespace: "shop", Name: "db"}}, Value: helmRelease{
		wanted: object.AppKey{Namespace: "store", Name: "new"}, stored: object.AppKey{Namespace: "old-store", Name: "old"}, target: "prod",
		revision: 3, status: record.StatusUninstalling, waitsUntil: time.Date(2030, 1, 1, 0, 1, 0, 0, time.UTC),
		remote: true, suspended: true, keepHistory: true, noHooks: true, working: true, retrying: true, abandoned: true,
		requestedAt: "now", eventAnnotations: map[string]string{"event.toolkit.fluxcd.io/env": "prod"},
	}}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(helmRelease{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestFieldsAgainstTheRealCRD(t *testing.T) {
	dir := os.Getenv("UPSTREAM_CRDS")
	if dir == "" {
		const why = "skipped: set UPSTREAM_CRDS to a folder with flux/helmreleases.yaml to check the fields against Flux's own CRD"
		fmt.Println(why) // t.Skip speaks only under -v
		t.Skip(why)
	}
	text, err := os.ReadFile(filepath.Join(dir, "flux", "helmreleases.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Served && v.Name == helmv2.GroupVersion.Version
	})
	if i < 0 || crd.Spec.Group != Kind.Group || crd.Spec.Names.Kind != Kind.Kind {
		t.Fatalf("%s does not serve %s in %s", crd.Name, Kind, helmv2.GroupVersion)
	}
	content := readEveryField(t)
	delete(content, "metadata")
	checkSchema(t, Kind.Kind, content, *crd.Spec.Versions[i].Schema.OpenAPIV3Schema)
}

func checkSchema(t *testing.T, path string, value any, schema apiextensionsv1.JSONSchemaProps) {
	t.Helper()
	var want string
	switch value := value.(type) {
	case map[string]any:
		want = "object"
		for name, field := range value {
			checkSchema(t, path+"."+name, field, schema.Properties[name])
		}
	case []any:
		if want = "array"; schema.Type == want {
			checkSchema(t, path+"[]", value[0], *schema.Items.Schema)
		}
	case bool:
		want = "boolean"
	case float64:
		want = "integer"
	case string:
		want = "string"
	}
	if schema.Type != want {
		t.Errorf("%s has the type %q in Flux's CRD, and Keeper reads it as %q", path, schema.Type, want)
	}
}
