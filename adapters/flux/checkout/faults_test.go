package checkout_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters/helm/manifest"
)

func TestFaultyFiles(t *testing.T) {
	scenes := map[string]scene{}
	outside := files{"a.yaml": cm("outside")}.write(t, t.TempDir())
	for wantErr, f := range map[string]files{
		"app/b.yaml, line 13: this is not valid YAML":       {"app/a.yaml": cm("a"), "app/b.yaml": cm("b") + "---\n" + document("v1", "Secret", "c", "data: a: "+secret)},
		"app/a.yaml, line 6: this is not valid YAML":        {"app/a.yaml": document("v1", "Secret", "a", "data: *"+secret)},
		"app/a.yaml, line 7: this is not valid YAML":        {"app/a.yaml": cm("a") + "\x00"},
		"app/a.yaml, line 7: this key is there twice":       {"app/a.yaml": cm("a") + "data: {a: " + secret + "}"},
		"app/a.yaml, line 8: this is no Kubernetes object":  {"app/a.yaml": cm("a") + "---\npassword: " + secret},
		"app/a.yaml, line 1: this is no Kubernetes object":  {"app/a.yaml": "kind: ConfigMap\nmetadata: {name: a, namespace: ns}"},
		"app/kustomization.yaml, line 2: this is not valid": {"app/kustomization.yaml": "resources: []\n" + secret + ": a: b"},
		"app/b/kustomization.yaml, line 2: a kustomization": {"app/b/kustomization.yaml": "resources: []\nresorces: [" + secret + "]"},
		"app/kustomization.yaml, line 2: this kind and":     {"app/kustomization.yaml": "resources: []\nkind: kustomization"},
		"names app/absent.yaml, which does not exist":       {"app/kustomization.yaml": "resources: [absent.yaml]"},
		"names app/link.yaml, which does not exist":         {"app/kustomization.yaml": "resources: [link.yaml]", "app/link.yaml": "-> " + filepath.Join(outside, "a.yaml")},
		"names a path outside the repository":               {"app/kustomization.yaml": "resources: [" + filepath.Join(outside, "a.yaml") + "]"},
		"a path outside the repository":                     {"app/kustomization.yaml": "resources: [../../" + filepath.Base(outside) + "/a.yaml]"},
		"two of its objects have the same kind and name":    {"app/a.yaml": configMap("a", "a: "+secret), "app/b.yaml": cm("a")},
		"which Flux does not run":                           {"app/kustomization.yaml": "helmCharts: [{name: a}]"},
		"it uses a plugin of kustomize": {
			"app/kustomization.yaml": "generators: [g.yaml]",
			"app/g.yaml":             "{apiVersion: example.com/v1, kind: G, metadata: {name: g, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}}",
		},
	} {
		scenes[wantErr] = scene{live: root(""), files: f, wantErr: wantErr}
	}
	playAll(t, scenes)
}

func TestNothingIsFetchedForKustomize(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	const plugin = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, Path: 'URL'}"
	for _, kustomization := range []string{
		"resources: ['URL']", "Bases: ['git::URL']", `resources: ["URL?a=\n"]`, "components: ['URL']", "crds: ['URL']", "configurations: ['URL']", "openapi: {path: 'URL'}",
		"patches: [{path: 'URL'}]", "patchesStrategicMerge: ['URL']", "patchesJson6902: [{path: 'URL', target: {name: a}}]", "replacements: [{path: 'URL'}]",
		"configMapGenerator: [{name: a, files: ['key=URL']}]", "secretGenerator: [{name: a, env: 'URL'}]",
		"generators: ['URL']", "transformers: [../plugin.yaml]", `validators: ["` + plugin + `"]`,
	} {
		t.Run(kustomization, func(t *testing.T) {
			withURL := strings.NewReplacer("URL", server.URL+"/org/repo").Replace
			scene{
				live: root(""), files: files{"app/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": withURL(kustomization), "plugin.yaml": withURL(plugin)},
				want: only("unknown: base/kustomization.yaml names a remote base or file, which Keeper does not fetch"),
			}.play(t)
		})
	}
}

func TestLimits(t *testing.T) {
	aliases := "a0: &a0 " + strings.Repeat("x", 1000) + "\n"
	doubling := files{"app/kustomization.yaml": "resources: [../l30]", "l0/kustomization.yaml": "resources: [a.yaml]", "l0/a.yaml": strings.Repeat("\n---", 5000)}
	for i := 1; i <= 30; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		doubling[fmt.Sprintf("l%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../l%d, ../l%[1]d/.]", i-1)
	}
	playAll(t, map[string]scene{
		"Aliases":         {live: root(""), files: files{"app/a.yaml": cm("a") + "---\n" + cm("b") + aliases}, wantErr: "app/a.yaml: document 2 " + manifest.ErrTooManyAliases.Error()},
		"AliasesInAPatch": {live: root(""), files: files{"app/kustomization.yaml": fmt.Sprintf("patches: [{patch: %q}]", aliases)}, wantErr: manifest.ErrTooManyAliases.Error()},
		"Documents":       {live: root(""), files: files{"app/a.yaml": strings.Repeat(cm("a")+"---\n", manifest.MaxObjects)}, wantErr: "more than 20000 documents"},
		"Doubling":        {live: root(""), files: doubling, wantErr: "more than 20000 documents"},
		"LargeFile":       {live: root(""), files: files{"app/a.yaml": strings.Repeat("#", 33<<20)}, wantErr: "app/a.yaml is larger than 32 MiB"},
		"Replacements": {
			live: root("postBuild: {substitute: {A: " + strings.Repeat("x", 1<<10) + "}}"), files: files{"app/a.yaml": configMap("a", "a: '${A//x/${A//x/${A//x/${A}}}}'")},
			wantErr: "its variables add more than 16 MiB",
		},
		"Variables": {
			live: root("postBuild: {substitute: {A: " + strings.Repeat("x", 1<<16) + "}}"), files: files{"app/a.yaml": configMap("a", "a: '"+strings.Repeat("${A}", 1000)+"'")},
			wantErr: "its variables add more than 16 MiB",
		},
	})
}

func TestADirectoryThatIsNotTheRoot(t *testing.T) {
	repository := files{".git/HEAD": "", "app/a.yaml": cm("a"), "docs/README": ""}.write(t, t.TempDir())
	for name, test := range map[string]struct {
		live         []string
		dir, wantErr string
	}{
		"Below":             {root(""), filepath.Join(repository, "app"), "use --path " + repository},
		"BelowWithNoPath":   {[]string{ks("root", "./", "")}, filepath.Join(repository, "docs"), "use --path " + repository},
		"Above":             {root(""), filepath.Dir(repository), "it has none of the paths that Kustomizations use, such as app"},
		"AnotherRepository": {[]string{ks("root", "a", ""), ks("other", "b", "")}, repository, "is not the root of a checkout of GitRepository ns/repo"},
		"Absent":            {root(""), filepath.Join(repository, "absent"), "open the checkout"},
	} {
		if _, err := newCluster(t, test.live...).build(t.Context(), test.dir); err == nil || !strings.Contains(err.Error(), test.wantErr) {
			t.Errorf("%s: got %v, want %q", name, err, test.wantErr)
		}
	}
}
