package flux

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

const retentionOfApps = "apps.kustomization.keeper.dev"

// renderedClaim is the chart's claim as a plain manifest.
func (s story) renderedClaim(annotations map[string]string) *corev1.PersistentVolumeClaim {
	s.Helper()
	var claim corev1.PersistentVolumeClaim
	s.Check(yaml.UnmarshalStrict([]byte(claimTemplate("db-data", "")), &claim))
	claim.Namespace, claim.Annotations = s.NS, annotations
	return &claim
}

func TestSwapOfAHelmReleaseForItsManifests(t *testing.T) {
	withControl(t, func(s story) {
		claim, apps := s.Claim("db-data"), s.flux.Kustomization("apps")
		apps.Commit(s.flux.Draft("db", world.Values{}, nil))
		s.flux.Ready("db")
		s.On(claim, "annotate", object.KeepKey+"=true").OK()
		s.guarded("db", claim)
		noted := s.Note(claim)

		apps.Commit(s.renderedClaim(nil))
		s.removed("db")
		noted.Survive()
		if s.Bare {
			return
		}

		apps.Commit(s.renderedClaim(map[string]string{"note": "a later commit"}))
		s.guarded(retentionOfApps, claim)
		s.annotated(claim, object.KeepKey, "true")
		s.On(claim, "delete", "--dry-run=server").Fails("is kept")
		apps.Commit()
		noted.Remain()
	})
}

func TestMarkFromGitIsRemovedInGit(t *testing.T) {
	s := withKeeper(t)
	claim, apps := s.Claim("db-data"), s.flux.Kustomization("apps")
	apps.Commit(s.renderedClaim(map[string]string{object.KeepKey: "true"}))
	s.guarded(retentionOfApps, claim)

	apps.Commit(s.renderedClaim(nil))
	s.Untouched(claim)
	s.annotated(claim, object.KeepKey, "")
	apps.Commit()
	s.Gone(claim)
}
