package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/cli"
)

func TestPostRender(t *testing.T) {
	const manifest = "---\nkind: Secret\nmetadata:\n  name: auth\n" +
		"---\nkind: PersistentVolumeClaim\nmetadata:\n  name: data\n" +
		"---\nkind: ConfigMap\nmetadata:\n  name: marked\n  labels: {kustomize.toolkit.fluxcd.io/prune: disabled}\n"
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(policy, []byte("apiVersion: keeper.dev/v1alpha1\nkind: KeepPolicy\n"+
		"metadata: {name: p, namespace: shop}\nspec: {releases: [db], keep: [{kind: pvc}]}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		args []string
		more string
		// kept names the objects that get the keep. With none, the command must fail.
		kept, stderr string
	}{
		"Default":       {kept: "auth data marked"},
		"All":           {args: []string{"--kind=ALL"}, kept: "auth data marked"},
		"Commas":        {args: []string{"--kind", "PVC, Secrets,"}, kept: "auth data marked"},
		"Repeated":      {args: []string{"--kind=pvc", "--kind=sts"}, kept: "auth data marked"},
		"MarkersOnly":   {args: []string{"--markers-only"}, kept: "marked"},
		"Policy":        {args: []string{"--policy", policy, "--release=db", "-n", "shop"}, kept: "auth data marked"},
		"PolicyAndKind": {args: []string{"--policy", policy, "--release=db", "-n", "lab", "--kind=secret"}, kept: "auth marked"},
		"Typo":          {args: []string{"--kind=secert"}, stderr: "did you mean Secret?"},
		"TypoBesideAll": {args: []string{"--kind=all,pcv"}, stderr: `kind "pcv" is not built in`},
		"EmptyKind":     {args: []string{"--kind="}, stderr: "--kind is empty"},
		"KindAndName":   {args: []string{"--kind=pvc/data"}, stderr: "is not a kind"},
		"Argument":      {args: []string{"--kind", "pvc", "secret"}, stderr: "joined by commas"},
		"Contradiction": {args: []string{"--markers-only", "--kind=pvc"}, stderr: "cannot be combined"},
		"NoPolicyFile":  {args: []string{"--policy", policy + ".gone"}, stderr: "no such file"},
		"Malformed":     {more: "---\na: [\n", stderr: "Error: document 4, line 15: malformed YAML"},
	} {
		t.Run(name, func(t *testing.T) {
			streams, in, out, stderr := genericiooptions.NewTestIOStreams()
			in.WriteString(manifest + c.more)
			code := cli.Main(t.Context(), adapters.All(), append([]string{"keeper", "post-render"}, c.args...), streams)

			want, wantCode := "", 1
			if c.kept != "" {
				want, wantCode = manifest, 0
			}
			for name := range strings.FieldsSeq(c.kept) {
				want = strings.Replace(want, "  name: "+name, "  annotations:\n    helm.sh/resource-policy: keep\n  name: "+name, 1)
			}
			if code != wantCode || out.String() != want {
				t.Errorf("exit %d with:\n%s\nwant %d with:\n%s", code, out, wantCode, want)
			}
			if !strings.Contains(stderr.String(), c.stderr) || c.stderr == "" && stderr.Len() > 0 {
				t.Errorf("want %q on stderr, got %q", c.stderr, stderr)
			}
		})
	}
}
