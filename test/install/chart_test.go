package install

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/test/internal/world"
)

func objects(s *world.Story, stream string) map[core.Ref]*unstructured.Unstructured {
	s.Helper()
	all := map[core.Ref]*unstructured.Unstructured{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(stream)); ; {
		u := &unstructured.Unstructured{}
		err := decoder.Decode(&u.Object)
		if errors.Is(err, io.EOF) {
			return all
		}
		if s.Check(err); len(u.Object) > 0 {
			all[install.RefOf(u)] = u
		}
	}
}

// essence removes what the chart is meant to add or to leave out, and orders the keys of the settings.
func essence(s *world.Story, stream string) map[core.Ref]*unstructured.Unstructured {
	s.Helper()
	all := objects(s, stream)
	delete(all, home)
	for _, u := range all {
		unstructured.RemoveNestedField(u.Object, "spec", "replicas")
		for _, key := range []string{"imagePullSecrets", "nodeSelector", "tolerations"} {
			unstructured.RemoveNestedField(u.Object, "spec", "template", "spec", key)
		}
		if text, ok := u.GetAnnotations()[guard.SettingsKey]; ok {
			var settings any
			s.Check(json.Unmarshal([]byte(text), &settings))
			s.Check(unstructured.SetNestedField(u.Object, settings, "metadata", "annotations", guard.SettingsKey))
		}
	}
	return all
}

func render(h world.Helm, values string) world.Ran {
	h.Helper()
	return h.Do("template", "keeper", inRepo("charts/keeper"), "-f", h.File(values))
}

func TestChartRendersWhatTheCommandInstalls(t *testing.T) {
	world.EachHelm(t, func(t *testing.T, major int) {
		h := atHome(shared.Story(t)).Helm(major)
		h.Do("lint", "--strict", inRepo("charts/keeper")).OK()
		for values, flags := range map[string]string{
			"{}": "",
			`{image: "example.invalid/keeper:1", mode: audit, includeNamespaces: [shop, "2024"], excludeNamespaces: [tmp], dialects: [helm, flux],
  dependencies: [none], adapters: [flux, fleet], lapseAfter: 1h30m0s, clearLeaks: true, fleetUpstreamSecret: fleet/agent, sealing: late}`: `
--image example.invalid/keeper:1 --mode audit --include-namespaces shop,2024 --exclude-namespaces tmp --dialects helm,flux
--dependencies none --adapters flux,fleet --lapse-after 90m --clear-leaks --fleet-upstream-secret fleet/agent --sealing late`,
			"{lapseAfter: 2w09d1h}":                           "--lapse-after 23d1h",
			"{lapseAfter: 0s}":                                "--lapse-after 0",
			"{excludeNamespaces: [tmp], global: {fleet: {}}}": "--exclude-namespaces tmp",
		} {
			exported := h.Keeper(append([]string{"install", "--export"}, strings.Fields(flags)...)...).OK()
			if diff := cmp.Diff(essence(h.Story, exported), essence(h.Story, render(h, values).OK())); diff != "" {
				t.Errorf("with %s (-command +chart):\n%s", values, diff)
			}
		}
	})
}

func TestChartRefusesBadValues(t *testing.T) {
	s := shared.Story(t)
	render(s.Helm(3), "{}").Fails("--namespace keeper-system")
	for _, values := range []string{
		"mode: Audit", "excludeNamespace: [tmp]", "excludeNamespaces: [tmp-*]", "includeNamespaces: shop", "includeNamespaces: null",
		`includeNamespaces: ["'] + ['x"]`, "dialects: [argo]", "lapseAfter: 1M", "keepOnUninstall: never", "replicas: -1", "serviceMonitor: {enable: true}",
	} {
		key, _, _ := strings.Cut(values, ":")
		render(atHome(s).Helm(3), values).Fails(key)
	}
}

func TestChartShapesThePodAndItsMonitoring(t *testing.T) {
	h := atHome(shared.Story(t)).Helm(4)
	all := objects(h.Story, render(h, `{replicas: 2, resources: {limits: {memory: 2Gi}}, extraArgs: ["--concurrent=2"], nodeSelector: {pool: infra},
  serviceMonitor: {enabled: true, labels: {release: prometheus}}, prometheusRule: {enabled: true}}`).OK())
	text := func(group, kind string) string {
		data, err := json.Marshal(all[core.Ref{Group: group, Kind: kind, Namespace: core.Namespace, Name: "keeper"}])
		h.Check(err)
		return string(data)
	}
	const selector = `{"app.kubernetes.io/name":"keeper"}`
	h.Contains(text("apps", "Deployment"), `"replicas":2`, `"memory":"2Gi"`, `"--concurrent=2"]`, `"pool":"infra"`, `"labels":`+selector, `"name":"metrics"`)
	h.Contains(text("", "Service"), `"selector":`+selector, `"labels":`+selector, `"name":"metrics"`, `"targetPort":"metrics"`)
	h.Contains(text("monitoring.coreos.com", "ServiceMonitor"), `"matchLabels":`+selector, `"port":"metrics"`, `"release":"prometheus"`)
	h.Contains(text("monitoring.coreos.com", "PrometheusRule"), `"spec":{"groups":[`, "KeeperDown", "{{ $value }}")
}
