package commands

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

const atOnce = "would at once delete data"

// ownedBy is the metadata that gives an object an owner.
func ownedBy(s *world.Story, ref object.Ref) string {
	owner := s.Get(ref)
	return "ownerReferences: [{apiVersion: " + owner.GetAPIVersion() + ", kind: " + ref.Kind + ", name: " + ref.Name + ", uid: " + string(owner.GetUID()) + "}]"
}

// stuckGitRepo deletes a GitRepo with deleteNamespace, which stays terminating.
func stuckGitRepo(s *world.Story) object.Ref {
	s.Serve("fleet.cattle.io", "GitRepo")
	repo := s.Ref("GitRepo.fleet.cattle.io", "app")
	s.Apply("---\n" + document("fleet.cattle.io/v1", "GitRepo", "name: app, finalizers: [test.invalid/hold]", "spec: {deleteNamespace: true, targetNamespace: "+s.NS+"}"))
	s.On(repo, "delete", "--wait=false").OK()
	return repo
}

func TestUnkeepStopsWhereFleetIsWaitingToDeleteTheNamespace(t *testing.T) {
	s := begin(t, worlds.Kept, 4).Story
	namespace, first, last := world.ClusterRef("Namespace", s.NS), s.Claim("first"), s.Claim("last")
	s.Apply("---\n" + claim("name: first") + "---\n" + claim("name: last"))
	s.Keeper("keep", "pvc/first", "pvc/last").OK()
	s.Kubectl("create", "rolebinding", "tenant", "--clusterrole", "admin", "--user", "tenant").OK()
	repo := stuckGitRepo(s)

	s.Notice(object.Unmanaged, "DependencyWins")
	s.Keeper("unkeep", "pvc/first", "pvc/last", "--as", "tenant").Fails(atOnce, "Fleet is still trying")
	s.Keeper("unkeep", "pvc/first").OK() // the other claim still holds the Namespace
	for _, target := range []string{"pvc/last", "--all"} {
		s.Keeper("unkeep", target).Fails(atOnce, repo.String(), first.String(), last.String(), "deleteNamespace off", "--force")
	}
	guarded(s, last, namespace)
	forced := s.Keeper("unkeep", "pvc/last", "--force")
	s.Contains(forced.OK()+forced.Stderr, "will take it at once")
	deletable(s, last, namespace)
}

// It stops the shared controller, so it runs beside no other test.
func TestUnkeepDoesNotHandAClaimToTheGarbageCollector(t *testing.T) {
	s := worlds.Kept.Story(t)
	owner := s.Ref("ConfigMap", "owner")
	s.Apply("---\n" + document("v1", "ConfigMap", "name: owner", ""))
	s.Apply("---\n" + claim("name: data, "+ownedBy(s, owner)))
	s.Keeper("keep", "pvc/data").OK()
	s.StopKeeper()
	s.On(owner, "delete").OK()
	s.Keeper("unkeep", "pvc/data", "--dry-run").Fails(atOnce, "garbage collector")
	// The command first does what the controller would have done.
	s.Keeper("unkeep", "pvc/data").OK()
	if data := s.Get(s.Claim("data")); len(data.GetOwnerReferences()) > 0 || data.GetDeletionTimestamp() != nil {
		t.Errorf("the claim was freed while its owner could take it: %v", data.Object["metadata"])
	}
}

func TestUnkeepStopsWhereAKustomizationIsRetryingItsPrune(t *testing.T) {
	s := begin(t, worlds.Kept, 4).Story
	s.Serve("kustomize.toolkit.fluxcd.io", "Kustomization")
	owner := s.Ref("ConfigMap", "owner")
	applied := ", labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: " + s.NS + "}"
	s.Apply("---\n" + document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: apps", "spec: {prune: true}") + "---\n" + claim("name: data"+applied) +
		"---\n" + document("v1", "ConfigMap", "name: owner"+applied, "") + "---\n" + document("v1", "ConfigMap", "name: plain"+applied, ""))
	s.Apply("---\n" + claim("name: owned, "+ownedBy(s, owner)) + "---\n" + claim("name: unlabelled"))
	s.Keeper("keep", "pvc/data", "pvc/unlabelled", "cm/owner", "cm/plain").OK()
	fail := func(reason string) {
		s.Kubectl("patch", "kustomization/apps", "--subresource=status", "--type=merge", "-p",
			`{"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "`+reason+`"}]}}`).OK()
	}

	fail("PruneFailed")
	s.Keeper("unkeep", "pvc/data", "cm/owner").Fails(atOnce, "Kustomization "+s.NS+"/apps", s.Claim("data").String(), s.Claim("owned").String())
	guarded(s, s.Claim("data"), owner)
	plain := s.Keeper("unkeep", "cm/plain")
	s.Contains(plain.OK()+plain.Stderr, "will take it at once")
	fail("HealthCheckFailed")
	s.Keeper("unkeep", "pvc/data").OK()

	s.Kubectl("create", "rolebinding", "tenant", "--clusterrole", "admin", "--user", "tenant").OK()
	blind := s.Keeper("unkeep", "pvc/unlabelled", "--as", "tenant")
	s.Contains(blind.OK()+blind.Stderr, "no longer kept", "Kustomizations cannot be listed")
}

func TestATenantFreesTheLastKeepInANamespaceThatFluxApplies(t *testing.T) {
	s := begin(t, worlds.Kept, 4).Story
	s.Serve("kustomize.toolkit.fluxcd.io", "Kustomization")
	s.On(world.ClusterRef("Namespace", s.NS), "label", "kustomize.toolkit.fluxcd.io/name=tenants", "kustomize.toolkit.fluxcd.io/namespace=flux-system").OK()
	s.Apply("---\n" + claim("name: data"))
	s.Keeper("keep", "pvc/data").OK()
	s.Kubectl("create", "rolebinding", "tenant", "--clusterrole", "admin", "--user", "tenant").OK()
	freed := s.Keeper("unkeep", "pvc/data", "--as", "tenant")
	s.Contains(freed.OK()+freed.Stderr, "no longer kept", "Kustomization flux-system/tenants cannot be read")
}

func TestAnOwnerOfWhatIsInUseIsNoOrphan(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	h.Serve(h.Group(), "Database")
	database := func(name string) string { return document(h.Group()+"/v1", "Database", "name: "+name+", "+keep, "") }
	owned := func(name string) string { return ", " + ownedBy(h.Story, h.Ref("Database."+h.Group(), name)) }
	pod := func(metadata, claim string) string {
		return "---\n" + document("v1", "Pod", metadata, "spec: {containers: [{name: a, image: a.invalid/a}], volumes: [{name: d, persistentVolumeClaim: {claimName: "+claim+"} }]}")
	}
	h.Deploy("db", extra(database("direct"), database("chain"), database("pods"), database("idle"))).OK()
	h.Do("uninstall", "db").OK()
	h.Apply("---\n" + document("v1", "ConfigMap", "name: link"+owned("chain"), ""))
	h.Kubectl("create", "-f", h.File("---\n"+claim("name: a"+owned("direct"))+"---\n"+claim("name: b, "+ownedBy(h.Story, h.Ref("ConfigMap", "link")))+
		"---\n"+claim("name: c")+"---\n"+claim("name: d"+owned("idle"))+pod("name: a", "a")+pod("name: b", "b")+pod("name: c"+owned("pods"), "c"))).OK()

	ran := h.Keeper("list", "--orphaned", "-o", "name")
	if names := ran.OK(); names != "database."+h.Group()+"/idle\n" {
		t.Errorf("names: %q", names)
	}
	h.Contains(ran.Stderr, "it owns "+h.Claim("b").String())
}

// A ClusterKeepPolicy shows in every audit, so it runs beside no other test.
func TestAuditReportsAPolicyThatIsNotUnderstood(t *testing.T) {
	s := worlds.Kept.Story(t)
	t.Cleanup(func() { s.Kubectl("delete", "clusterkeeppolicy", "invalid", "elsewhere", "--ignore-not-found").OK() })
	clusterWide := func(name, selector, kind string) string {
		return "---\n" + document("keeper.dev/v1alpha1", "ClusterKeepPolicy", "name: "+name, "spec: {namespaceSelector: "+selector+", keep: [{kind: "+kind+"}]}")
	}
	s.Apply(policy("{keep: [{kind: pcv}]}") + clusterWide("invalid", "{matchExpressions: [{key: team, operator: In}]}", "pvc") +
		clusterWide("elsewhere", "{matchLabels: {team: other} }", "pcv"))
	found := audited(s, 2, []string{"PolicyNotUnderstood invalid", "PolicyNotUnderstood data"}).Findings
	s.Contains(found[0].Message+found[1].Message, "namespaceSelector is not valid", "pcv")
	s.Kubectl("delete", "keeppolicy/data").OK()
}
