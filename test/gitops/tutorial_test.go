package gitops

import (
	"errors"
	"strings"
	"testing"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

// The test plays only the flux command, which asks Flux to look at once, and the pods, which would write to the disks.
func TestTheTutorial(t *testing.T) {
	w := world.Fresh(t)
	rig, err := gitopsrig.Start(t.Context(), w)
	s := w.StoryIn(t, "flux-system")
	s.Check(err)
	s.Kubectl("annotate", "storageclass", s.DiskClass(), "storageclass.kubernetes.io/is-default-class=true").OK()
	s.RunPods()
	checkout := rig.Bootstrap(s)
	follow := func(heading string, block int) string {
		s.Helper()
		script := s.Block("tutorial.md", heading, block)
		before, reconciles := strings.CutSuffix(script, "flux reconcile kustomization flux-system --with-source\n")
		out := s.Helm(4).Shell("cd " + checkout.Dir() + "\nKEEPER=" + testenv.RepoRoot() + "\nIMAGE=registry.invalid/keeper:v1\n" + before).OK()
		if t.Logf("%s%s", script, out); reconciles {
			checkout.Announce()
			s.Eventually(func() error {
				if applied := s.Kubectl("get", "kustomization/flux-system", "-o=jsonpath={.status.lastAppliedRevision}").OK(); !strings.HasSuffix(applied, checkout.Revision()) {
					return errors.New("the root Kustomization has applied only " + applied)
				}
				return nil
			})
		}
		return out
	}
	shop, blog := &world.Story{T: t, World: w, NS: "shop"}, &world.Story{T: t, World: w, NS: "blog"}

	follow("Deploy two apps", 0)
	s.Contains(follow("Deploy two apps", 1), "Exposed: 2 claims", "Kustomization flux-system/flux-system > Kustomization flux-system/shop")
	orders, posts := shop.Fill(shop.Claim("orders")), blog.Fill(blog.Claim("posts"))

	protected := strings.Join(strings.Fields(follow("Protect the cluster", 0)), " ")
	s.Contains(protected, "Not protected: 2 claims", "exposed 0", "covered 1", "kept 1")
	w.Bare = false
	kept := s.Note(orders.Claim, shop.Ref("Secret", "password"), world.ClusterRef("Namespace", "shop"))

	s.Contains(follow("Break it from Git", 0), "To the trash: 1Gi", "keeper trash restore pvc/posts -n blog")
	follow("Break it from Git", 1)
	s.Contains(follow("See what was saved", 0), "pvc/orders", "secret/password", "Orphaned", posts.Volume.Name)
	kept.Remain()
	s.Gone(shop.Ref("Deployment.apps", "shop"))

	follow("Restore what was not", 0)
	s.Contains(follow("Restore what was not", 1), "orders is kept")
	s.Get(blog.Ref("Deployment.apps", "blog"))
	posts.ReadThrough(posts.Claim)
	orders.ReadThrough(orders.Claim)
	kept.Remain()

	follow("Retire an app", 0)
	follow("Retire an app", 1)
	kept.Lost()
	orders.Trashed()
	follow("Retire an app", 2)
	orders.Wiped()
	posts.Intact()
}
