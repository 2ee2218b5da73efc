package charts_test

import (
	"encoding/json"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

func TestTheChartPassesHelmsLint(t *testing.T) {
	for _, tool := range []toolbox.Tool{toolbox.Helm3, toolbox.Helm4} {
		_, err := runHelm(t, tool, "", "lint", "--strict", "keeper", "-n", object.Namespace)
		check(t, err)
	}
}

func TestTheChartRefusesBadValues(t *testing.T) {
	eachHelm(t, func(t *testing.T, render renderer) {
		refuses := func(namespace, values, phrase string) {
			if _, err := render(t, namespace, values); err == nil || !strings.Contains(err.Error(), phrase) {
				t.Errorf("%s in %s: got %v, want an error with %q", values, namespace, err, phrase)
			}
		}
		refuses("shop", "{}", "--namespace keeper-system")
		for _, values := range []string{
			"mode: Audit", "excludeNamespace: [tmp]", "excludeNamespaces: ['tmp.*']", "includeNamespaces: shop", "includeNamespaces: null",
			`includeNamespaces: ["'] + ['x"]`, "dialects: [argo]", "lapseAfter: 1M", "keepOnUninstall: never", "replicas: -1", "serviceMonitor: {enable: true}",
		} {
			key, _, _ := strings.Cut(values, ":")
			refuses(object.Namespace, values, key)
		}
	})
}

func TestOnlyTheCRDsStayWithoutKeepOnUninstall(t *testing.T) {
	for ref, u := range rendered(t, helm4, "keepOnUninstall: false") {
		for key := range adapters.All().Outlast() {
			if _, has := u.GetAnnotations()[key]; has != (ref.GroupKind() == object.CRDKind) {
				t.Errorf("%s has %s: %t", ref, key, has)
			}
		}
	}
}

func TestTheChartShapesThePodAndItsMonitoring(t *testing.T) {
	all := rendered(t, helm4, `{replicas: 2, resources: {limits: {memory: 2Gi}}, extraArgs: ["--concurrent=2", "a: b #c"], nodeSelector: {pool: infra},
  imagePullSecrets: [{name: pull}], tolerations: [{operator: Exists}],
  serviceMonitor: {enabled: true, labels: {release: prometheus}}, prometheusRule: {enabled: true}}`)
	const selector = `{"app.kubernetes.io/name":"keeper"}`
	for _, c := range []struct {
		group, kind string
		phrases     []string
	}{
		{"apps", "Deployment", []string{`"replicas":2`, `"memory":"2Gi"`, `"--concurrent=2","a: b #c"]`, `"nodeSelector":{"pool":"infra"}`,
			`"imagePullSecrets":[{"name":"pull"}]`, `"tolerations":[{"operator":"Exists"}]`, `"labels":` + selector, `"name":"metrics"`}},
		{"", "Service", []string{`"selector":` + selector, `"labels":` + selector, `"name":"metrics"`, `"targetPort":"metrics"`}},
		{"monitoring.coreos.com", "ServiceMonitor", []string{`"matchLabels":` + selector, `"port":"metrics"`, `"release":"prometheus"`}},
		{"monitoring.coreos.com", "PrometheusRule", []string{`"spec":{"groups":[`, "KeeperDown", "{{ $value }}"}},
	} {
		text, err := json.Marshal(all[object.Ref{Group: c.group, Kind: c.kind, Namespace: object.Namespace, Name: "keeper"}])
		check(t, err)
		for _, phrase := range c.phrases {
			if !strings.Contains(string(text), phrase) {
				t.Errorf("the %s lacks %s:\n%s", c.kind, phrase, text)
			}
		}
	}
}
