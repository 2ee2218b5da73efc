package preview

import (
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func (s scene) tagged(refs ...object.Ref) {
	s.Helper()
	for _, ref := range refs {
		s.Eventually(func() error {
			if s.Get(ref).GetAnnotations()[object.TagAnnotation] == "" {
				return errUnsettled
			}
			return nil
		})
	}
}

func TestWhatKeeperKeeps(t *testing.T) {
	s := stage(t, worlds.Kept, "kept")
	s.install("db", claim("data", "1Gi", ""), plain("Secret", "auth"), plain("ConfigMap", "config"), statefulSet("main", "Delete"))
	s.tied("main")
	s.annotate(s.Claim("data"), object.PolicyKey, "keep")
	s.annotate(s.Claim("data-main-0"), object.KeepKey, "true")
	s.Sealed("db", s.Claim("data"), s.Ref("Secret", "auth"))

	s.Helm(3).Do("install", "late", s.chart(claim("late", "1Gi", "")), "--labels", object.SealingKey+"=late").OK()
	s.annotate(s.Claim("late"), object.KeepKey, "true")
	s.Holds("late", v1alpha1.StateGuarded, s.Claim("late"))

	s.install("flux", claim("flux", "1Gi", "", labelled("helm", s.NS, "flux"), noPrune))
	s.create(helmRelease(s.NS, "flux", ""))
	s.tagged(s.Claim("flux"), world.ClusterRef("Namespace", s.NS))

	s.golden("release/db", "release/late", "helmrelease/flux", "pvc/data", "namespace/kept")
	s.exits(0, "data", "release/db")
}

// The fix that a preview offers has to work where it is offered.
func TestTheFixForAnIgnoredMarkWorksWithoutKeeperInstalled(t *testing.T) {
	s := stage(t, worlds.Bare, "fix")
	s.install("db", claim("data", "1Gi", ""))
	s.annotate(s.Claim("data"), object.PolicyKey, "keep")
	s.exits(2, "marked", "release/db")
	s.Keeper(strings.Fields(s.result("release/db").IgnoredMarks[0].Command)[1:]...).OK()
	s.exits(0, "any", "release/db")
	data := s.Note(s.Claim("data"))
	s.Helm(3).Do("uninstall", "db").OK()
	data.Remain()
}

// With no controller a policy keeps nothing, and in audit mode neither does a mark.
func TestRequestsThatDoNotHoldYet(t *testing.T) {
	t.Parallel()
	w := world.Fresh(t)
	s := scene{w.StoryIn(t, "pending")}
	_, err := w.Install(t.Context())
	s.Check(err)
	s.install("db", claim("data", "1Gi", ""), plain("Secret", "auth"))
	s.annotate(s.Ref("Secret", "auth"), object.KeepKey, "true")
	s.create(document("keeper.dev/v1alpha1", "KeepPolicy", "claims", "spec: {keep: [{kind: PersistentVolumeClaim}]}"))
	enforcing := s.preview("release/db").OK()
	_, err = w.Install(t.Context(), "--mode", "audit")
	s.Check(err)
	s.pin("pending.txt", enforcing+"\n"+s.preview("release/db").OK())
}

func TestAPreviewDoesNotCountOnAGuardThatGoesToo(t *testing.T) {
	t.Parallel()
	w := world.Fresh(t)
	s := scene{w.StoryIn(t, "together")}
	_, err := w.Install(t.Context())
	s.Check(err)
	owner := world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", "everything")
	s.create(clusterRole(owner.Name), claim("data", "1Gi", ""))
	s.annotate(s.Claim("data"), object.KeepKey, "true")
	s.own(s.Claim("data"), owner)
	s.exits(0, "data", world.Arg(owner))

	s.own(object.GuardBinding, owner)
	s.exits(2, "data", world.Arg(owner))
	s.Contains(s.preview(world.Arg(owner)).OK(), "also removes Keeper's guard")
}
