package gitops

import (
	"path/filepath"
	"regexp"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

func TestKeeperOutlastsACommitThatDropsItFromItsKustomization(t *testing.T) {
	for _, control := range []bool{false, true} {
		t.Run(map[bool]string{false: "keeper", true: "control without its markers"}[control], func(t *testing.T) {
			if control {
				world.SkipRepeat(t)
			}
			w := world.Fresh(t)
			rig, err := gitopsrig.Start(t.Context(), w)
			s := story{Story: w.Story(t), tool: gitopsrig.Flux}
			s.Check(err)
			s.Git = rig.In(s.Story)

			manifests := s.Kubectl("kustomize", filepath.Join(testenv.RepoRoot(), "config", "default")).OK()
			if control {
				manifests = regexp.MustCompile(`(?m)^ *kustomize.toolkit.fluxcd.io/prune: .*\n`).ReplaceAllString(manifests, "")
			}
			a := s.deploy("root", options{}, manifests, s.configMap("other", ""))
			s.applyGuardedClaim()
			parts := s.Note(object.GuardPolicy, object.GuardBinding, object.Controller)

			s.Commit(paths{"root": {s.configMap("last", "")}})
			a.Green()
			s.Gone(s.cm("other"))
			if parts.RemainUnless(control); !control {
				s.On(s.Claim("data"), "delete").Fails("is kept")
			}
		})
	}
}
