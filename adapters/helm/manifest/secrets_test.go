package manifest_test

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm/manifest"
)

// password is the data of a Secret, and passwordValue what must not show of it.
const (
	passwordValue = "aHVudGVyMg=="
	password      = "data: {password: " + passwordValue + "}\n"
)

func exposed(e manifest.Entry) bool { return e.Exposed }

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*`)

// leaks reports whether the password shows, plain or in base64, after the redaction of Terraform's Helm
// provider and helm-diff: they read a document of the kind Secret into that type, and mask its data.
func leaks(t *testing.T, text string) bool {
	t.Helper()
	var shown strings.Builder
	for _, doc := range releaseutil.SplitManifests(text) {
		var head struct{ Kind string }
		if err := yaml.Unmarshal([]byte(doc), &head); err != nil {
			t.Fatal(err)
		}
		if head.Kind != "Secret" {
			shown.WriteString(doc + "\n")
			continue
		}
		var typed corev1.Secret
		if err := yaml.Unmarshal([]byte(doc), &typed); err != nil {
			t.Fatalf("the provider fails on a document: %v\n%s", err, doc)
		}
		typed.Data = nil
		shown.Write(must(yaml.Marshal(typed)))
		shown.WriteString(strings.Join(regexp.MustCompile(`(?m)^#.*\n`).FindAllString(doc, -1), ""))
	}
	for _, run := range base64Run.FindAllString(shown.String(), -1) {
		decoded, _ := base64.StdEncoding.DecodeString(run) // most runs are only words
		shown.Write(decoded)
	}
	return strings.Contains(shown.String(), passwordValue)
}

func TestNoEditExposesASecret(t *testing.T) {
	for _, name := range []string{"Secret", "ListWithSecrets", "SecretList"} {
		chart := must(manifest.Parse(shapes[name].text))
		for _, edits := range combinations(len(chart.Entries())) {
			// The chart's own List is left as it is until one of its items is edited.
			if name != "Secret" && edits[0] == (manifest.Edit{}) {
				continue
			}
			if text := must(chart.Render(edits)); leaks(t, text) {
				t.Errorf("%s with %v shows the password:\n%s", name, edits, text)
			}
		}
	}
}

// The first release wrote these forms.
func TestAnEditThatExposesASecretIsWrittenAnew(t *testing.T) {
	single := secret("a") + password
	both := list + "items:\n" + item(configMap("a")) + item(secret("b")+password)
	for name, tc := range map[string]struct {
		chart, stored string
		edits         []manifest.Edit
	}{
		"Wrapped": {single, strings.Replace(sealHeader("early"), "ConfigMap", "Secret", 1) + item(single), []manifest.Edit{seal}},
		"Rebuilt": {both, "# keeper.dev/original: " + encoded(both) + "\n# keeper.dev/part\n" + sealHeader("early") +
			`- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}` +
			"\n---\n# keeper.dev/part\n" + list + "metadata:\n  name: \"Secret/b\"\nitems:\n" +
			`- {"apiVersion":"v1","data":{"password":"` + passwordValue + `"},"kind":"Secret","metadata":{"name":"b"}}` + "\n", []manifest.Edit{seal, {}}},
	} {
		t.Run(name, func(t *testing.T) {
			old := must(manifest.Parse(source + tc.stored))
			if !leaks(t, tc.stored) || !slices.ContainsFunc(old.Entries(), exposed) {
				t.Error("the Secret does not count as exposed")
			}
			if diff := cmp.Diff(tc.edits, editsOf(old.Entries())); diff != "" {
				t.Errorf("edits (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(source+tc.chart, must(old.Render(nil))); diff != "" {
				t.Errorf("undoing the edit (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(checkEdits(t, source+tc.chart, tc.edits), must(old.Render(tc.edits))); diff != "" {
				t.Errorf("the same edits again (-want +got):\n%s", diff)
			}
		})
	}
}
