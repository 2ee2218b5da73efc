package health

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

// begin starts a cluster with Flux and Argo CD, if the real program is at hand.
func begin(t *testing.T, program string) (*world.Story, *gitopsrig.Rig) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(os.Getenv("UPSTREAM_BIN"), program)); err != nil || os.Getenv("UPSTREAM_CRDS") == "" || testing.Short() {
		fmt.Printf("skipped %s: it needs a control plane, %s in UPSTREAM_BIN, and UPSTREAM_CRDS\n", t.Name(), program)
		t.SkipNow()
	}
	w := world.Fresh(t)
	rig, err := gitopsrig.Start(t.Context(), w)
	s := w.Story(t)
	s.Check(err)
	return s, rig
}

// verdicts are how a tool says each thing.
type verdicts struct {
	// of returns all that the tool says of the app keeper or policies.
	of             func(app string) string
	ready, unready string
	podsDown       []string
}

// tellHealth has the tool install Keeper and its policies, and then breaks and mends each.
func tellHealth(s *world.Story, git *gitopsrig.Git, tool verdicts, create func()) {
	says := func(app string, phrases ...string) {
		s.Helper()
		s.Eventually(func() error {
			said := tool.of(app)
			for _, phrase := range phrases {
				if !strings.Contains(said, phrase) {
					return fmt.Errorf("%q is missing from what is said of %s: %s", phrase, app, said)
				}
			}
			s.Log(app, said)
			return nil
		})
	}
	policies := func(kind, except string) gitopsrig.Paths {
		return gitopsrig.Paths{"policies": {
			`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: all}, spec: {keep: [{kind: ` + kind + `}]}}`,
			`{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: own, namespace: ` + s.NS + `}, spec: {keep: [{kind: ` + kind + `}]}}`,
			`{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: month}, spec: {retainFor: 30d, except: [` + except + `]}}`,
		}}
	}
	manifests := s.Kubectl("kustomize", filepath.Join(testenv.RepoRoot(), "config", "default")).OK()
	pods := s.RunPods()
	git.Commit(gitopsrig.Paths{"keeper": {manifests}, "policies": nil})
	create()
	says("keeper", tool.ready)
	git.Commit(policies("pvc", "{name: cache}"))
	s.Says(world.ClusterRef("ClusterKeepPolicy.keeper.dev", "all"), "NoMatch")
	says("policies", tool.ready)

	s.Log("policies of each kind do not hold")
	git.Commit(policies("volumez", "{}"))
	says("policies", tool.unready, "NotUnderstood", "volumez", "Invalid")
	git.Commit(policies("pvc", "{name: cache}"))
	says("policies", tool.ready)

	s.Log("a commit turns the guard off")
	bound := "  policyName: " + object.GuardName + "\n"
	s.Contains(manifests, bound)
	git.Commit(gitopsrig.Paths{"keeper": {strings.Replace(manifests, bound, "  policyName: none\n", 1)}})
	says("keeper", tool.unready, "GuardNotEnforced")
	git.Commit(gitopsrig.Paths{"keeper": {manifests}})
	says("keeper", tool.ready)

	s.Log("the controller crashes")
	pods.Crashing.Store(true)
	says("keeper", tool.podsDown...)
	pods.Crashing.Store(false)
	says("keeper", tool.ready)

	s.Log("somebody scales it to nothing")
	s.On(object.Controller, "scale", "--replicas=0").OK()
	says("keeper", tool.unready, "ControllerStopped")
}

func TestAKustomizationTellsWhetherTheClusterIsProtected(t *testing.T) {
	s, rig := begin(t, "kustomize-controller")
	git := rig.In(s)
	var home *world.Story
	tellHealth(s, git, verdicts{
		of: func(app string) string {
			ready := world.ReadyOf(home.Get(home.Ref("Kustomization.kustomize.toolkit.fluxcd.io", app)))
			return ready.Text("reason") + ": " + ready.Text("message")
		},
		ready: "ReconciliationSucceeded", unready: "HealthCheckFailed", podsDown: []string{"HealthCheckFailed", "no such key: No pod of the controller is ready."},
	}, func() {
		home = git.Draft(gitopsrig.Flux, "keeper", gitopsrig.Options{}).Home
		// Flux takes no timeout below thirty seconds, and retries here after one.
		home.Apply(strings.NewReplacer("namespace: flux-system", "namespace: "+home.NS, "name: flux-system", "name: repo",
			"clusters/production/keeper/install", "keeper", "clusters/production/keeper/", "", "keeper-policies", "policies", "interval: 2m", "interval: 5s", "timeout: 1m", "timeout: 30s").Replace(sample(s, "flux/kustomizations.yaml")))
	})
}

func TestAnApplicationTellsWhetherTheClusterIsProtected(t *testing.T) {
	// Otherwise the health of each object is only in Argo CD's cache, from where its UI and its CLI show it.
	t.Setenv("ARGOCD_APPLICATION_CONTROLLER_PERSIST_RESOURCE_HEALTH", "true")
	s, rig := begin(t, "argocd")
	git := rig.In(s)
	s.On(object.NewRef(object.ConfigMapKind, "argocd", "argocd-cm"), "patch", "--patch-file", s.File(sample(s, "argocd/health.yaml"))).OK()
	apps := map[string]object.Ref{}
	tellHealth(s, git, verdicts{
		of: func(app string) string {
			status := object.Mapping(s.Get(apps[app]).Object).Child("status")
			said := status.Child("sync").Text("status") + " and " + status.Child("health").Text("status")
			for _, resource := range status.Children("resources") {
				said += " " + resource.Child("health").Text("message")
			}
			return strings.Join(strings.Fields(said), " ") + "; last sync: " + status.Child("operationState").Text("message")
		},
		ready: "Synced and Healthy", unready: "and Degraded", podsDown: []string{"and Progressing", "0 of 1 updated replicas are available"},
	}, func() {
		for _, app := range []string{"keeper", "policies"} {
			apps[app] = git.Create(gitopsrig.Argo, app, gitopsrig.Options{}).Ref
		}
		// Argo CD tracks no CRD, so it would see that Keeper's are established only at its next look, in some minutes.
		s.Says(object.Health, "Protected")
		s.Eventually(func() error {
			if health := object.Mapping(s.Get(apps["keeper"]).Object).Child("status").Child("health").Text("status"); health != "Healthy" {
				s.On(apps["keeper"], "annotate", "--overwrite", "argocd.argoproj.io/refresh=normal").OK()
				return errors.New("the Application is " + health)
			}
			return nil
		})
	})
}
