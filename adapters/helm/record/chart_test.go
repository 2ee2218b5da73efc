package record_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/adapters/helm/record"
)

func files(name, text string) string {
	return fmt.Sprintf(`[{"name":"other"},{"name":%q,"data":%q}]`, name, base64.StdEncoding.EncodeToString([]byte(text)))
}

func TestBare(t *testing.T) {
	const (
		plain   = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: db\n"
		keeping = plain + "  annotations:\n    helm.sh/resource-policy: keep\n"
		asking  = `{"claim":{"annotations":{"helm.sh/resource-policy":"keep"}}}`
	)
	for name, tc := range map[string]struct {
		reason, manifest, rest string
		want                   bool
	}{
		"Unexplained": {"Nothing in the sources accounts for the keep.", keeping,
			`,"chart":{"templates":` + files("templates/app.yaml", plain) + `,"values":{"size":1}},"config":{"size":2}`, true},
		"NoSources": {"Null stands for nothing.", keeping, `,"chart":{"templates":null,"files":null,"values":null},"config":null`, true},
		"NoKeep":    {"There is nothing to explain.", plain, "", false},
		"Helm4":     {"Only Helm 4 writes the method.", keeping, `,"apply_method":"csa"`, false},
		"Comments":  {"The old post-renderer dropped them.", "# Source: db/templates/app.yaml\n" + keeping, "", false},
		"Template":  {"The chart may have asked.", keeping, `,"chart":{"templates":` + files("templates/app.yaml", keeping) + `}`, false},
		"RawYAML":   {"So may a file.", keeping, `,"chart":{"files":` + files("raw-yaml/app.yaml", keeping) + `}`, false},
		"Defaults":  {"So may the chart's values.", keeping, `,"chart":{"values":` + asking + `}`, false},
		"Values":    {"So may the user's.", keeping, `,"config":` + asking, false},
		"Corrupt":   {"A source that cannot be read may have asked.", keeping, `,"chart":{"files":[{"name":"a","data":"?"}]}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := must(record.Decode(pack(opening + `,"manifest":` + quote(tc.manifest) + tc.rest + `}`))).Bare(); got != tc.want {
				t.Errorf("%s Bare is %t", tc.reason, got)
			}
		})
	}
}

func TestCRDFiles(t *testing.T) {
	got := must(record.Decode(pack(opening + `,"chart":{"files":[{"name":"crds/a.yaml"},{"name":"docs/crds/b.yaml"},{"name":"crds.md"}]}}`))).CRDFiles
	if diff := cmp.Diff([]string{"crds/a.yaml"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
