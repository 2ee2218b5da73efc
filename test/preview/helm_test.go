package preview

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/test/internal/world"
)

// running waits for what the controller of a StatefulSet makes.
func (s scene) running(set string) {
	s.Helper()
	s.Get(s.Ref("Pod", set+"-0"))
	s.Get(s.Claim("data-" + set + "-0"))
}

// tied waits until a StatefulSet has tied its claim to itself.
func (s scene) tied(set string) {
	s.Helper()
	s.running(set)
	s.Eventually(func() error {
		if len(s.Get(s.Claim("data-"+set+"-0")).GetOwnerReferences()) == 0 {
			return errUnsettled
		}
		return nil
	})
}

func TestARelease(t *testing.T) {
	s := stage(t, worlds.Bare, "helm")
	s.create(volume("helm-data", "10Gi", "Delete", s.NS, "data"), volume("helm-logs", "2Gi", "Retain", s.NS, "logs"))
	s.install("db",
		claim("data", "10Gi", "helm-data"), claim("logs", "2Gi", "helm-logs"), claim("backup", "1Gi", "", keep),
		plain("Secret", "auth"), plain("ConfigMap", "odd", `annotations: {helm.sh/resource-policy: delete}`),
		list(plain("ConfigMap", "listed", keep)), plain("ConfigMap", "typo"), plain("ConfigMap", "vanished"),
		statefulSet("cache", "Delete"), statefulSet("main", "Retain"),
		document("v1", "Service", "db", "spec: {ports: [{port: 5432}]}"),
		widget("backups", "finalizers: [example.com/wipe]"),
		claim("seed", "1Gi", "", "annotations: {helm.sh/hook: pre-install}"), world.HookJob("cleanup", "pre-delete"))
	s.create(plain("Endpoints", "db"))
	s.Check(s.Client.Delete(s.Context(), s.Get(s.Ref("ConfigMap", "vanished"))))
	s.annotate(s.Claim("data"), object.PolicyKey, "keep")
	s.annotate(s.Ref("ConfigMap", "typo"), "kapp.k14s.io/delete-strategy", "Orphan")
	s.bound("data", "logs")
	s.tied("cache")
	s.running("main")
	s.golden("release/db", "sts main", "pv/helm-data")
	s.pin("helm-80.txt", preview.Text(s.result("release/db"), terminal.Screen{Width: 80}))
	s.exits(2, "data", "release/db")
	s.exits(2, "marked", "release/db")
	s.exits(0, "data", "statefulset/main")
	s.exits(0, "marked", "statefulset/main")
	s.exits(2, "any", "statefulset/main")
}

func TestFormatsCarryTheSameFacts(t *testing.T) {
	s := stage(t, worlds.Bare, "formats")
	// RBAC allows nearly any name.
	const hostile = "a\"]-->b<i>\x1b[2J\n#1;$(id)"
	s.install("db", claim("data", "1Gi", ""), plain("Secret", "auth", keep))
	s.create(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "a\"]-->b<i>\u001b[2J\n#1;$(id)"}}`)
	s.own(s.Ref("Role.rbac.authorization.k8s.io", hostile), s.Claim("data"))
	s.annotate(s.Ref("Role.rbac.authorization.k8s.io", hostile), object.KeepKey, "yes")
	s.golden("release/db", "release/db -o mermaid", "release/db -o json")
	var fromYAML cascade.Result
	s.Check(yaml.Unmarshal([]byte(s.preview("release/db", "-o", "YAML").OK()), &fromYAML))
	if diff := cmp.Diff(s.result("release/db"), &fromYAML, cmpopts.IgnoreUnexported(cascade.Node{})); diff != "" {
		t.Error(diff)
	}
	s.exits(2, "data", "release/db")
}

// What Helm does depends on its cache of kinds, so the preview shows the worse outcome and says so.
func TestAKindThatIsGone(t *testing.T) {
	s := stage(t, worlds.Bare, "unserved")
	s.Serve(s.Group(), "Gadget")
	warm, cold := s.Helm(3), s.Helm(3)
	warm.Env, cold.Env = []string{"KUBECACHEDIR=" + t.TempDir()}, []string{"KUBECACHEDIR=" + t.TempDir()}
	warm.Do("install", "db", s.chart(join(claim("data", "1Gi", ""), document(s.Group()+"/v1", "Gadget", "one", ""))), "--disable-openapi-validation").OK()
	s.On(world.CRDRef(s.Group(), "Gadget"), "delete").OK()
	s.Eventually(func() error {
		if len(s.result("release/db").Unpredictable) == 0 {
			return errUnsettled // discovery lags behind
		}
		return nil
	})
	s.golden("release/db")
	data := s.Note(s.Claim("data"))
	cold.Do("uninstall", "db").Fails()
	data.Remain()
	warm.Do("uninstall", "db").OK()
	data.Lost()
}

func TestAnObjectThatAnotherReleaseHasTakenOver(t *testing.T) {
	s := stage(t, worlds.Bare, "taken")
	s.install("db", plain("ConfigMap", "shared"))
	s.annotate(s.Ref("ConfigMap", "shared"), object.ReleaseNameKey, "other")
	s.golden("release/db")
}

func TestAReleaseInConfigMapsWhoseHistoryWasKept(t *testing.T) {
	s := stage(t, worlds.Bare, "history")
	helm := s.Helm(4)
	helm.Driver = "configmap"
	helm.Deploy("db", world.Values{}).OK()
	helm.Deploy("db", world.Values{Message: "again"}).OK()
	helm.Do("uninstall", "db", "--keep-history").OK()
	s.golden("release/db")
	s.exits(0, "any", "release/db")
}

func TestOwnersNamespacesCRDsAndDrivers(t *testing.T) {
	s := stage(t, worlds.Bare, "cascade")
	other := scene{s.Beside("other")}
	s.Serve(s.Group(), "Gadget")
	s.create(clusterRole("cascade"), widget("one"), plain("ConfigMap", "shared"), plain("ConfigMap", "holder"), claim("data", "5Gi", "cascade-data", keep),
		volume("cascade-data", "5Gi", "Delete", s.NS, "data"), document("storage.k8s.io/v1", "CSIDriver", "cascade.example.com", "spec: {}"))
	other.create(plain("Secret", "far"), document(s.Group()+"/v1", "Gadget", "one", "", keep))
	role := world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", "cascade")
	s.own(s.Ref("Widget."+group, "one"), role)
	s.own(other.Ref("Secret", "far"), role)
	s.own(s.Claim("data"), s.Ref("Widget."+group, "one"))
	s.own(s.Ref("ConfigMap", "shared"), role, s.Ref("ConfigMap", "holder"))
	s.bound("data")
	s.Get(s.Ref("ServiceAccount", "default"))
	s.Get(s.Ref("ConfigMap", "kube-root-ca.crt"))
	s.golden("clusterrole/cascade", "ns/cascade", "crd/gadgets.cascade.example.com", "csidriver/cascade.example.com", "namespace/default")
}

func TestAnOperatorsResource(t *testing.T) {
	s := stage(t, worlds.Bare, "operator")
	parent := s.Ref("Widget."+group, "db")
	s.create(widget("db", "finalizers: [helm.sdk.operatorframework.io/uninstall-release]"))
	s.install("db", claim("data", "1Gi", "", keep), plain("Secret", "auth", keep), clusterRole("operator-db"))
	s.own(s.Ref("Secret", "sh.helm.release.v1.db.v1"), parent)
	s.own(s.Claim("data"), parent) // as operators before 1.4 do despite the keep
	s.golden("widget/db")
}

func TestAClaimThatOnlyItsPodsStillHold(t *testing.T) {
	s := stage(t, worlds.Bare, "held")
	s.install("db", claim("data", "1Gi", "", keep))
	s.exits(0, "data", "release/db")
	// No pod is ever scheduled here, so another finalizer stands in for the one that waits for pods.
	s.patch(s.Claim("data"), "test", map[string]any{"finalizers": []string{"example.com/in-use"}})
	s.Check(s.Client.Delete(s.Context(), s.Get(s.Claim("data"))))
	s.exits(2, "data", "release/db")
}
