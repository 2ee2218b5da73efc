package checkout_test

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

// chartIn is the chart db. It renders a hook, and a ConfigMap for its version and for each of the values under "make" that is true.
func chartIn(folder, version string, more files) files {
	all := files{
		folder + "/Chart.yaml":  "{apiVersion: v2, name: db, version: " + version + "}",
		folder + "/values.yaml": "make: {data: true}",
		folder + "/templates/all.yaml": `{{ if .Values.fail }}{{ fail .Values.fail }}{{ end }}
{{- range $name, $on := merge (dict (print "v" .Chart.Version) true) .Values.make }}{{ if $on }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ tpl $name $ }}"}}
{{- end }}{{ end }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}}`,
	}
	maps.Copy(all, more)
	return all
}

// hr is the HelmRelease db, which has version 1.0.0 installed.
func hr(chart, spec string) string {
	return document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", fmt.Sprintf("spec: {%s, %s}\nstatus: {history: [{chartName: db, chartVersion: 1.0.0}]}", chart, spec))
}

func inGit(more string) string {
	return "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: repo}, " + more + "}}"
}

func inRepository(version string) string {
	return "chart: {spec: {chart: db, version: '" + version + "', sourceRef: {kind: HelmRepository, name: charts}}}"
}

func rendered(summary string) map[string]string {
	return map[string]string{"root": "db", "db": summary}
}

func eachHelm(t *testing.T, test func(t *testing.T)) {
	if testing.Short() {
		t.Skip("it needs the helm programs")
	}
	for _, tool := range []toolbox.Tool{toolbox.Helm3, toolbox.Helm4} {
		t.Run(string(tool), func(t *testing.T) {
			program, err := toolbox.Path(t.Context(), tool)
			check(t, err)
			t.Setenv("PATH", filepath.Dir(program))
			for _, name := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "DOCKER_CONFIG"} {
				t.Setenv(name, t.TempDir())
			}
			test(t)
		})
	}
}

func TestWhatIsUnchangedNeedsNoHelm(t *testing.T) {
	t.Setenv("PATH", "")
	const fromSecret = "valuesFrom: [{kind: Secret, name: forbidden}]"
	repository := sourceOfKind("HelmRepository", "charts", "url: 'https://charts.invalid'")
	playAll(t, map[string]scene{
		"SameSpec": {
			live: root("", repository, hr(inRepository("*"), "values: {a: 1}, "+fromSecret)), want: only("db"),
			files: files{"app/db.yaml": hr(inRepository(""), "interval: 1h, values: {a: 1}, "+fromSecret)},
		},
		"SameVersionInGit": {live: root("", hr(inGit(""), "")), files: chartIn("chart", "1.0.0", files{"app/db.yaml": hr(inGit(""), "")}), want: only("db")},
		"EncryptedValues": {
			live: root("decryption: {provider: sops}", repository, hr(inRepository("1"), fromSecret)), want: only("db forbidden"),
			files: files{"app/db.yaml": hr(inRepository("1"), fromSecret), "app/values.yaml": encrypted("forbidden", "values.yaml")},
		},
		"Changed": {
			live: root("", repository, hr(inRepository("1"), "")), files: files{"app/db.yaml": hr(inRepository("2"), "")},
			want: rendered("unknown: there is no helm on PATH to render its chart with"),
		},
		"UnreadableValues": {
			live: root("", repository, hr(inRepository("1"), fromSecret)), files: files{"app/db.yaml": hr(inRepository("2"), fromSecret)},
			want: rendered("unknown: it takes values from an object that is out of reach: Secret ns/forbidden cannot be read: access is forbidden"),
		},
	})
}

func TestChartsInTheCheckout(t *testing.T) {
	next := func(chart, spec string, more ...string) files {
		return chartIn("chart", "1.0.0", files{"app/db.yaml": strings.Join(append(more, hr(chart, spec)), "---\n")})
	}
	const fromConfigMap = "valuesFrom: [{kind: ConfigMap, name: values}, {kind: ConfigMap, name: values, valuesKey: one, targetPath: make.set}], values: {make: {inline: true}}"
	live := root("", hr(inGit(""), ""))
	eachHelm(t, func(t *testing.T) {
		playAll(t, map[string]scene{
			"Version":      {live: live, files: chartIn("chart", "1.1.0", files{"app/db.yaml": hr(inGit(""), "")}), want: rendered("data v1.1.0")},
			"EachRevision": {live: root("", hr(inGit("reconcileStrategy: Revision"), "")), files: next(inGit("reconcileStrategy: Revision"), ""), want: rendered("data v1.0.0")},
			"ChartBeforeValues": {
				reason: "Flux may upgrade to the new chart with the old values first.",
				live:   live, want: rendered("data v1.1.0 racing:data"),
				files: chartIn("chart", "1.1.0", files{"app/db.yaml": hr(inGit(""), "values: {make: {data: true}}"), "chart/values.yaml": "make: {}"}),
			},
			"NewAndAsksTheCluster": {
				live: root(""), want: rendered("there/there-db there/true there/v1.0.0 there/v1.31.7"),
				files: next(inGit(""), `targetNamespace: there, values: {make: {data: false, '{{ .Release.Name }}': true, '{{ .Capabilities.KubeVersion }}': true, '{{ .Capabilities.APIVersions.Has "example.com/v1/Disk" }}': true}}`),
			},
			"ValuesFrom": {
				live:  root("", hr(inGit(""), fromConfigMap), configMap("values", "values.yaml: '', one: 'true'")),
				files: next(inGit(""), fromConfigMap, configMap("values", "values.yaml: 'make: {data: false, inline: false}', one: 'true'")),
				want:  map[string]string{"root": "db values", "db": "inline set v1.0.0"},
			},
			"PostRenderer": {
				live: live, want: rendered("v1.0.0"),
				files: next(inGit(""), "postRenderers: [{kustomize: {patches: [{target: {name: data}, patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, $patch: delete}'}]}}]"),
			},
			"ValuesFilesAndDependency": {
				live: live, want: rendered("file sub v1.0.0"),
				files: chartIn("chart", "1.0.0", files{
					"app/db.yaml": hr(inGit("valuesFiles: [prod.yaml]"), ""), "prod.yaml": "make: {file: true}",
					"chart/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, repository: 'file://../sub'}]}",
					"sub/Chart.yaml":   "{apiVersion: v2, name: sub, version: 1.0.0}", "sub/templates/a.yaml": "{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: sub}}]}",
					"chart/templates/link.yaml": "-> ../../outside.yaml", "outside.yaml": cm("outside"),
				}),
			},
			"RenderError": {
				live: live, files: next(inGit(""), "values: {fail: "+secret+"}"), want: rendered("unknown: helm cannot render its chart with its values; helm template shows why"),
			},
			"NameLikeAFlag": {
				live: live, files: next(inGit(""), "releaseName: --help"), want: rendered("unknown: helm cannot render its chart with its values; helm template shows why"),
			},
		})
	})
}

func TestChartsFromRepositories(t *testing.T) {
	eachHelm(t, func(t *testing.T) {
		served := t.TempDir()
		web, oci := httptest.NewServer(http.FileServer(http.Dir(served))), httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
		defer web.Close()
		defer oci.Close()
		ociURL := strings.Replace(oci.URL, "http", "oci", 1) + "/charts"
		helm := func(args ...string) {
			if output, err := exec.CommandContext(t.Context(), "helm", args...).CombinedOutput(); err != nil {
				t.Fatalf("helm %v: %v\n%s", args, err, output)
			}
		}
		for _, version := range []string{"1.0.0", "1.1.0"} {
			helm("package", chartIn(".", version, files{"prod.yaml": "make: {file: true}"}).write(t, t.TempDir()), "--destination", served)
		}
		helm("push", filepath.Join(served, "db-1.1.0.tgz"), ociURL, "--plain-http")
		helm("repo", "index", served)

		repository := sourceOfKind("HelmRepository", "charts", "url: '"+web.URL+"'")
		tagged := func(tag string) string {
			return sourceOfKind("OCIRepository", "chart", "insecure: true, url: '"+ociURL+"/db', ref: {tag: "+tag+"}")
		}
		const byRef = "chartRef: {kind: OCIRepository, name: chart}"
		live := root("", repository, hr(inRepository("1.x"), ""))
		playAll(t, map[string]scene{
			"Version":     {live: live, files: files{"app/db.yaml": hr(inRepository("^1.0.1"), "")}, want: rendered("data v1.1.0")},
			"SameRange":   {reason: "It goes on with the version in use.", live: live, files: files{"app/db.yaml": hr(inRepository("1.x"), "values: {make: {data: false}}")}, want: rendered("v1.0.0")},
			"ValuesFiles": {live: live, files: files{"app/db.yaml": hr(strings.Replace(inRepository("1.0.0"), "chart: db", "chart: db, valuesFiles: [prod.yaml]", 1), "")}, want: rendered("file v1.0.0")},
			"NoSuchVersion": {
				live: live, files: files{"app/db.yaml": hr(inRepository("9"), "")},
				want: rendered("unknown: helm cannot fetch its chart db 9 from " + strings.TrimPrefix(web.URL, "http://")),
			},
			"Tag": {live: root("", tagged("1.0.0"), hr(byRef, "")), files: files{"app/chart.yaml": tagged("1.1.0")}, want: map[string]string{"root": "chart", "db": "data v1.1.0"}},
			"DependencyAndSchema": {
				reason: "A schema would have helm fetch what it refers to.",
				live:   live, want: rendered("data v1.1.0"),
				files: files{
					"app/db.yaml": hr(inGit(""), ""), "chart/values.schema.json": `{"$ref": "` + web.URL + `/absent"}`,
					"chart/Chart.yaml": "{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{name: db, version: 1.x, repository: '" + web.URL + "'}]}",
				},
			},
		})
	})
}
