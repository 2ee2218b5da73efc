package preview

import (
	"fmt"
	"strings"
	"testing"
)

// helmRelease has the status that Flux writes once it has installed release NAME. The spec's fields end in a comma.
func helmRelease(namespace, name, spec string, metadata ...string) string {
	return document("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, fmt.Sprintf(`spec: {%[3]s interval: 1h, chartRef: {kind: OCIRepository, name: app}}
status:
  storageNamespace: %[1]s
  history:
    - {name: %[2]s, namespace: %[1]s, version: 1, status: deployed, chartName: app, chartVersion: 1.0.0, digest: a, configDigest: a,
       firstDeployed: "2026-01-01T00:00:00Z", lastDeployed: "2026-01-01T00:00:00Z"}`, namespace, name, spec), metadata...)
}

func kustomization(name, spec string, inventory ...string) string {
	var entries []string
	for _, id := range inventory {
		entries = append(entries, fmt.Sprintf("{id: %s, v: v1}", id))
	}
	return document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, fmt.Sprintf(`spec: {%s interval: 1h, sourceRef: {kind: GitRepository, name: app}}
status: {inventory: {entries: [%s]}}`, spec, strings.Join(entries, ", ")))
}

// labelled gives the labels by which one of Flux's controllers knows its objects.
func labelled(controller, namespace, name string) string {
	return fmt.Sprintf("labels: {%[1]s.toolkit.fluxcd.io/name: %[3]s, %[1]s.toolkit.fluxcd.io/namespace: %[2]s}", controller, namespace, name)
}

const noPrune = "annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}"

func TestAKustomizationThroughItsHelmRelease(t *testing.T) {
	s := stage(t, worlds.Bare, "kustomize")
	ours, flux := labelled("kustomize", s.NS, "apps"), labelled("helm", s.NS, "db")
	s.install("db", claim("data", "20Gi", "", flux, noPrune), plain("Secret", "auth", flux, keep))
	s.create(helmRelease(s.NS, "db", "", ours), clusterRole("kustomize:reader", ours),
		plain("ConfigMap", "pruned", ours, keep), plain("ConfigMap", "spared", ours, noPrune), plain("ConfigMap", "moved", labelled("kustomize", s.NS, "other")),
		plain("ConfigMap", "paused", ours, "annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}"),
		kustomization("apps", "prune: true,", "kustomize_db_helm.toolkit.fluxcd.io_HelmRelease", "_kustomize__reader_rbac.authorization.k8s.io_ClusterRole",
			"kustomize_pruned__ConfigMap", "kustomize_spared__ConfigMap", "kustomize_moved__ConfigMap", "kustomize_paused__ConfigMap", "kustomize_absent__ConfigMap"))
	s.golden("kustomization/apps", "release/db")
}

func TestWhetherAKustomizationPrunes(t *testing.T) {
	s := stage(t, worlds.Bare, "pruning")
	var targets []string
	for _, c := range [][2]string{
		{"unpruned", "prune: false,"},
		{"deleting", "prune: false, deletionPolicy: Delete,"},
		{"orphaning", "prune: true, deletionPolicy: Orphan,"},
		{"suspended", "prune: true, suspend: true,"},
		{"remote", "prune: true, kubeConfig: {secretRef: {name: far}},"},
		{"tenant", "prune: true, serviceAccountName: absent,"},
	} {
		s.create(plain("Secret", c[0], labelled("kustomize", s.NS, c[0])), kustomization(c[0], c[1], "pruning_"+c[0]+"__Secret"))
		targets = append(targets, "kustomization/"+c[0])
	}
	s.golden(targets...)
	s.exits(0, "any", "kustomization/suspended")
	s.exits(2, "any", "kustomization/deleting")
	s.exits(1, "data", "kustomization/remote")
}

func TestWhetherAHelmReleaseUninstalls(t *testing.T) {
	s := stage(t, worlds.Bare, "helmrelease")
	var targets []string
	for _, c := range [][2]string{
		{"suspended", "suspend: true,"},
		{"gentle", "uninstall: {keepHistory: true, disableHooks: true, deletionPropagation: orphan},"},
		{"remote", "kubeConfig: {secretRef: {name: far}},"},
		{"tenant", "serviceAccountName: tenant,"},
	} {
		flux := labelled("helm", s.NS, c[0])
		s.install(c[0], plain("ServiceAccount", c[0], flux), plain("ConfigMap", c[0], "annotations: {helm.sh/hook: post-delete}"))
		s.create(helmRelease(s.NS, c[0], c[1]), plain("Secret", c[0]))
		s.own(s.Ref("Secret", c[0]), s.Ref("ServiceAccount", c[0]))
		targets = append(targets, "hr/"+c[0])
	}
	s.golden(targets...)
}
