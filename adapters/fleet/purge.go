package fleet

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// A deleted GitRepo with deleteNamespace first removes its bundles, and then deletes the
// Namespace. If the guard refuses that, the GitRepo stays when its releases are long gone.

var repos = app.Source{Kind: RepoKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	if u.GetDeletionTimestamp() == nil {
		return app.Digest{}, nil
	}
	var repo repoFields
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &repo)
	namespace := repo.namespaceToDelete()
	if namespace == "" || exempt(namespace) {
		return app.Digest{}, err
	}
	return app.Digest{Concerns: []object.Ref{purgersOf(namespace)}, Apps: []object.AppKey{{Namespace: namespace, Name: object.Unmanaged}}}, nil
}}

// purgersOf is the name under which the deleted GitRepos that wait to delete a Namespace are read.
func purgersOf(namespace string) object.Ref { return object.NewRef(RepoKind, "", namespace) }

// stuckRepos lists the GitRepos that cannot go, because the guard refuses the deletion of the Namespace.
func stuckRepos(ctx context.Context, from app.Reader, settings object.Settings, namespace string) []app.Found {
	cache := app.CacheOf(from)
	if cache == nil {
		return nil
	}
	found, _ := cache.Read(ctx, repos, purgersOf(namespace)) // it serves only a notice
	if len(found) == 0 {
		return nil
	}
	if o := cache.Look(ctx, object.NewRef(object.NamespaceKind, "", namespace)).Object; o == nil || !settings.Guards(o) {
		return nil
	}
	return found
}

// explainPurge answers for the Namespace itself, whatever keeps it, so that the event goes on the GitRepo.
func explainPurge(ctx context.Context, from app.Reader, release *helm.Release) *helm.Parent {
	stuck := stuckRepos(ctx, from, release.Settings, release.Key.Namespace)
	if len(stuck) == 0 {
		return nil
	}
	parent := &helm.Parent{Parent: app.Parent{Tool: toolName, Object: stuck[0].Object}}
	for _, found := range stuck {
		repo := found.Object.Ref
		parent.Notices = append(parent.Notices, app.Noticef(app.Advice, "DependencyWins",
			"%s stays Terminating, because it has deleteNamespace and Namespace %s is kept. To let it go and keep the Namespace, run: %s",
			repo, release.Key.Namespace,
			phrase.Command("kubectl", "patch", "gitrepo", repo.Name, "-n", repo.Namespace, "--type", "merge", "-p", `{"spec":{"deleteNamespace":false}}`)))
	}
	return parent
}
