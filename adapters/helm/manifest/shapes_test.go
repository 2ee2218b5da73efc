package manifest_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/adapters/helm/manifest"
)

const (
	source = "---\n# Source: shop/templates/all.yaml\n"
	policy = "    helm.sh/resource-policy: keep\n"
	keeps  = "  annotations:\n" + policy
	list   = "apiVersion: v1\nkind: List\n"
)

var (
	seal    = manifest.Edit{Seal: manifest.SealEarly}
	release = manifest.Edit{Unkeep: true}
)

// configMap ends inside the metadata, so that a case can go on from there.
func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func item(text string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

// shapes are manifests that Helm accepts. In want, "!" follows the name of a spared object.
var shapes = map[string]struct{ reason, text, want string }{
	"Empty": {"A chart may render nothing.", "", ""},
	"Plain": {"Most documents look like this.",
		source + configMap("a") + "\n" + source + configMap("b"), "a b"},
	"EmptyDocuments": {"A template that is switched off leaves only its comments.",
		"\n---\n---\n" + source + "\n---\nnull\n" + source + configMap("a") + "---\n# end\n---", "a"},
	"Comments": {"Comments stand anywhere, the separator's line included.",
		"# top\n--- # here\n\n  # indented\n" + configMap("a # there") + "# below\ndata: {}\n# last\n", "a"},
	"CRLF": {"A chart written on Windows keeps its line ends.",
		strings.ReplaceAll(source+configMap("a")+keeps+"\ndata:\n  k: |\n    x\n\n    y\n"+source+configMap("b"), "\n", "\r\n"), "a! b"},
	"BOM": {"A byte order mark is one only at the start of a document, so it cannot be indented.",
		"\ufeff" + configMap("a") + "---\n\ufeff" + configMap("b") + keeps, "a b!"},
	"BlockScalars": {"Dashes, blank lines and trailing spaces in a scalar are data.",
		source + configMap("a") + "data:\n  k: |+\n    ---\n\n      \n    \tx\n    ...\n\n\n  f: >2\n     x\n\n    y\n\n" + source + configMap("b"), "a b"},
	"UnindentedQuote": {"A quoted scalar may go on at the left margin.",
		source + configMap("a") + "data:\n  k: \"x\ny\n\nz\"\n", "a"},
	"NoTrailingNewline": {"Helm ends the last line itself, which adds a newline to this scalar.",
		source + list + "items:\n" + item(configMap("a")) + "  data:\n    k: |\n      x", "a"},
	"DocumentEnd": {"Helm ignores what follows the end marker.",
		source + configMap("a") + "...\n# over\n", "a"},
	"OtherLineBreaks": {"YAML 1.1 also ends a line at these, and indenting would miss them.",
		source + "apiVersion: v1\rkind: ConfigMap\u0085metadata: {name: a}\u2028data: {k: \"\\L\\N\\x7f\\0\\uFFFE\"}\n", "a"},
	"Indented": {"A whole document may be indented.",
		source + "  apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: a}\n", "a"},
	"JSON": {"JSON is YAML, and a post-renderer may even start with it.",
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}` + "\n---\n{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\n" +
			`"metadata": {"name": "b", "annotations": {"helm.sh/resource-policy": "keep"}}}`, "a b!"},
	"Remarshalled": {"Flux and Fleet store Kustomize's output: no comments, no first separator, sorted keys, folded lines.",
		"apiVersion: v1\ndata:\n  k: one\n    two\nkind: ConfigMap\nmetadata:\n" + keeps +
			"    objectset.rio.cattle.io/id: default-shop\n  labels:\n    helm.toolkit.fluxcd.io/name: shop\n  name: a\n" +
			"---\napiVersion: v1\nkind: Service\nmetadata:\n  name: b\nspec:\n  ports:\n  - port: 80\n", "a! b"},

	"PolicyFirst": {"Other annotations stay.", source + configMap("a") + keeps + "    team: shop\n", "a!"},
	"PolicyLast": {"The line before it may be part of a scalar.",
		source + configMap("a") + "  annotations:\n    note: |+\n      x\n\n" + policy + "\ndata: {}\n", "a!"},
	"PolicyQuoted": {"Many charts quote the key.",
		source + configMap("a") + "  annotations:\n    \"helm.sh/resource-policy\" : ' Keep ' # why\n", "a!"},
	"PolicyFlow": {"The policy need not have a line of its own.",
		source + configMap("a") + "  annotations: {team: shop, helm.sh/resource-policy: keep}\n", "a!"},
	"PolicyOnTwoLines": {"The value may follow on the next line.",
		source + configMap("a") + "  annotations:\n    helm.sh/resource-policy:\n      keep\n", "a!"},
	"PolicyOtherValues": {"An uninstall skips any value.",
		source + configMap("a") + "  annotations:\n    helm.sh/resource-policy: delete\n" +
			source + configMap("b") + "  annotations:\n    helm.sh/resource-policy:\n", "a! b!"},
	"PolicyAnchored": {"Releasing must not change the other user of the anchor.",
		source + configMap("a") + "  annotations: &all\n" + policy + "data: *all\n", "a!"},
	"PolicyMerged": {"The policy may come from elsewhere.",
		source + "data: &all\n" + policy + configMap("a") + "  annotations:\n    <<: *all\n", "a!"},
	"PolicyElsewhere": {"Only the object's own annotations count.",
		source + "data:\n" + policy + configMap("a") + source + "data:\n" + policy + configMap("b") + keeps, "a b!"},
	"PolicyTwice": {"Taking out one line leaves the other.", source + configMap("a") + keeps + policy, "a!"},
	"AnnotationsTwice": {"The last of two keys wins whole, so Helm deletes this object.",
		source + configMap("a") + keeps + "  annotations:\n    team: shop\n", "a"},
	"MetadataTwice": {"The same goes for the name.", source + configMap("x") + keeps + "metadata:\n  name: a\n", "a"},
	"OtherCase": {"An uninstall ignores the case of field names.",
		source + configMap("a") + "  Annotations:\n" + policy, "a!"},
	"Hook": {"An uninstall passes over a hook that a post-renderer has left in the manifest.",
		source + configMap("a") + "  annotations:\n    helm.sh/hook: test\n", "a!"},

	"List": {"A keep inside a List does not spare the item.",
		source + list + "items:\n" + item(configMap("a")+keeps) + item(configMap("b")) + source + configMap("c"), "a b c"},
	"KeptList": {"A keep on the List spares each item, also after a neighbour is released.",
		source + list + "metadata:\n  name: all\n" + keeps + "items:\n" + item(configMap("a")) + item(configMap("b")), "a! b!"},
	"TypedList": {"Items take their type from the list.",
		source + "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n- {kind: '', metadata: {name: b}}\n", "a b"},
	"EmptyLists": {"A range over nothing leaves null items, and even a name does not make that an object.",
		source + list + "items: []\n" + source + list + "metadata: {name: x}\nitems:\n" + source + configMap("a"), "a"},
	"ListWithAliases": {"An item cannot be cut out as text when it refers to another.",
		source + list + "items:\n" + item(configMap("a")+"data: &d {k: v}\n") + item(configMap("b")+"data: *d\n"), "a b"},
	"ListWithOddValues": {"Each value survives being written anew.",
		source + list + "items:\n" + item(configMap("a")+"  labels: {count: 1, ready: true}\n"+
			"items: {k: v}\nspec: {\"<<\": x, 1: [1.0, 1e30, 0x1F, 9007199254740993, 'no', ~, 2026-01-02, \"\\N\\L\\U0001F600\"]}\n"), "a"},
	"Secret": {"A Secret's List has the kind Secret.",
		source + secret("a") + "  namespace: shop\n" + password + source + secret("b") + "  annotations: {helm.sh/resource-policy: keep}\n" + password, "a b!"},
	"ListWithSecrets": {"The first Secret holds the chart's text, also with such a List after it.",
		source + list + "items:\n" + item(configMap("a")) + item(secret("b")+password) + source + list + "items:\n" + item(secret("c")) + item(secret("d")), "a b c d"},
	"SecretList": {"The kind may come from the list.", source + "apiVersion: v1\nkind: SecretList\nitems:\n" + item("metadata: {name: a}\n"+password), "a"},
	"ChartImitatesKeeper": {"Comments that look like Keeper's are only comments.",
		source + "# keeper.dev/original: !\n" + configMap("a") + "# keeper.dev/released: !\n" + keeps +
			source + list + "items:\n" + item(configMap("b")) + "---\n# keeper.dev/part\n" + list + "metadata:\n  name: x\nitems:\n" + item(configMap("c")), "a! b c"},
}

func summary(entries []manifest.Entry) string {
	var names []string
	for _, e := range entries {
		if e.Spared {
			e.Name += "!"
		}
		names = append(names, e.Name)
	}
	return strings.Join(names, " ")
}

// combinations lists each way to leave, seal or release n objects.
func combinations(n int) [][]manifest.Edit {
	if n == 0 {
		return [][]manifest.Edit{{}}
	}
	var all [][]manifest.Edit
	for _, rest := range combinations(n - 1) {
		for _, edit := range []manifest.Edit{{}, seal, release} {
			all = append(all, append([]manifest.Edit{edit}, rest...))
		}
	}
	return all
}

func TestShapes(t *testing.T) {
	for name, tc := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Log(tc.reason)
			checkObjectsAndEdits(t, tc.text, tc.want)
		})
	}
}

// checkObjectsAndEdits holds a manifest's objects to their summary, and tries each combination of edits on them.
func checkObjectsAndEdits(t *testing.T, text, want string) {
	t.Helper()
	entries := must(manifest.Parse(text)).Entries()
	if diff := cmp.Diff(want, summary(entries)); diff != "" {
		t.Fatalf("objects (-want +got):\n%s", diff)
	}
	for _, edits := range combinations(len(entries)) {
		checkEdits(t, text, edits)
	}
}
