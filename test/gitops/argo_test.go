package gitops

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

func syncOptions(value string) string {
	return `annotations: {argocd.argoproj.io/sync-options: "` + value + `"}`
}

func TestGitSetsTheSyncOptions(t *testing.T) {
	t.Parallel()
	under(t, gitopsrig.Argo, func(s story) {
		refs := []object.Ref{s.Claim("other"), s.Claim("half"), s.cm("opposite")}
		all := []string{
			s.claim("other", syncOptions("Validate=false")), s.claim("half", syncOptions("Delete=false")),
			s.configMap("opposite", `annotations: {argocd.argoproj.io/sync-options: "Prune=true,Delete=true", argocd.argoproj.io/compare-options: IncludeMutationWebhook=true}`),
		}
		a := s.deploy("db", options{}, all...)
		s.mark(refs[0])
		s.mark(refs[2])
		holds(a, guarded, refs...)
		a.Green()
		kept := s.Note(refs...)

		s.Commit(paths{"db": {s.configMap("new", "")}})
		a.Green()
		s.Get(s.cm("new"))
		holds(a, orphaned, refs...)
		if kept.Survive(); s.Bare {
			return
		}

		s.Commit(paths{"db": all})
		holds(a.Green(), guarded, refs...)
		a.Delete()
		holds(a, orphaned, refs...)
		kept.Remain()
	})
}

func TestLabelTracking(t *testing.T) {
	under(t, gitopsrig.Argo, func(s story) {
		gitopsrig.TrackByLabel(s.Story)
		claims := []object.Ref{s.Claim("plain"), s.Claim("data-db-0")}
		a := s.deploy("db", options{Children: "pvc"}, s.claim("plain", ""), s.secret("password"), s.statefulSet("app.kubernetes.io/instance: "+s.NS+"-db", "password"))
		holds(a, guarded, claims...)
		kept := s.Note(claims...)
		if s.Bare {
			s.Contains(a.Keeper("preview").OK(), "DATA LOSS", claims[1].String())
		}

		s.Commit(paths{"db": {s.configMap("new", "")}})
		s.Gone(s.Ref("Pod", "db-0"))
		a.Green()
		holds(a, orphaned, claims...)
		if kept.Survive(); s.Bare {
			return
		}
		a.Keeper("unkeep").OK()
		a.Green()
		kept.Remain()
	})
}

func TestTheAuditNamesTheHalfOfAKeep(t *testing.T) {
	t.Parallel()
	s := begin(worlds.Kept.Story(t), gitopsrig.Argo)
	s.deploy("db", options{}, s.configMap("prune", syncOptions("Prune=false")), s.configMap("delete", syncOptions("Delete=false")),
		s.claim("helm", "annotations: {helm.sh/resource-policy: keep}"), s.configMap("whole", syncOptions("Prune=false,Delete=false")))
	s.Contains(s.Keeper("audit").Stdout, "3 problems",
		"it stops a prune, but without Delete=false the object goes when the Application is deleted",
		"ConfigMap "+s.NS+"/delete says argocd.argoproj.io/sync-options=Delete=false, which Argo CD ignores when it prunes. That is half a keep",
		"says helm.sh/resource-policy=keep, which Argo CD ignores when it prunes. That is half a keep")
}

func TestAnApplicationSetStandsForItsApplications(t *testing.T) {
	t.Parallel()
	under(t, gitopsrig.Argo, func(s story) {
		claim, a := s.Claim("data"), s.deploy("db", options{}, s.claim("data", ""), s.configMap("config", ""))
		set := a.Home.Ref("ApplicationSet.argoproj.io", s.NS)
		a.Home.Apply("---\n{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: " + set.Name + "}}")
		s.Own(set, a.Ref)
		a.Home.Keeper("preview", world.Arg(set), "--fail-on", "data").Fails()
		if !s.Bare {
			a.Home.Keeper("keep", world.Arg(set), "--kind", "pvc").OK()
			a.Home.Keeper("preview", world.Arg(set), "--fail-on", "data").OK()
		}
		kept := s.Note(claim)
		s.On(set, "delete").OK()
		s.Gone(a.Ref, s.cm("config"))
		kept.Survive()
	})
}

func TestKeeperMayOnlyClearTheRecordOfAFailedSync(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	application := s.Ref("Application.argoproj.io", "idle")
	s.Apply(`---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: idle}, spec: {project: none, destination: {name: absent}}}`)
	patch := func(text string, flags ...string) world.Ran {
		return s.On(application, "patch", append(flags, "--type=merge", "-p", text)...)
	}
	const asKeeper, clearing = "--as=system:serviceaccount:keeper-system:keeper", `{"status": {"operationState": null}}`
	state := func(phase string) string {
		return `{"status": {"sync": {"status": "Synced"}, "operationState": {"operation": {}, "startedAt": "2030-01-01T00:00:00Z", "phase": "` + phase + `"}}}`
	}
	// Keeper has no right to get an object, which kubectl's patch needs.
	s.Kubectl("create", "role", "get", "--verb=get", "--resource=applications.argoproj.io").OK()
	s.Kubectl("create", "rolebinding", "get", "--role=get", "--serviceaccount=keeper-system:keeper").OK()
	patch(state("Running")).OK()
	patch(clearing, asKeeper).Fails("Keeper may change only")
	patch(state("Failed")).OK()
	for _, other := range []string{`{"operation": {"sync": {}}}`, `{"spec": {"project": "default"}, "status": {"operationState": null}}`, state("Succeeded")} {
		patch(other, asKeeper).Fails("Keeper may change only")
	}
	patch(clearing, asKeeper).OK()
}
