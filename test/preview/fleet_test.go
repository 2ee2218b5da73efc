package preview

import (
	"fmt"
	"strings"
	"testing"
)

// This cluster's agent finds its BundleDeployments in the scene's namespace.
func (s scene) fleetAgent() {
	s.create(document("v1", "Secret", "fleet-agent", fmt.Sprintf(`stringData: {kubeconfig: "", deploymentNamespace: %s}`, s.NS)))
}

// fleetInstall installs a release as the agent does, with the chart's annotations that it adds.
func (s scene) fleetInstall(release, deployment string, keepResources bool, documents ...string) {
	s.Helper()
	annotations := fmt.Sprintf(`annotations: {fleet.cattle.io/bundle-id: %s, fleet.cattle.io/agent-namespace: %s, fleet.cattle.io/keep-resources: "%t"}`,
		deployment, s.NS, keepResources)
	s.Helm(4).Do("install", release, s.chart(join(documents...), annotations), "--disable-openapi-validation").OK()
}

// bundleDeployment is for a Bundle of the same name in the scene's namespace. The release may be empty.
func (s scene) bundleDeployment(name, cluster, release string) string {
	return document("fleet.cattle.io/v1alpha1", "BundleDeployment", name,
		fmt.Sprintf("spec: {options: {namespace: %s}}\nstatus: {release: %q}", s.NS, release),
		fmt.Sprintf(`labels: {fleet.cattle.io/bundle-name: %[1]s, fleet.cattle.io/bundle-namespace: %[2]s, fleet.cattle.io/cluster: %[3]s, fleet.cattle.io/cluster-namespace: %[2]s}`, name, s.NS, cluster))
}

func bundle(name, spec, label string) string {
	return document("fleet.cattle.io/v1alpha1", "Bundle", name, "spec: {"+spec+"}", "labels: {fleet.cattle.io/"+label+"}")
}

func fleetSource(kind, name, spec string) string {
	return document("fleet.cattle.io/v1", kind, name, "spec: {"+spec+"}")
}

func TestAGitRepoAsFarAsThisCluster(t *testing.T) {
	s := stage(t, worlds.Bare, "fleet")
	edge, doomed := scene{s.Beside("edge")}, scene{s.Beside("doomed")}
	s.fleetAgent()
	s.fleetInstall("shop-db", "shop-db", false, claim("data", "4Gi", ""))
	s.fleetInstall("shop-web", "shop-web", false, plain("ConfigMap", "web"))
	s.create(fleetSource("GitRepo", "shop", "targetNamespace: fleet-doomed, deleteNamespace: true"),
		bundle("shop-db", "", "repo-name: shop"), bundle("shop-web", "", "repo-name: shop"), bundle("unrelated", "", "repo-name: other"),
		s.bundleDeployment("shop-db", "local", "fleet/shop-db:1"), s.bundleDeployment("shop-web", "local", ""),
		plain("Secret", "copied", "labels: {fleet.cattle.io/bundledeployment: shop-db}"))
	edge.create(s.bundleDeployment("shop-db", "edge", "fleet/shop-db:1"))
	doomed.Get(doomed.Ref("ServiceAccount", "default"))
	doomed.Get(doomed.Ref("ConfigMap", "kube-root-ca.crt"))
	s.golden("gitrepo/shop", "bundledeployment/shop-db -n fleet-edge")
	s.exits(1, "data", "bundledeployment/shop-db", "-n", edge.NS)

	// Fleet prints a bundle's objects as one sequence.
	printed := func(document string) string { return s.File(strings.SplitN(list(document), "items:", 2)[1]) }
	s.exits(0, "any,refused", "bundle/shop-db", "-f", printed(claim("data", "4Gi", "")))
	s.exits(2, "data", "bundle/shop-db", "-f", printed(plain("ConfigMap", "other")))
	s.preview("gitrepo/shop", "-f", printed(plain("ConfigMap", "other"))).Fails("several apps")
}

func TestFleetsOptions(t *testing.T) {
	s := stage(t, worlds.Bare, "options")
	s.fleetAgent()
	s.fleetInstall("kept", "kept", true, claim("kept", "1Gi", ""))
	s.fleetInstall("other-name", "renamed", true, claim("renamed", "1Gi", ""))
	s.create(fleetSource("GitRepo", "kept", "targetNamespace: options, deleteNamespace: true, keepResources: true"),
		bundle("kept", "keepResources: true", "repo-name: kept"), s.bundleDeployment("kept", "local", "options/kept:1"),
		s.bundleDeployment("renamed", "local", "options/other-name:1"),
		fleetSource("HelmOp", "system", ""), bundle("system", "namespace: kube-system, deleteNamespace: true", "fleet-helm-name: system"))
	s.golden("gitrepo/kept", "bundledeployment/renamed", "helmop/system", "bundle/system")
	s.exits(0, "data", "gitrepo/kept")
}
