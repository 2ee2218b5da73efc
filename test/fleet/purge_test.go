package fleet

import (
	"fmt"
	"slices"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

func TestAGitRepoThatIsStuckOnDeleteNamespaceIsExplained(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.Serve("fleet.cattle.io", "GitRepo")
		repo := a.Ref("GitRepo.fleet.cattle.io", "shop")
		a.Apply(fmt.Sprintf(`{apiVersion: fleet.cattle.io/v1, kind: GitRepo, metadata: {name: shop, finalizers: [test.invalid/hold]},
  spec: {deleteNamespace: true, targetNamespace: %s}}`, a.NS))
		a.git.Options.DeleteNamespace = true
		marked(a)

		// Fleet's controller removes the bundles first, and then fails on the Namespace.
		a.On(repo, "delete", "--wait=false").OK()
		a.remove()
		deleteNamespace(a)
		a.Holds(a.release(), v1alpha1.StateOrphaned, a.claim())
		a.Contains(a.Notice(a.release(), "DependencyWins"), a.claim().String(), "deleteNamespace")
		a.Contains(a.Notice(object.Unmanaged, "DependencyWins"), repo.String(), "kubectl patch gitrepo shop")
		a.Contains(a.Event(repo, "DependencyWins"), "stays Terminating")

		a.On(repo, "patch", "--type=merge", "-p", `{"spec":{"deleteNamespace":false}}`).OK()
		a.NoRetention(object.Unmanaged)
		a.Retention(a.release(), func(r *v1alpha1.Retention) error {
			if slices.ContainsFunc(r.Status.Notices, func(n v1alpha1.Notice) bool { return n.Reason == "DependencyWins" }) {
				return fmt.Errorf("%s is still said to be stuck", repo)
			}
			return nil
		})
	}, chart)
}
