package commands

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func guarded(s *world.Story, refs ...object.Ref) {
	s.Helper()
	for _, ref := range refs {
		s.On(ref, "delete", "--dry-run=server").Fails("is kept")
	}
}

func deletable(s *world.Story, refs ...object.Ref) {
	s.Helper()
	for _, ref := range refs {
		s.On(ref, "delete", "--dry-run=server").OK()
	}
}

func TestUnkeepStopsWhereAKustomizationIsWaitingToRecreate(t *testing.T) {
	s := begin(t, worlds.Kept, 4).Story
	s.Serve("kustomize.toolkit.fluxcd.io", "Kustomization")
	named, sibling, unlabelled := s.Claim("named"), s.Claim("sibling"), s.Claim("unlabelled")
	applied := "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: " + s.NS + "}"
	s.Apply("---\n" + document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: apps", "spec: {force: true}") +
		"---\n" + claim("name: named, "+applied) + "---\n" + claim("name: sibling, "+applied) + "---\n" + claim("name: unlabelled"))
	s.Keeper("keep", "pvc/named", "pvc/sibling", "pvc/unlabelled").OK()
	report := func(status, reason, message string) {
		s.Kubectl("patch", "kustomization/apps", "--subresource=status", "--type=merge", "-p", fmt.Sprintf(
			`{"status": {"lastAppliedRevision": "1", "lastAttemptedRevision": "2", "conditions": [{"type": "Ready", "status": %q, "reason": %q, "message": %q}]}}`,
			status, reason, message)).OK()
	}
	refusedFor := func(ref object.Ref) {
		report("False", "ReconciliationFailed", ref.Kind+"/"+s.NS+"/"+ref.Name+" immutable field detected, failed to delete object: forbidden")
	}

	refusedFor(named)
	s.Keeper("unkeep", "pvc/named", "--dry-run").Fails(named.String(), "Kustomization "+s.NS+"/apps", "is waiting to delete it", "--force")
	s.Keeper("unkeep", "--all").Fails(named.String(), sibling.String())
	refusedFor(unlabelled)
	s.Keeper("unkeep", "pvc/unlabelled").Fails("is waiting to delete it")
	report("Unknown", "Progressing", "Reconciliation in progress")
	s.Keeper("unkeep", "pvc/named").Fails("may be waiting")
	s.Kubectl("create", "role", "claims", "--verb", "*", "--resource", "pvc,secrets,configmaps,retentions").OK()
	s.Kubectl("create", "rolebinding", "claims", "--role", "claims", "--user", "owner").OK()
	s.Keeper("unkeep", "pvc/named", "--as", "owner").Fails("cannot be read")
	guarded(s, named, sibling, unlabelled)

	forced := s.Keeper("unkeep", "pvc/named", "--force")
	s.Contains(forced.OK()+forced.Stderr, "no longer kept", "may be waiting")
	report("True", "ReconciliationSucceeded", "Applied revision: 2")
	s.Keeper("unkeep", "--all").OK()
	deletable(s, named, sibling, unlabelled)
}

func TestUnkeepSaysWhenGitWillPutTheMarkBack(t *testing.T) {
	s := begin(t, worlds.Kept, 4).Story
	const marked = `annotations: {keeper.dev/keep: "true"}`
	s.Apply("---\n"+claim("name: flux, "+marked), "--server-side", "--field-manager", "kustomize-controller")
	s.Apply("---\n"+claim(`name: argo, labels: {keeper.dev/keep: "yes"}`), "--field-manager", "argocd-controller")
	s.Apply("---\n" + claim("name: script, "+marked))
	s.Apply("---\n"+claim("name: by-hand"), "--server-side", "--field-manager", "kustomize-controller")
	s.Keeper("keep", "pvc/by-hand").OK()
	for _, flag := range []string{"--dry-run=true", "--dry-run=false"} {
		ran := s.Keeper("unkeep", "pvc/flux", "pvc/argo", "pvc/script", "pvc/by-hand", flag)
		s.Contains(ran.OK(), "flux is free only until kustomize-controller puts", "argo is free only until argocd-controller puts", "by-hand is no longer kept")
		s.Contains(ran.Stderr, "script has keeper.dev/keep from kubectl-client-side-apply", "remove that in Git")
	}
	s.Untouched(s.Claim("flux"), s.Claim("argo"), s.Claim("script"), s.Claim("by-hand"))
}

func TestUnkeepAllFreesTheNamespaceOrSaysWhyNot(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	namespace, data := world.ClusterRef("Namespace", h.NS), h.Claim("db-data")
	h.Apply(policy("{releases: [db], keep: [{kind: pvc}]}"))
	h.Deploy("db", chartKeep()).OK()
	h.Deploy("old", chartKeep()).OK()
	h.Sealed("db", data, h.Ref("Secret", "db-auth"))
	h.Sealed("old", h.Ref("Secret", "old-auth"))
	h.Do("uninstall", "old").OK()
	h.Kubectl("delete", "keeppolicy/data").OK()
	h.Keeper("keep", world.Arg(namespace)).OK()

	for _, flag := range []string{"--dry-run=true", "--dry-run=false"} {
		ran := h.Keeper("unkeep", "--all", flag)
		ran.Fails(namespace.String()+" cannot be deleted", data.String(), "--force")
		h.Contains(ran.Stdout, "db-data is still kept, because its chart renders", "old-data is no longer kept")
	}
	h.Untouched(data, h.Claim("old-data"), h.Ref("Secret", "old-auth"))
	guarded(h.Story, namespace)

	h.Contains(h.Keeper("unkeep", "--all", "--force").OK(), "db-data is no longer kept. It now says keeper.dev/keep=false")
	deletable(h.Story, namespace)
	h.Untouched(namespace, h.Ref("Secret", "db-auth"))
	h.Keeper("unkeep", "--all", "-n", h.NS+"x").Fails("there is no namespace")
}

func TestUnkeepAllTakesBackTheMarkOfAnEmptyNamespace(t *testing.T) {
	s := begin(t, worlds.Kept, 4).Story
	namespace := world.ClusterRef("Namespace", s.NS)
	s.On(namespace, "label", object.KeepKey+"=on").OK()
	s.Keeper("unkeep", "--all", "--kind", "pvc").OK()
	guarded(s, namespace)
	s.Contains(s.Keeper("unkeep", "--all").OK(), namespace.String()+" is no longer kept")
	deletable(s, namespace)
}

func TestANamespaceAdminFreesTheNamespace(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	h.Apply(policy("{keep: [{kind: pvc}]}"))
	h.Deploy("db", world.Values{}).OK()
	h.Sealed("db", h.Claim("db-data"))
	h.Kubectl("delete", "keeppolicy/data").OK()
	h.Notice("db", "KeepStale")
	h.Kubectl("create", "rolebinding", "owner", "--clusterrole", "admin", "--user", "owner").OK()
	h.Contains(h.Keeper("unkeep", "--all", "--as", "owner").OK(), "db-data is no longer kept.\n")
	deletable(h.Story, world.ClusterRef("Namespace", h.NS), h.Claim("db-data"))
}

func TestAReleaseThatAKilledHelmLeftPendingDoesNotBlockUnkeep(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	h.Deploy("db", world.Values{}).OK()
	h.Keeper("keep", "pvc/db-data").OK()
	values := h.File(fmt.Sprintf("extra: [%q]", world.HookJob("never", "pre-upgrade")))
	h.Shell(fmt.Sprintf(`helm upgrade db %[1]s -f %[2]s -n %[3]s &
until kubectl get job/never -n %[3]s; do sleep 0.1; done
kill -9 $!`, world.Chart("app"), values, h.NS)).OK()
	h.Contains(h.Keeper("unkeep", "--all").OK(), "db-data is no longer kept")
	h.Contains(h.Do("status", "db").OK(), "pending-upgrade")
	deletable(h.Story, world.ClusterRef("Namespace", h.NS), h.Claim("db-data"))
}

// It stops the shared controller, so it runs beside no other test.
func TestUnkeepOfAClaimFreesItsVolume(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	disk := world.ClusterRef("PersistentVolume", h.NS)
	h.Apply("---\n" + volume(h.Story, "db-data", ""))
	h.Deploy("db", world.Values{Claim: world.ClaimValues{Volume: disk.Name}}).OK()
	h.StopKeeper()
	h.Keeper("keep", "pvc/db-data").OK()
	guarded(h.Story, disk)
	h.Keeper("unkeep", "pvc/db-data").OK()
	freed(h.Story, disk)
}

// freed checks that a command has freed the objects with no controller. Once that is back, it removes the note that gets them past the register.
func freed(s *world.Story, refs ...object.Ref) {
	s.Helper()
	deletable(s, refs...)
	s.StartKeeper()
	s.Untouched(refs...)
}

func TestUnkeepEndsTheKeepOfAReleaseWhoseRetentionWasDeleted(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	all := []object.Ref{h.Claim("db-data"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config")}
	h.Deploy("db", world.Values{}).OK()
	h.Keeper("keep", "release/db", "--kind", "All").OK()
	h.Holds("db", v1alpha1.StateSealed, all...)
	h.StopKeeper()
	h.Kubectl("delete", "retention/db").OK()
	h.Contains(h.Keeper("unkeep", "release/db", "--dry-run").OK(), "db-config is no longer kept. (dry run)")
	h.Keeper("unkeep", "release/db").OK()
	h.NoRetention("db")
	freed(h.Story, all...)
}

// The broken API troubles every story, so it runs beside no other test.
func TestUnkeepAllSaysThatAnAPIGroupDoesNotAnswer(t *testing.T) {
	s := worlds.Kept.Story(t)
	service, namespace := world.ClusterRef("APIService.apiregistration.k8s.io", "v1."+s.Group()), world.ClusterRef("Namespace", s.NS)
	s.Apply("---\n" + claim("name: data"))
	s.Keeper("keep", "pvc/data").OK()
	s.StopKeeper()
	// The Service does not exist, so the API server has nothing to connect to.
	s.Apply("---\n" + document("apiregistration.k8s.io/v1", "APIService", "name: "+service.Name,
		"spec: {group: "+s.Group()+", version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: "+s.NS+", name: absent} }"))
	discovers := func(whole bool) {
		s.Eventually(func() error {
			if _, _, err := discovery.NewDiscoveryClientForConfigOrDie(s.Config).ServerGroupsAndResources(); (err == nil) != whole {
				return errors.Join(errors.New("discovery has not changed yet"), err)
			}
			return nil
		})
	}
	t.Cleanup(func() { s.On(service, "delete", "--ignore-not-found").OK() })
	discovers(false)

	s.Keeper("unkeep", "--all").Fails("does not answer: "+s.Group(), "--force")
	s.Keeper("audit").Fails("is incomplete", s.Group())
	s.Keeper("unkeep", world.Arg(namespace)).Fails("cannot be listed", "--force")
	guarded(s, namespace)
	s.Keeper("unkeep", world.Arg(namespace), "--force").OK()
	deletable(s, namespace)
	s.On(service, "delete").OK()
	discovers(true)
}
