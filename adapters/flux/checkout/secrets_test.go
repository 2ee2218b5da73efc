package checkout_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// Each scene also checks that the secret is nowhere in the result.
func TestAValueFromASecretIsNeitherShownNorSent(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	live := func(more ...string) []string {
		return root("postBuild: {substituteFrom: [{kind: Secret, name: vars}]}", append(more, document("v1", "Secret", "vars", "stringData: {PW: "+secret+"}"))...)
	}
	repository := func(path string) string {
		return sourceOfKind("HelmRepository", "charts", "url: '"+server.URL+path+"'")
	}
	refused := func(field string) map[string]string {
		return only("unknown: it puts a variable from a Secret into " + field + ", and Keeper neither shows nor fetches that")
	}
	const byValue = "make: {'{{ .Values.name }}': true}"
	eachHelm(t, func(t *testing.T) {
		playAll(t, map[string]scene{
			"Address": {
				live: live(repository("/"), hr(inRepository("1"), "")), files: files{"app/a.yaml": repository("/${PW}")}, want: refused("spec.url of HelmRepository ns/charts"),
			},
			"AddressAsItIs": {live: live(repository("/"+secret), hr(inRepository("1"), "")), files: files{"app/a.yaml": repository("/${PW}")}, want: only("charts")},
			"Version": {
				live: live(repository("/")), files: files{"app/a.yaml": hr(inRepository("${PW:0:4}"), "")}, want: refused("spec.chart.spec.version of HelmRelease ns/db"),
			},
			"Path": {live: live(), files: files{"app/a.yaml": ks("child", "./${PW}", "")}, want: refused("spec.path of Kustomization ns/child")},
			"ThroughAConfigMapAndAVariable": {
				live: live(),
				files: files{
					"app/a.yaml": configMap("a", "A: '${PW}'") + "---\n" + ks("child", "c", "postBuild: {substitute: {B: '${PW}'}, substituteFrom: [{kind: ConfigMap, name: a}]}"),
					"c/a.yaml":   cm("a-${A}") + "---\n" + cm("b-${B}"),
				},
				want: map[string]string{"root": "a child", "child": "a-hidden b-hidden"},
			},
			"NameOfAParent": {
				live: live(), files: files{"app/a.yaml": ks("${PW}", "c", "")},
				want: only("unknown: it names the new Kustomization ns/hidden by a variable from a Secret, whose value Keeper does not show"),
			},
			"NameInAChart": {
				live: live(), files: chartIn("chart", "1.0.0", files{"app/db.yaml": hr(inGit(""), "values: {name: 'a-${PW}', "+byValue+"}")}), want: rendered("data hidden v1.0.0"),
			},
			"NameFromValuesFrom": {
				live:  live(),
				files: chartIn("chart", "1.0.0", files{"app/db.yaml": hr(inGit(""), "valuesFrom: [{kind: Secret, name: vars, valuesKey: PW, targetPath: name}], values: {"+byValue+"}")}),
				want:  rendered("data hidden v1.0.0"),
			},
		})
	})
}
