package fleet

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file follows Fleet 0.16.

const deleteNamespace = "deleteNamespace"

// ParentKinds implements cascade.Controller.
func (*Agent) ParentKinds() []schema.GroupKind {
	return []schema.GroupKind{RepoKind, HelmOpKind, BundleKind, DeploymentKind}
}

// Finalizers implements cascade.Controller.
func (*Agent) Finalizers() []string {
	return []string{Group + "/gitrepo-finalizer", Group + "/helmop-finalizer", Group + "/bundle-finalizer", Group + "/bundle-deployment-finalizer"}
}

// Drives implements cascade.Controller.
func (a *Agent) Drives(o *object.Object) bool {
	return o.Ref.Group == Group && slices.Contains(a.ParentKinds(), o.Ref.GroupKind())
}

// Follow implements cascade.Controller.
func (*Agent) Follow(w *cascade.Walk, n *cascade.Node) {
	switch n.GroupKind() {
	case RepoKind, HelmOpKind:
		for _, bundle := range bundlesOf(w.Reading, n.Ref) {
			w.Remove(n, bundle, cascade.Attempt{Cause: "made from the " + n.Kind})
		}
		// Fleet deletes the Namespace in this cluster, wherever the bundles went.
		switch namespace, _ := namespaceToDelete(w.Reading, n.Ref); {
		case namespace == "":
		case exempt(namespace):
			w.Leave(n, object.NewRef(object.NamespaceKind, "", namespace), "Fleet exempts it from "+deleteNamespace)
		default:
			w.RemoveNamed(n, object.NewRef(object.NamespaceKind, "", namespace), cascade.Attempt{Cause: deleteNamespace})
		}
	case BundleKind:
		for _, o := range w.List(DeploymentKind, "") {
			if o.Labels[BundleNameLabel] == n.Name && o.Labels[BundleNamespaceLabel] == n.Namespace {
				w.Remove(n, o, cascade.Attempt{Cause: "deploys the Bundle"})
			}
		}
	case DeploymentKind:
		followDeployment(w, n)
	}
}

// bundlesOf lists the Bundles of a GitRepo or a HelmOp.
func bundlesOf(r *cascade.Reading, source object.Ref) []*object.Object {
	return madeFrom(source, slices.Clone(r.List(BundleKind, source.Namespace)))
}

// madeFrom removes the Bundles of other sources.
func madeFrom(source object.Ref, bundles []*object.Object) []*object.Object {
	label := RepoLabel
	if source.GroupKind() == HelmOpKind {
		label = HelmOpLabel
	}
	return slices.DeleteFunc(bundles, func(o *object.Object) bool {
		return o.Ref.Namespace != source.Namespace || o.Labels[label] != source.Name
	})
}

// namespaceToDelete names the namespace that goes with a GitRepo or a HelmOp, if any, and the object that has the option.
// For a HelmOp that is its first Bundle, which Fleet deletes only after the namespace.
func namespaceToDelete(r *cascade.Reading, source object.Ref) (namespace string, setter object.Ref) {
	if source.GroupKind() == RepoKind {
		if repo := cascade.Body[repoFields](r, source); repo != nil {
			return repo.namespaceToDelete(), source
		}
	} else if bundles := bundlesOf(r, source); len(bundles) > 0 {
		if bundle := cascade.Body[bundleFields](r, bundles[0].Ref); bundle != nil {
			return bundle.namespaceToDelete(), bundles[0].Ref
		}
	}
	return "", source
}

func followDeployment(w *cascade.Walk, n *cascade.Node) {
	d := cascade.Body[Deployment](w.Reading, n.Ref)
	if d == nil {
		return
	}
	if release, known := releaseOf(w, n, d); release != nil {
		uninstall(w, n, n.Name, release)
	} else if known || !isForLocalCluster(n.Object) {
		noteOtherCluster(w, n, d)
	}
}

// uninstall does what the agent does with a release, once the BundleDeployment of that name has gone.
func uninstall(w *cascade.Walk, n *cascade.Node, deployment string, release *helm.Release) {
	switch {
	case release.Parent.Uninstall.Never:
		forget(w, n, deployment, release.Key, "keepResources")
	case strings.HasPrefix(deployment, agentName):
		forget(w, n, deployment, release.Key, "Fleet never uninstalls its agent")
	default:
		helm.Uninstalls(w, n, release.Key, helm.Removal{Tool: toolName})
		for _, kind := range []schema.GroupKind{object.SecretKind, object.ConfigMapKind} {
			copies := w.Peek(cascade.Place{Kind: kind})
			w.Missed(object.NewRef(kind, "", ""), copies.Unread, false)
			for _, o := range copies.Objects {
				if o.Labels[CopiedForLabel] == deployment {
					w.Remove(n, o, cascade.Attempt{Cause: "copied for the bundle"})
				}
			}
		}
	}
}

// releaseOf finds a BundleDeployment's release, which is nil if it has none in this cluster.
func releaseOf(w *cascade.Walk, n *cascade.Node, d *Deployment) (found *helm.Release, known bool) {
	var keys []object.AppKey
	if key, _ := d.Applied(); key.Name != "" {
		keys = append(keys, key)
	} else { // the status is empty after some errors
		for _, o := range w.List(object.SecretKind, d.Namespace()) {
			if key, _, ok := helm.RecordOf(o); ok && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	known = true
	for _, key := range keys {
		switch a := w.App(key); {
		case a.Snapshot == nil:
			known = false
		case a.Head() == nil:
		case !a.Readable() || a.Parent.Unreadable != "":
			w.Missed(cascade.AppRef(key), a.Head().Unreadable+a.Parent.Unreadable, true)
			known = false
		case a.Parent.Object != nil && a.Parent.Object.UID == n.Object.UID:
			return helm.ReleaseOf(a.Snapshot), true
		}
	}
	return nil, known
}

// forget leaves a release's objects. The agent removes the records only if they have the BundleDeployment's name.
func forget(w *cascade.Walk, above *cascade.Node, deployment string, key object.AppKey, cause string) {
	if key.Name != deployment {
		helm.Abandon(w, above, key, cause)
	} else if n, a := w.Open(above, key, cascade.Deleted, cause+", so only its history goes"); n != nil {
		w.LeaveEntries(n, a, "not uninstalled")
		helm.RemoveHistory(w, n, a)
	}
}
