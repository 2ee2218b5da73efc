package flux

import (
	"os"
	"path/filepath"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// applySample creates the sample's HelmRelease, with the rig's chart and without waiting for a claim to bind.
func (s story) applySample(path string) {
	s.Helper()
	text, err := os.ReadFile(path)
	s.Check(err)
	var hr helmv2.HelmRelease
	s.Check(yaml.UnmarshalStrict(text, &hr))
	s.Apply(string(text), "--dry-run=server")
	draft := s.flux.Draft(hr.Name, world.Values{}, nil)
	hr.Namespace, hr.Spec.ChartRef, hr.Spec.Install = s.NS, draft.Spec.ChartRef, draft.Spec.Install
	s.Check(s.Client.Create(s.Context(), &hr))
	s.flux.Ready(hr.Name)
}

func TestSamples(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(testenv.RepoRoot(), "config", "samples", "flux-*.yaml"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no samples: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			withControl(t, func(s story) {
				native := filepath.Base(path) == "flux-post-renderer.yaml"
				s.applySample(path)
				if !native {
					s.guarded("db", s.Claim("db-data"))
				}
				noted := s.Note(s.Claim("db-data"))
				s.remove()
				if native {
					noted.Remain()
					s.Untouched(s.Claim("db-data"))
				} else {
					noted.Survive()
				}
			})
		})
	}
}

// The manual offers this to those who mind the failed first attempt, and the pause after it.
func TestAPostRendererSparesTheFailedUninstall(t *testing.T) {
	s := withKeeper(t)
	claim, password := s.Claim("db-data"), s.Ref("Secret", "db-auth")
	s.deploy("db", pruneDisabled(), func(spec *spec) {
		s.Check(yaml.UnmarshalStrict([]byte(`[{kustomize: {patches: [{target: {kind: "PersistentVolumeClaim|Secret"},
  patch: "{kind: Any, metadata: {name: any, annotations: {helm.sh/resource-policy: keep}}}"}]}}]`), &spec.PostRenderers))
	})
	s.AwaitTags(claim, password)
	noted := s.Note(claim, password)
	s.remove()
	noted.Remain()
	s.On(claim, "delete", "--dry-run=server").Fails("keeper")
	if n := s.flux.Events("db", helmv2.UninstallFailedReason); n > 0 {
		t.Errorf("the uninstall failed %d times", n)
	}
}
