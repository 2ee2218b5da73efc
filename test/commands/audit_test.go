package commands

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestAuditWhereKeeperIsNotInstalled(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	h.Serve(h.Group(), "Gadget") // so that the chart below can render one
	crd := world.CRDRef(h.Group(), "Gadget")
	h.Deploy("marked", world.Values{}).OK()
	h.Mark(h.Claim("marked-data"))
	h.Deploy("plain", world.Values{}).OK()
	h.Deploy("odd", extra(
		document("v1", "ConfigMap", "name: odd-value, annotations: {helm.sh/resource-policy: delete}", ""),
		document("v1", "ConfigMap", `name: typo, annotations: {kapp.k14s.io/delete-strategy: Orphan}`, ""),
		document("v1", "ConfigMap", `name: plain-yes, annotations: {keeper.dev/keep: "yes"}`, ""),
		document("v1", "ConfigMap", `name: labelled, labels: {keeper.dev/keep: "true"}`, ""),
		document("v1", "List", "", "items: ["+document("v1", "ConfigMap", "name: in-list, "+keep, "")+"]"),
		claim("name: hook, annotations: {helm.sh/resource-policy: keep, helm.sh/hook: pre-install}"),
		document(h.Group()+"/v1", "Gadget", "name: gadget, "+keep, ""),
		claim("name: owned, "+keep),
		world.CRD(h.Group(), "Gadget"),
		document("v1", "Namespace", "name: "+h.NS, ""),
	), "--take-ownership", "--force-conflicts").OK()
	owner := fmt.Sprintf(`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"odd-config","uid":%q}]}}`, h.Get(h.Ref("ConfigMap", "odd-config")).GetUID())
	h.On(h.Claim("owned"), "patch", "-p", owner).OK()
	h.Deploy("app", extra(claim("name: app-data, "+keep), document("v1", "Pod", "name: app",
		"spec: {containers: [{name: a, image: a.invalid/a, envFrom: [{secretRef: {name: app-auth } }]}], volumes: [{name: d, persistentVolumeClaim: {claimName: app-data } }]}"))).OK()
	h.Deploy("twin", extra(document("v1", "ConfigMap", "name: plain-config", "")), "--take-ownership", "--force-conflicts").OK()

	want := []string{
		"CRDDefeatsKeep " + crd.Name, "HookDefeatsKeep hook", "ListedTwice plain-config", "MarkIgnored marked-data", "MarkIgnored in-list",
		"MarkIgnored labelled", "MarkIgnored plain-yes",
		"MarkNotUnderstood odd", "NamespaceDefeatsKeep " + h.NS, "OwnerDefeatsKeep owned", "PasswordWouldGo app-auth", "PolicyValue odd-value",
		"ClaimWouldGo plain-data",
	}
	result := audited(h.Story, 2, want)
	golden(h.Story, "audit-keeps.txt", h.Keeper("audit").Stdout)

	// Each command that the audit gives fixes its finding.
	for _, f := range result.Findings {
		if f.Command != "" {
			h.Shell(f.Command).OK()
		}
	}
	audited(h.Story, 2, []string{"HookDefeatsKeep hook", "MarkNotUnderstood odd", "OwnerDefeatsKeep owned", "PolicyValue odd-value"})
}

func TestAuditFindsLeftovers(t *testing.T) {
	h := begin(t, worlds.Bare, 3)
	h.Deploy("old", chartKeep()).OK()
	h.Do("install", "db", world.Chart("database")).OK()
	h.Do("install", "running", world.Chart("database")).OK()
	h.Database("db")
	h.Database("running")
	h.Do("uninstall", "old", "db").OK()
	h.Gone(h.Ref("Pod", "db-0"))

	volume := world.ClusterRef("PersistentVolume", h.NS)
	h.Apply("# released\n" + document("v1", "PersistentVolume", "name: "+h.NS,
		"spec: {accessModes: [ReadWriteOnce], capacity: {storage: 5Gi}, csi: {driver: d.invalid, volumeHandle: h}, claimRef: {namespace: "+h.NS+", name: lost, uid: gone}}"))
	h.On(volume, "wait", "--for=jsonpath={.status.phase}=Released", "--timeout=2m").OK()

	// What merely has a chart's labels is no leftover.
	const labels = "labels: {app.kubernetes.io/managed-by: Helm, app.kubernetes.io/instance: other, helm.sh/chart: app-1.0.0}"
	h.Apply("# Pulumi\n"+claim("name: pulumi-0, "+labels), "--server-side", "--field-manager", "pulumi-kubernetes-1234")
	h.Apply("# Argo CD\n"+claim("name: argo-0, "+labels+", annotations: {argocd.argoproj.io/sync-options: Prune=false}"), "--server-side", "--field-manager", "argocd-controller")

	// Nor is a claim with such a name that no pod mounts just now.
	h.Apply("# idle\n" + claim("name: backups-2030, labels: {app: backup}") + "---\n" + document("batch/v1", "CronJob", "name: backup",
		`spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c.invalid/c}],
  volumes: [{name: v, persistentVolumeClaim: {claimName: backups-2030}}]}}}}}`))

	h.Deploy("stuck", extra(world.HookJob("never", "pre-delete"))).OK()
	h.Do("uninstall", "stuck", "--timeout", "1s").Fails()

	leftovers := audited(h.Story, 2, []string{"Leftover old-data", "LeftoverClaim data-db-0", "ReleasedVolume " + h.NS, "StuckUninstalling stuck",
		"ClaimOutlastsPassword running-auth"})
	// Nobody answers their questions.
	for _, f := range leftovers.Findings[:2] {
		h.Shell(f.Command).Fails("--yes")
	}
	h.Shell(leftovers.Findings[2].Command).OK()
	golden(h.Story, "audit-leftovers.txt", h.Keeper("audit").Stdout)
	golden(h.Story, "audit-leftovers.json", h.Keeper("audit", "-o", "json").Stdout)
	h.Contains(h.Keeper("audit", "-A").Stdout, h.Claim("old-data").String(), h.Claim("data-db-0").String(), volume.String())

	for _, f := range leftovers.Findings[:2] {
		h.Shell(f.Command + " --yes").OK()
		h.Gone(*f.Object)
	}
}

func TestAReleaseStoredInAnotherNamespaceLeavesNoLeftovers(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	storage := h.Beside("storage")
	h.Deploy("db", chartKeep()).OK()
	record := h.Get(h.Ref("Secret", "sh.helm.release.v1.db.v1"))
	h.Check(h.Client.Delete(h.Context(), record))
	audited(h.Story, 2, []string{"Leftover db-config", "Leftover db-data", "Leftover db-auth"})

	record.SetNamespace(storage.NS)
	record.SetResourceVersion("")
	h.Check(h.Client.Create(h.Context(), record))
	audited(h.Story, 0, nil)
	if orphans := listed(h.Story, "--orphaned"); len(orphans) > 0 {
		t.Errorf("orphans: %v", orphans)
	}
}

func TestAuditReadsMarksAsAKustomizationDoes(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	h.Serve("kustomize.toolkit.fluxcd.io", "Kustomization")
	var documents []string
	for name, prune := range map[string]bool{"pruning": true, "lenient": false} {
		applied := "labels: {kustomize.toolkit.fluxcd.io/name: " + name + ", kustomize.toolkit.fluxcd.io/namespace: " + h.NS + "}"
		documents = append(documents,
			document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: "+name, fmt.Sprintf("spec: {prune: %t}", prune)),
			claim("name: "+name+", "+applied+", "+keep),
			claim("name: "+name+"-told, "+applied+", annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}"))
	}
	h.Apply("---\n" + strings.Join(documents, "---\n"))
	result := audited(h.Story, 2, []string{"MarkIgnored pruning"})
	h.Contains(result.Findings[0].Fix, "kustomize.toolkit.fluxcd.io/prune: disabled")
}

// It stops the shared controller, so it runs beside no other test.
func TestAuditWhereKeeperIsInstalled(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	h.Deploy("db", world.Values{}).OK()
	audited(h.Story, 0, []string{"ClaimWouldGo db-data"})
	h.StopKeeper()
	h.Mark(h.Claim("db-data"))
	audited(h.Story, 2, []string{"KeepNotSealed db-data", "KeepNotSealed db-auth"})
	h.Do("uninstall", "db").Fails()
	h.Shell(audited(h.Story, 2, []string{"StuckUninstalling db"}).Findings[0].Command).OK()
	h.Finished("db")
	audited(h.Story, 0, []string{"KeptLeftover db-data"})
}

func TestListAndAuditOnlyReadAndSayWhatTheyCannot(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	h.Deploy("db", world.Values{}).OK()
	h.Keeper("keep", "pvc/db-data").OK()
	h.Kubectl("create", "role", "few", "--verb", "get,list", "--resource", "secrets,configmaps,pvc,retentions").OK()
	h.Kubectl("create", "rolebinding", "owner", "--role", "few", "--user", "owner").OK()
	if unread := audited(h.Story, 1, nil, "--as", "owner").Unread; !slices.Contains(unread, "Pod: access is forbidden") {
		t.Errorf("unread: %q", unread)
	}
	ran := h.Keeper("list", "--as", "owner")
	h.Contains(ran.Stdout, "pvc/db-data", "Sealed")
	ran.Fails("is incomplete")
	for _, command := range []string{"list", "audit"} {
		h.Keeper(command, "--as", "stranger").Fails("the right to list Secrets")
		h.Keeper(command, "-A", "--as", "owner").Fails("the right to list Secrets")
		h.Keeper(command, "-n", object.Namespace+"s").Fails("no namespace", "did you mean "+object.Namespace)
	}

	// The audit log knows whom a request came from, and not whom it impersonated.
	h.Kubectl("create", "serviceaccount", "reader").OK()
	h.Kubectl("create", "clusterrolebinding", h.NS, "--clusterrole", "cluster-admin", "--serviceaccount", h.NS+":reader").OK()
	kubeconfig, err := h.ServiceAccountKubeconfig(t.Context(), h.NS, "reader")
	h.Check(err)
	h.Contains(h.Keeper("list", "-A", "--kubeconfig", kubeconfig).OK(), "Release "+h.NS+"/db")
	h.Contains(h.Keeper("audit", "-A", "--kubeconfig", kubeconfig).Stdout, "in the cluster")
	writes, err := h.World.Writes("system:serviceaccount:" + h.NS + ":reader")
	h.Check(err)
	if len(writes) > 0 {
		t.Errorf("writes: %+v", writes)
	}
}

func TestListAndAuditFailWhereClaimsCannotBeListed(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	h.Deploy("db", chartKeep()).OK()
	h.Kubectl("create", "clusterrole", h.NS, "--verb", "list,get", "--resource", "secrets,configmaps").OK()
	h.Kubectl("create", "clusterrolebinding", h.NS, "--clusterrole", h.NS, "--user", h.NS).OK()
	for _, command := range []string{"audit", "list"} {
		ran := h.Keeper(command, "--as", h.NS)
		if said := ran.Stdout + ran.Stderr; ran.Code != 1 || strings.Contains(said, "0 problems") || strings.Contains(said, "Nothing is kept") {
			t.Errorf("%s exits %d and says:\n%s", command, ran.Code, said)
		}
		ran = h.Keeper(command, "--as", h.NS, "-o", "json")
		ran.Fails("is incomplete")
		h.Contains(ran.Stdout, "PersistentVolumeClaim: access is forbidden")
	}
}

func TestAuditFindsAStaleKeepAndALapsingOne(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	h.Apply(policy("{keep: [{kind: pvc}, {kind: cm}]}"))
	h.Deploy("db", world.Values{}).OK()
	h.Sealed("db", h.Claim("db-data"), h.Ref("ConfigMap", "db-config"))
	h.Kubectl("wait", "--for=condition=Ready", "keeppolicy/data", "--timeout=2m").OK()
	audited(h.Story, 0, nil)
	h.Kubectl("delete", "keeppolicy/data").OK()
	audited(h.Story, 2, []string{"KeepLapsing db", "KeepStale db"})
}

func TestAuditOffersNoUninstallThatDeletesAClaim(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	h.Deploy("db", world.Values{Extra: []string{world.HookJob("backup", "pre-delete")}}).OK()
	h.Do("uninstall", "db", "--timeout", "1s").Fails()
	stuck := audited(h.Story, 2, []string{"StuckUninstalling db", "ClaimWouldGo db-data"}).Findings[0]
	h.Contains(stuck.Fix, "deletes "+h.Claim("db-data").String())
	h.Contains(stuck.Command, "keeper preview release/db")
}
