package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestListAuditAndAdoptNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"list":                            noCluster,
		"audit -A":                        noCluster,
		"list -A -o name":                 "may have objects of the same name",
		"list shop":                       `unknown command "shop"`,
		"audit -o name":                   "must be one of text, json",
		"audit --suggest -o json":         "neither --output nor --fail-on",
		"audit --fail-on data":            "must be one of problem, exposed",
		"audit --fail-on Exposed":         noCluster,
		"adopt pvc/data":                  "--to release/NAME",
		"adopt --to release/b":            "name at least one object",
		"adopt pvc/data --to b":           `--to "b" is not release/NAME`,
		"adopt pvc/data --to release/a/b": "--to-namespace",
		"adopt pvc/data --to release/a_b": "cannot name a release",
		"adopt pvc/data --to Release/B":   noCluster,

		"adopt pvc/data --to release/" + strings.Repeat("b", 54): "up to 53",
		"adopt pvc/data --to release/b --to-namespace a_b":       "is not the name of a namespace",
	} {
		expectError(t, strings.Split(line, " "), want)
	}
}

func TestCompletionIsSilentWithoutACluster(t *testing.T) {
	if got := offline(t, "__complete", "keep", "release/"); got.code != 0 || got.stdout != ":4\n" {
		t.Errorf("exit %d, offered %q", got.code, got.stdout)
	}
}

func TestTheFlagsForManyClusters(t *testing.T) {
	const noContexts = "the kubeconfig has no contexts"
	for line, want := range map[string]string{
		"list --all-contexts":                           noContexts,
		"trash list --contexts a":                       noContexts,
		"preview pvc/a --context hub --contexts a":      noContexts,
		"list --contexts a --all-contexts":              "give either",
		"audit --context a --all-contexts":              "give either",
		"list --parallel 2":                             "go only with",
		"list --all-contexts --context-timeout 0":       "more than 0",
		"list --all-contexts --token secret":            "--token is about one cluster",
		"list --all-contexts -o name":                   "names carry no cluster",
		"audit --all-contexts --suggest":                "run it for each",
		"preview pvc/a --all-contexts -o mermaid":       "draws one cluster",
		"keep pvc/a --all-contexts":                     "keeper keep works on one cluster",
		"trash restore pvc/a --contexts=a":              "keeper trash restore works on one cluster",
		"preview pvc/a --all-contexts --fail-on potato": "must be one of",
	} {
		expectError(t, strings.Split(line, " "), want)
	}
}

func TestAContextWithNoServerIsNamed(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(kubeconfig, []byte("{apiVersion: v1, kind: Config, contexts: [{name: edge, context: {cluster: gone}}]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"list", "audit", "trash list", "preview pvc/data"} {
		got := offline(t, append(strings.Fields(command), "--all-contexts", "--kubeconfig", kubeconfig)...)
		if got.code != 1 || !strings.Contains(got.stdout, `no server for its cluster "gone"`) || !strings.Contains(got.stderr, "no answer from edge") {
			t.Errorf("keeper %s: %+v", command, got)
		}
	}
}
