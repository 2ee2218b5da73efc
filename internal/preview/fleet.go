package preview

import (
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/object"
)

// This file follows Fleet 0.16.

func (w *walk) finalizeRepo(n *Node) {
	w.removeBundles(n, fleet.RepoLabel)
	w.purgeNamespace(n, n.Ref)
}

// finalizeHelmOp takes the options from the first Bundle, as Fleet does.
func (w *walk) finalizeHelmOp(n *Node) {
	if bundles := w.removeBundles(n, fleet.HelmOpLabel); len(bundles) > 0 {
		w.purgeNamespace(n, bundles[0].Ref)
	}
}

func (w *walk) removeBundles(n *Node, label string) (bundles []*object.Object) {
	for _, o := range w.list(fleet.BundleKind, n.Namespace) {
		if o.Labels[label] == n.Name {
			w.remove(n, o, attempt{cause: "made from the " + n.Kind})
			bundles = append(bundles, o)
		}
	}
	return bundles
}

// purgeNamespace carries out the setter's deleteNamespace. Fleet does so in this cluster, wherever the bundles went.
func (w *walk) purgeNamespace(n *Node, setter object.Ref) {
	source := body[fleetSource](w, setter)
	if source == nil || source.purges == "" {
		return
	}
	switch ref := object.NewRef(object.NamespaceKind, "", source.purges); {
	case fleet.Exempt(ref.Name):
		w.leave(n, ref, "Fleet exempts it from deleteNamespace")
	default:
		w.removeNamed(n, ref, attempt{cause: "deleteNamespace"})
	}
}

func (w *walk) finalizeBundle(n *Node) {
	for _, o := range w.list(fleet.DeploymentKind, "") {
		if o.Labels[fleet.BundleNameLabel] == n.Name && o.Labels[fleet.BundleNamespaceLabel] == n.Namespace {
			w.remove(n, o, attempt{cause: "deploys the Bundle"})
		}
	}
}

func (w *walk) finalizeDeployment(n *Node) {
	d := body[fleet.Deployment](w, n.Ref)
	if d == nil {
		return
	}
	r, known := w.releaseOf(n, d)
	switch {
	case !known:
	case r == nil:
		w.noteOtherCluster(n, d)
	case r.Head().Content.ChartAnnotations[fleet.KeepResourcesKey] == "true":
		w.forget(n, r, "keepResources")
	case strings.HasPrefix(n.Name, "fleet-agent"):
		w.forget(n, r, "Fleet never uninstalls its agent")
	default:
		w.uninstall(n, r.Key, uninstall{tool: byFleet})
		for _, kind := range helm.RecordKinds() {
			copies := w.peek(place{kind: kind})
			w.missed(object.NewRef(kind, "", ""), copies.unread, false)
			for _, o := range copies.objects {
				if o.Labels[fleet.CopiedForLabel] == n.Name {
					w.remove(n, o, attempt{cause: "copied for the bundle"})
				}
			}
		}
	}
}

// releaseOf finds a BundleDeployment's release, which is nil if it has none in this cluster.
func (w *walk) releaseOf(n *Node, d *fleet.Deployment) (found *release, known bool) {
	var keys []object.AppKey
	if key, _ := d.Applied(); key.Name != "" {
		keys = append(keys, key)
	} else { // the status is empty after some errors
		for _, o := range w.list(object.SecretKind, d.Namespace()) {
			if key, _, ok := helm.RecordOf(o); ok && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	known = true
	for _, key := range keys {
		switch r := w.release(key); {
		case r.Release == nil:
			known = false
		case r.Head() == nil:
		case r.Head().Content == nil || r.Parent.Unreadable != "":
			w.missed(releaseRef(key), r.Head().Unreadable+r.Parent.Unreadable, true)
			known = false
		case r.Parent.Object != nil && r.Parent.Object.UID == n.object.UID:
			return r, true
		}
	}
	return nil, known
}

func (w *walk) noteOtherCluster(n *Node, d *fleet.Deployment) {
	name := "the cluster of namespace " + n.Namespace
	if labels := n.object.Labels; labels[fleet.ClusterLabel] != "" {
		name = "cluster " + labels[fleet.ClusterNamespaceLabel] + "/" + labels[fleet.ClusterLabel]
	}
	n.Cause += "; for " + name
	switch key, _ := d.Applied(); {
	case d.Spec.Options.KeepResources:
		w.note(n.Ref, "Its objects in %s stay, because of keepResources.", name)
	case key.Name == "":
		w.elsewhere(n.Ref, "The agent of "+name+" uninstalls whatever it has installed. There is no such release in this cluster.", "")
	default:
		w.elsewhere(n.Ref, "The agent of "+name+" uninstalls its release. Against that cluster, run:", command("preview", releaseRef(key)))
	}
}

// forget leaves a release's objects. The agent removes the records only if they have the BundleDeployment's name.
func (w *walk) forget(above *Node, r *release, cause string) {
	if r.Key.Name != above.Name {
		w.abandon(above, r.Key, cause)
	} else if n, _ := w.open(above, r.Key, Deleted, cause+", so only its history goes"); n != nil {
		w.leaveDocuments(n, r)
		w.records(n, r, "")
	}
}
