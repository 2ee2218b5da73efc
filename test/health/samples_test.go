// Package health installs Keeper from the folders in config/samples with the real Fleet, Flux and Argo CD, and shows that they tell whether
// a cluster is protected. Without those programs its tests are skipped; test/faults and test/fleet test the conditions that they read.
package health

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

func sample(s *world.Story, name string) string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.RepoRoot(), "config", "samples", name))
	s.Check(err)
	return string(text)
}

// copyFolder runs the first block under a heading of docs/install.md, which copies a folder from Keeper's checkout into a repository.
func copyFolder(s *world.Story, heading, repository string) {
	s.Helper()
	s.Helm(4).Shell("cd " + testenv.RepoRoot() + "\nREPO=" + repository + "\n" + s.Blocks("install.md", heading)[0]).OK()
}

// edit replaces texts in a file, each of which has to be there.
func edit(s *world.Story, path string, oldAndNew ...string) {
	s.Helper()
	text, err := os.ReadFile(path)
	s.Check(err)
	for i := 0; i < len(oldAndNew); i += 2 {
		s.Contains(string(text), oldAndNew[i])
	}
	s.Check(os.WriteFile(path, []byte(strings.NewReplacer(oldAndNew...).Replace(string(text))), 0o600))
}

// productionIsProtected asserts that the policy which each folder has is in force.
func productionIsProtected(s *world.Story) {
	s.Helper()
	s.Says(object.Health, "Protected")
	s.Kubectl("label", "namespace", s.NS, "environment=production").OK()
	s.Apply(s.DiskClaim("orders", ""))
	s.Says(world.ClusterRef("ClusterKeepPolicy.keeper.dev", "production-volumes"), "Holding")
	s.Keeper("wait", "pvc/orders").OK()
	s.On(s.Claim("orders"), "delete").Fails("production-volumes")
}

func TestTheFolderForFlux(t *testing.T) {
	s, rig := begin(t, "kustomize-controller")
	s.RunPods()
	charts := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer charts.Close()
	address, scratch := charts.Listener.Addr().String(), t.TempDir()
	s.Helm(4).Do("package", filepath.Join(testenv.RepoRoot(), "charts", "keeper"), "--version", "0.1.0", "-d", scratch).OK()
	s.Helm(4).Do("push", filepath.Join(scratch, "keeper-0.1.0.tgz"), "oci://"+address+"/charts", "--plain-http").OK()

	home := s.StoryIn(t, "flux-system")
	checkout := rig.Bootstrap(home)
	copyFolder(s, "With Flux", checkout.Dir())
	edit(s, filepath.Join(checkout.Dir(), "clusters/production/keeper", "install/keeper.yaml"),
		"keeper.invalid/charts/keeper", address+"/charts/keeper\n  insecure: true",
		"kind: OCIRepository\nmetadata:\n", "kind: OCIRepository\nmetadata:\n  labels: {"+gitopsrig.RealSources+": 'true'}\n")
	checkout.Push()
	for _, name := range []string{"flux-system", "keeper", "keeper-policies"} {
		ref := home.Ref("Kustomization.kustomize.toolkit.fluxcd.io", name)
		home.Get(ref)
		home.On(ref, "wait", "--for=condition=Ready", "--timeout=3m").OK()
	}
	if events := home.Kubectl("get", "events").OK(); strings.Contains(events, "no matches for kind") {
		t.Errorf("a policy was applied before its CRD:\n%s", events)
	}
	productionIsProtected(s)
}

func TestTheFolderForArgoCD(t *testing.T) {
	s, rig := begin(t, "argocd")
	s.RunPods()
	checkout := rig.Checkout(s, nil)
	copyFolder(s, "With Argo CD", checkout.Dir())
	edit(s, filepath.Join(checkout.Dir(), "keeper", "application.yaml"), "https://git.example.com/platform", "file://"+checkout.Dir())
	checkout.Push()
	s.Helm(4).Shell("cd " + checkout.Dir() + "\n" + s.Blocks("install.md", "With Argo CD")[1]).OK()
	application := object.Ref{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "keeper"}
	s.On(application, "wait", "--for=jsonpath={.status.operationState.phase}=Succeeded", "--timeout=3m").OK()
	productionIsProtected(s)

	keeper := s.Note(object.GuardPolicy, object.GuardBinding, object.Controller)
	s.On(application, "patch", "--type=merge", "-p", `{"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}`).OK()
	s.On(application, "delete", "--wait=false").OK()
	s.Gone(application)
	keeper.Remain()
	s.On(s.Claim("orders"), "delete").Fails("is kept")
}
