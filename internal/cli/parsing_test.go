package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/argocd"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cli"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/version"
)

// noCluster is how a command ends offline once its arguments have been accepted.
const noCluster = "no cluster is configured"

type ended struct {
	code           int
	stdout, stderr string
}

// offline runs a command line with an empty kubeconfig.
func offline(t *testing.T, args ...string) ended {
	t.Helper()
	home := t.TempDir()
	kubeconfig := filepath.Join(home, "config")
	if err := os.WriteFile(kubeconfig, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("KUBERNETES_SERVICE_HOST", "") // in a pod, the pod's cluster would stand in
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	code := cli.Main(t.Context(), adapters.All(), append([]string{"keeper"}, args...), streams)
	return ended{code, stdout.String(), stderr.String()}
}

func expectError(t *testing.T, args []string, phrase string) {
	t.Helper()
	got := offline(t, args...)
	if got.code != 1 || got.stdout != "" || !strings.HasPrefix(got.stderr, "Error: ") || !strings.Contains(got.stderr, phrase) {
		t.Errorf("keeper %q: %+v; want exit 1 and only an error with %q", args, got, phrase)
	}
	if strings.Contains(got.stderr, "\x1b") {
		t.Errorf("keeper %q passed an escape to the terminal: %q", args, got.stderr)
	}
}

func TestObjectArguments(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"One":            {[]string{"pvc/data"}, noCluster},
		"Several":        {[]string{"pvc/data", "secret/auth"}, noCluster},
		"KindThenNames":  {[]string{"pvc", "a", "b"}, noCluster},
		"Spaces":         {[]string{" pvc / data\r"}, noCluster},
		"FlagsBetween":   {[]string{"pvc", "-n", "shop", "data", "--dry-run", "-o", "JSON"}, noCluster},
		"None":           {nil, "KIND/NAME"},
		"OnlyAName":      {[]string{"data"}, `"data" is not KIND/NAME`},
		"Empty":          {[]string{""}, "is not KIND/NAME"},
		"NoName":         {[]string{"pvc/ "}, "is not KIND/NAME"},
		"NoKind":         {[]string{"/data"}, "is not KIND/NAME"},
		"WithNamespace":  {[]string{"shop/pvc/data"}, "give the namespace with -n"},
		"NameAfterPair":  {[]string{"pvc/a", "b"}, `"b" is not KIND/NAME`},
		"PairAfterKind":  {[]string{"pvc", "secret/auth"}, "must be a plain name"},
		"EscapeInAName":  {[]string{"\x1b[2J"}, "is not KIND/NAME"},
		"UnitlessLength": {[]string{"pvc/data", "--timeout", "30"}, "not a duration such as"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, command := range []string{"keep", "unkeep"} {
				expectError(t, append([]string{command}, c.args...), c.want)
			}
		})
	}
}

func TestBadCommandLinesNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"kep pvc/data":                           "Did you mean this?\n\tkeep",
		"keep pvc/data --raeson x":               "unknown flag: --raeson; see keeper keep --help",
		"keep pvc/data --\x1b[2J":                "unknown flag",
		"keep pvc/data --reason":                 "needs an argument",
		"keep pvc/data --context absent":         `context "absent" does not exist`,
		"keep pvc/data --kubeconfig absent":      "absent: no such file",
		"version -o xml":                         "must be one of text, json",
		"version extra":                          `unknown command "extra"`,
		"install shop":                           `unknown command "shop"`,
		"install":                                noCluster,
		"install --mode warn":                    "must be one of enforce, audit",
		"install --sealing never":                "must be one of early, late",
		"install --dialects helm,argo":           `"argo" is not one of keeper, helm, flux, flux-operator, argocd`,
		"install --include-namespaces team-[ab]": "the wildcards * and ?",
		"install --exclude-namespaces a']||['":   "is not the name of a namespace",
		"run --mode warn":                        "must be one of enforce, audit",
		"run --concurrent 0":                     "at least 1",
		"run --metrics-addr 0 --health-addr 0":   noCluster,
	} {
		expectError(t, strings.Split(line, " "), want)
	}
}

// exportedSettings returns the settings of the guard in what install --export prints.
func exportedSettings(t *testing.T, flags []string) (settings object.Settings) {
	t.Helper()
	got := offline(t, append([]string{"install", "--export"}, flags...)...)
	for document := range strings.SplitSeq(got.stdout, "---\n") {
		var obj metav1.PartialObjectMetadata
		if yaml.Unmarshal([]byte(document), &obj) == nil && json.Unmarshal([]byte(obj.Annotations[guard.SettingsKey]), &settings) == nil {
			return settings
		}
	}
	t.Fatalf("no settings were exported: exit %d, %s", got.code, got.stderr)
	return settings
}

func TestSettingsFlagsAsPeopleTypeThem(t *testing.T) {
	both := []string{"shop", "bank"}
	for name, c := range map[string]struct {
		flags []string
		want  object.Settings
	}{
		"None":      {nil, object.Settings{}},
		"Mode":      {[]string{"--mode", " Audit\r"}, object.Settings{Audit: true}},
		"LastWins":  {[]string{"--mode", "audit", "--mode=enforce"}, object.Settings{}},
		"Sealing":   {[]string{"--sealing", "LATE"}, object.Settings{Sealing: "late"}},
		"Commas":    {[]string{"--include-namespaces", "shop, Bank,"}, object.Settings{Include: both}},
		"Lines":     {[]string{"--include-namespaces", "shop\r\nbank\r\n"}, object.Settings{Include: both}},
		"Repeated":  {[]string{"--exclude-namespaces", "shop", "--exclude-namespaces", "bank,shop"}, object.Settings{Exclude: both}},
		"Wildcards": {[]string{"--exclude-namespaces", "PR-*,ci-??"}, object.Settings{Exclude: []string{"pr-*", "ci-??"}}},
		"EmptyList": {[]string{"--include-namespaces=", "--dialects", " "}, object.Settings{}},
		"Dialects":  {[]string{"--dialects", "Helm ArgoCD"}, object.Settings{Dialects: []object.Dialect{helm.Dialect, argocd.Dialect}}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, exportedSettings(t, c.flags)); diff != "" {
				t.Errorf("install --export %q (-want +got):\n%s", c.flags, diff)
			}
		})
	}
}

func TestVersionInBothFormats(t *testing.T) {
	if got, want := offline(t, "version"), (ended{stdout: "keeper " + version.Get() + "\n"}); got != want {
		t.Errorf("version: %+v, want %+v", got, want)
	}
	var result struct{ Version string }
	if err := json.Unmarshal([]byte(offline(t, "version", "-oJSON").stdout), &result); err != nil || result.Version != version.Get() {
		t.Errorf("version -oJSON: %+v, %v", result, err)
	}
}

func TestHelpIsNoErrorAndNeedsNoCluster(t *testing.T) {
	for _, command := range []string{"keep", "unkeep", "install", "run", "version"} {
		if got := offline(t, command, "--help"); got.code != 0 || got.stderr != "" || !strings.Contains(got.stdout, "Examples:") {
			t.Errorf("%s --help: %+v", command, got)
		}
	}
}

func TestEveryDurationTakesDaysAndWeeks(t *testing.T) {
	for _, command := range []string{
		"wait pvc/data --timeout", "keep pvc/data --timeout", "keep pvc/data --for", "discard pvc/data --timeout", "uninstall --timeout",
		"trash restore pvc/data --timeout", "trash purge pv/a --timeout", "run --unready-after", "run --lapse-after",
	} {
		expectError(t, append(strings.Fields(command), "1w2D"), noCluster)
		expectError(t, append(strings.Fields(command), "-1s"), "is not a duration")
	}
}
