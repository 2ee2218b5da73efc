package gitops

import (
	"errors"
	"path/filepath"
	"regexp"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

func TestKeeperOutlastsItsOwnApplication(t *testing.T) {
	for _, control := range []bool{false, true} {
		t.Run(map[bool]string{false: "keeper", true: "control without its markers"}[control], func(t *testing.T) {
			if control {
				world.SkipRepeat(t)
			}
			w := world.Fresh(t)
			rig, err := gitopsrig.Start(t.Context(), w)
			s := story{Story: w.Story(t), tool: gitopsrig.Argo}
			s.Check(err)
			s.Git = rig.In(s.Story)

			manifests := s.Kubectl("kustomize", filepath.Join(testenv.RepoRoot(), "config", "default")).OK()
			if control {
				manifests = regexp.MustCompile(`(?m)^ *(argocd.argoproj.io/sync-options|helm.sh/resource-policy): .*\n`).ReplaceAllString(manifests, "")
			}
			s.Commit(paths{"keeper": {manifests}})
			a := s.Create(gitopsrig.Argo, "keeper", options{}).Green()
			s.applyGuardedClaim()
			parts := s.Note(object.GuardPolicy, object.GuardBinding, object.Ref{Group: "apps", Kind: "Deployment", Namespace: object.Namespace, Name: "keeper"})

			a.Delete()
			if parts.RemainUnless(control); !control {
				s.On(s.Claim("data"), "delete").Fails("is kept")
			}
		})
	}
}

// applyGuardedClaim makes the marked claim "data", and waits for a guard that is new to take hold.
func (s story) applyGuardedClaim() {
	s.Apply(s.claim("data", marked))
	s.Eventually(func() error {
		if s.On(s.Claim("data"), "delete", "--dry-run=server").Code == 0 {
			return errors.New("the claim is not guarded")
		}
		return nil
	})
}
