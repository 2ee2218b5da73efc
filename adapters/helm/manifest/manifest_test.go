package manifest_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func sealHeader(cause string) string {
	return list + "metadata:\n  name: \"ConfigMap/a\"\n" + keeps + "    keeper.dev/seal: " + cause + "\nitems:\n"
}

// Records outlive the version of Keeper that edited them, so these forms must stay readable.
func TestStoredForms(t *testing.T) {
	both := list + "items:\n" + item(configMap("a")) + item(configMap("b")+keeps)
	mixed := list + "items:\n" + item(configMap("a")) + item(secret("b"))
	for name, tc := range map[string]struct {
		reason, chart string
		edits         []manifest.Edit
		want          string
	}{
		"Wrapped": {
			reason: "A seal indents the chart's text and touches no other document.",
			chart:  source + configMap("a") + "\n" + source + configMap("b"),
			edits:  []manifest.Edit{seal, {}},
			want:   source + sealHeader("early") + item(configMap("a")) + "\n" + source + configMap("b"),
		},
		"SealWins": {
			reason: "Asked for both, Keeper does what loses nothing.",
			chart:  source + configMap("a") + keeps,
			edits:  []manifest.Edit{{Seal: manifest.SealDenied, Unkeep: true}},
			want:   source + sealHeader("denied") + item(configMap("a")+keeps),
		},
		"Released": {
			reason: "Only the policy line changes.",
			chart:  source + configMap("a") + keeps + "data: {}\n",
			edits:  []manifest.Edit{release},
			want: source + configMap("a") + "  annotations:\n# keeper.dev/released: " +
				encoded("    helm.sh/resource-policy: keep") + "\ndata: {}\n",
		},
		"WrappedSecret": {
			reason: "Tools redact a document by its top-level kind.",
			chart:  source + secret("a") + password,
			edits:  []manifest.Edit{seal},
			want:   source + secret(`"a"`) + keeps + "    keeper.dev/seal: early\nitems:\n" + item(secret("a")+password),
		},
		"RebuiltWithASecret": {
			reason: "The chart's text is a Secret's data, since no tool redacts a comment.",
			chart:  source + mixed,
			edits:  []manifest.Edit{seal, {}},
			want: source + "# keeper.dev/original-in-secret\n# keeper.dev/part\n" + sealHeader("early") +
				`- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}` +
				"\n---\n# keeper.dev/part\n" + secret(`"b"`) + "data:\n  keeper.dev-original: \"" + encoded(mixed) + "\"\nitems:\n" +
				`- {"apiVersion":"v1","kind":"Secret","metadata":{"name":"b"}}` + "\n",
		},
		"Rebuilt": {
			reason: "Helm cannot flatten a List in a List, so each item gets its own.",
			chart:  source + both,
			edits:  []manifest.Edit{{Seal: manifest.SealUnserved}, release},
			want: source + "# keeper.dev/original: " + encoded(both) + "\n# keeper.dev/part\n" + sealHeader("unserved") +
				`- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}` +
				"\n---\n# keeper.dev/part released\n" + list + "metadata:\n  name: \"ConfigMap/b\"\nitems:\n" +
				`- {"apiVersion":"v1","kind":"ConfigMap","metadata":{"annotations":null,"name":"b"}}` + "\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, checkEdits(t, tc.chart, tc.edits)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestEntries(t *testing.T) {
	text := configMap("a") + "  namespace: shop\n  labels: {count: 1, ready: true, none: ~}\n" + keeps +
		"---\napiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {name: b}\n"
	want := []manifest.Entry{
		{
			APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "a", Spared: true,
			Labels:      map[string]string{"count": "1", "ready": "true", "none": ""},
			Annotations: map[string]string{object.PolicyKey: "keep"},
		},
		{APIVersion: "apps/v1", Kind: "Deployment", Name: "b", InList: true},
	}
	if diff := cmp.Diff(want, must(manifest.Parse(text)).Entries()); diff != "" {
		t.Errorf("a label that is not a string must not make a record unreadable (-want +got):\n%s", diff)
	}
}

// Whatever has happened to an edit, the entries say what Helm will do, and can be edited again.
func TestChangedEdits(t *testing.T) {
	render := func(chart string, edits ...manifest.Edit) string {
		return must(must(manifest.Parse(chart)).Render(edits))
	}
	wrapped := render(configMap("a"), seal)
	rebuilt := render(list+"items:\n"+item(configMap("a"))+item(configMap("b")), seal, manifest.Edit{})
	firstPart, _, _ := strings.Cut(rebuilt, "---\n")
	_, onePart, _ := strings.Cut(firstPart, "\n")
	for name, tc := range map[string]struct{ reason, text, want string }{
		"Remarshalled": {"A seal in another layout still spares its object.",
			string(must(yaml.JSONToYAML(must(yaml.YAMLToJSON([]byte(wrapped)))))), "a!"},
		"SealOverridden": {"A later key takes the policy away, so this is no seal.", wrapped + "metadata: {}\n", "a"},
		"ItemAdded":      {"Unwrapping would merge the two.", wrapped + item(configMap("b")), "a! b!"},
		"PartLost":       {"The original lists an object that Helm no longer knows.", firstPart, "a!"},
		"PartChanged":    {"Undoing would revert another tool's change.", strings.Replace(rebuilt, `"name":"b"`, `"name":"c"`, 1), "a! c"},
		"PartUnsealed":   {"The comment alone spares nothing.", strings.Replace(rebuilt, policy, "", 1), "a b"},
		"OriginalSplits": {"Undoing must not smuggle in a document.",
			"# keeper.dev/original: " + encoded(configMap("a")+"---\n"+configMap("x")) + "\n" + onePart, "a!"},
		"OriginalUnended": {"Undoing must not swallow the next separator.",
			"# keeper.dev/original: " + encoded(strings.TrimSpace(configMap("a"))) + "\n" + onePart + source + configMap("b"), "a! b"},
		"PolicyBack": {"An object with a policy is not released.",
			render(configMap("a")+keeps, release) + policy, "a!"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Log(tc.reason)
			checkObjectsAndEdits(t, tc.text, tc.want)
		})
	}
}

func TestParseErrors(t *testing.T) {
	const invalid = "document 2 of its manifest is not a valid Kubernetes object in YAML"
	second := func(text string) string { return configMap("a") + "---\n" + text }
	for name, tc := range map[string]struct{ reason, text, want string }{
		"Syntax": {"The message gives a place and no text.", second("k: [hunter2\n"), invalid},
		"Scalar": {"The parser would quote the value.", second("hunter2\n"), invalid},
		"Anchor": {"The parser would quote the name.", second("k: *hunter2\n"), invalid},
		"Key":    {"The parser would quote the key.", second("[hunter2]: v\n"), invalid},
		"Items":  {"Helm cannot build this either.", second(configMap("b") + "items: hunter2\n"), invalid},
		"UTF16":  {"It would slip past the limits.", second("\xff\xfek\x00:\x00 \x00"), invalid},
		"JSONStream": {"Helm builds both objects, and an edit would keep only one.", `{"kind":"A"} {"kind":"B"}`,
			"its manifest has several JSON objects with no separator between them"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := manifest.Parse(tc.text)
			if diff := cmp.Diff(tc.want, fmt.Sprint(err)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRenderErrors(t *testing.T) {
	for name, tc := range map[string]struct {
		reason string
		edits  []manifest.Edit
	}{
		"TooFew":      {"Edits for another manifest would land on the wrong objects.", []manifest.Edit{}},
		"TooMany":     {"So would these.", []manifest.Edit{seal, seal}},
		"SealNotWord": {"A cause is written into YAML as it is.", []manifest.Edit{{Seal: "x\nmetadata: {}"}}},
		"SealNotText": {"Helm cannot build a List whose annotation is a boolean.", []manifest.Edit{{Seal: "no"}}},
	} {
		t.Run(name, func(t *testing.T) {
			if text, err := must(manifest.Parse(configMap("a"))).Render(tc.edits); err == nil {
				t.Errorf("%s Got no error, and:\n%s", tc.reason, text)
			}
		})
	}
}
