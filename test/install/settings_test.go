package install

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

func settings(s *world.Story) string { return s.Get(policy).GetAnnotations()[guard.SettingsKey] }

func TestInstallStopsBeforeItEndsKeeps(t *testing.T) {
	s, c := installed(t)
	claim, config, namespace := s.Claim("db-data"), s.Ref("ConfigMap", "selected"), world.ClusterRef("Namespace", s.NS)
	s.Helm(4).Deploy("db", world.Values{Extra: []string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: selected}}"}}).OK()
	s.Mark(claim)
	s.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: one}, spec: {keep: [{name: selected}]}}`)
	s.Sealed("db", claim, config)
	s.AwaitTags(namespace)
	s.Kubectl("delete", "keeppolicy", "one").OK()
	s.Notice("db", "KeepLapsing")
	stop(s, c)

	for flag, atStake := range map[string]object.Ref{
		"--mode=audit": claim, "--include-namespaces=other": claim, "--exclude-namespaces=" + s.NS: claim,
		"--dialects=flux": claim, "--dependencies=none": namespace, "--lapse-after=1s": config,
	} {
		ran := s.Keeper("install", flag)
		name, _, _ := strings.Cut(flag, "=")
		ran.Fails("--force", "Nothing has changed")
		s.Contains(ran.Stdout, "  "+atStake.String()+" (", "because of "+name)
	}
	var result struct{ Dropped []object.Ref }
	s.Check(json.Unmarshal([]byte(s.Keeper("install", "--mode=audit", "-o", "json").Stdout), &result))
	s.Contains(fmt.Sprint(result.Dropped), claim.String(), namespace.String())
	s.Contains(s.Keeper("install", "--mode=audit", "--dry-run").OK(), claim.String())
	if got := settings(s); got != "{}" {
		t.Fatalf("the settings have changed to %s", got)
	}

	s.Keeper("install", "--exclude-namespaces=other", "--dialects=helm").OK()
	s.Contains(s.Keeper("install", "--mode=audit", "--force").OK(), claim.String())
	deletable(s, claim)
}

func TestWhatCannotBeListedStopsBothCommands(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	const rbac, as = "rbac.authorization.k8s.io", "--as=no-claims"
	s.Apply(`{apiVersion: ` + rbac + `/v1, kind: ClusterRole, metadata: {name: no-claims}, rules: [
  {apiGroups: [""], resources: [secrets, configmaps, namespaces, serviceaccounts], verbs: ["*"]},
  {apiGroups: [apps, policy, keeper.dev, fleet.cattle.io, ` + rbac + `, admissionregistration.k8s.io, apiextensions.k8s.io], resources: ["*"], verbs: ["*"]}]}`)
	s.Kubectl("create", "clusterrolebinding", "no-claims", "--clusterrole=no-claims", "--user=no-claims").OK()
	s.Eventually(func() error { return failure(s.Kubectl("get", "secrets", as)) })
	noted := s.Note(policy, deployment)

	for _, line := range []string{"uninstall", "uninstall --dry-run", "install --dependencies=none", "install --mode=audit"} {
		s.Keeper(append(strings.Fields(line), as)...).Fails("PersistentVolumeClaim: access is forbidden", "cannot tell", "Nothing has changed")
	}
	noted.Remain()
	s.Keeper("install", as).OK() // this ends no keep, whatever there is
	s.Keeper("uninstall", "--force", as).OK()
	noted.Lost()
}

func TestInstallLeavesNoPodThatCannotStart(t *testing.T) {
	s := begin(t)
	s.Keeper("install").Fails("--image", "--external-controller")
	s.Keeper("install", "--force", "--image", "").Fails("--image")
	if s.Find(policy) != nil {
		t.Fatal("the refused command has installed the guard")
	}
	byCommand(s).OK()
	s.Keeper("install").OK()
	container := podOf(s, deployment).Spec.Containers[0]
	s.Contains(fmt.Sprint(container.Image, container.Env), someImage, "GOMEMLIMIT", "limits.memory")
	kubectl(s, "run", "lax", "-n", object.Namespace, "--image=lax.invalid/lax").Fails("violates PodSecurity", "restricted")

	// A Deployment that is merely missing is not taken for a request to have none.
	s.On(deployment, "delete").OK()
	s.Keeper("install").Fails("--image")
	byCommand(s).OK()
	s.Keeper("install", "--external-controller").OK()
	s.Contains(s.Keeper("install").OK(), "keeper run")
	s.Gone(deployment)
}

func TestAnExportAppliesAfterTheCommand(t *testing.T) {
	s := begin(t)
	flags := []string{"--exclude-namespaces=tmp", "--lapse-after=30d"}
	s.Contains(byCommand(s, flags...).OK(), "The trash is on", "--trash=false")
	manifests := byCommand(s, append(flags, "--export")...).OK()
	s.Contains(manifests, "# The trash is on", "--trash=false")
	exported := s.File(manifests)
	kubectl(s, "apply", "--server-side", "-f", exported).OK()
	kubectl(s, "apply", "-f", exported).OK()
	s.Contains(settings(s), `"lapseAfter":"720h0m0s"`)

	s.Keeper("install", "--lapse-after=1M").Fails("is not a duration")
	s.Keeper("install", "--lapse-after=", "--force").OK()
	if got := settings(s) + fmt.Sprint(s.Get(deployment).Object["spec"]); strings.Contains(got, "lapse") {
		t.Errorf("an empty --lapse-after has left: %s", got)
	}
}

func TestStoredSettingsWithAllSecretsStillOpen(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	const want = `{"dependencies":["namespace","secrets"]}`
	s.On(policy, "annotate", "--overwrite", guard.SettingsKey+`={"dependencies":["namespace","all-secrets"]}`).OK()
	s.Keeper("install").OK()
	s.Contains(settings(s), want)

	s.On(deployment, "patch", "-p", `{"spec":{"template":{"spec":{"containers":[{"name":"keeper","args":["run","--dependencies=namespace,all-secrets"]}]}}}}`).OK()
	s.On(policy, "delete").OK()
	s.Keeper("install").OK()
	s.Contains(settings(s), want)
	s.Keeper("install", "--dependencies=all-secrets").Fails("is not one of")
}

// While the controller is down, a policy's rule keeps a new claim, and the register one that a replacement has wiped.
func TestBothCommandsSeeAKeepThatHasNoTag(t *testing.T) {
	s, c := installed(t)
	claim, wiped := s.Claim("data"), s.Ref("ConfigMap", "wiped")
	s.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: claims}, spec: {keep: [{kind: pvc}]}}`)
	s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: wiped, annotations: {keeper.dev/keep: "true"}}}`)
	s.Holds(object.Unmanaged, v1alpha1.StateGuarded, wiped)
	s.Kubectl("wait", "--for=condition=Ready", "keeppolicy/claims", "--timeout=2m").OK()
	stop(s, c)
	s.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	s.On(wiped, "patch", "-p", `{"metadata":{"annotations":null,"labels":null}}`).OK()
	guards(s, claim)
	guards(s, wiped)

	for _, flag := range []string{"--mode=audit", "--exclude-namespaces=" + s.NS, "--include-namespaces=other"} {
		ran := s.Keeper("install", flag)
		ran.Fails("--force", "Nothing has changed")
		s.Contains(ran.Stdout, claim.String()+" (KeepPolicy "+s.NS+"/claims", wiped.String())
	}
	s.Contains(s.Keeper("uninstall", "--dry-run").OK(), claim.String(), wiped.String())
}
