package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file has what the management cluster's commands know of the clusters downstream.

// clusterOf names the cluster that a BundleDeployment is for.
func clusterOf(deployment *object.Object) string {
	if labels := deployment.Labels; labels[ClusterLabel] != "" {
		return "cluster " + labels[ClusterNamespaceLabel] + "/" + labels[ClusterLabel]
	}
	return "the cluster of namespace " + deployment.Ref.Namespace
}

// isForLocalCluster is true for a BundleDeployment of the cluster as which Fleet registers its own.
func isForLocalCluster(deployment *object.Object) bool {
	return deployment.Labels[ClusterNamespaceLabel] == "fleet-local" && deployment.Labels[ClusterLabel] == "local"
}

// RemoteApps implements app.RemoteFinder.
func (a *Agent) RemoteApps(ctx context.Context, from app.Asker, parent *object.Object) (remote []app.RemoteApp, err error) {
	if !a.StandsForApp(parent) {
		return nil, nil
	}
	all, err := deploymentsOf(ctx, from, parent)
	if err != nil {
		return nil, err
	}
	releases := map[object.AppKey]*app.Snapshot{}
	for _, o := range slices.DeleteFunc(all, isForLocalCluster) {
		d, err := app.FetchAs[Deployment](ctx, from, o.Ref)
		if err != nil {
			return nil, err
		}
		applied, _ := d.Applied()
		next := object.AppKey{Namespace: d.Namespace(), Name: cmp.Or(d.Spec.Options.Helm.ReleaseName, releaseNameOf(o.Ref.Name))}
		key := cmp.Or(applied, next)
		if releases[key] == nil {
			if releases[key], err = from.Observe(ctx, key); err != nil {
				return nil, err
			}
		}
		if driver := releases[key].Parent.Object; driver == nil || driver.UID != o.UID {
			remote = append(remote, app.RemoteApp{
				Parent: parent.Ref, Cluster: clusterOf(o), Key: key, Next: next,
				KeepAdvice: "To reach all of a bundle's clusters at once, give it the label " + object.ChildrenKey + " in its fleet.yaml.",
			})
		}
	}
	return remote, nil
}

// releaseNameOf gives the release of a BundleDeployment that sets no helm.releaseName. Where Fleet changes the name, it leaves that to the user.
func releaseNameOf(deployment string) string {
	if !isReleaseName(deployment) {
		return "NAME"
	}
	return deployment
}

func isReleaseName(name string) bool {
	return len(name) <= helm.MaxReleaseName && !strings.Contains(name, ".") && !strings.Contains(name, "--")
}

// noteOtherCluster tells of a BundleDeployment that has no release in this cluster.
func noteOtherCluster(w *cascade.Walk, n *cascade.Node, d *Deployment) {
	name := clusterOf(n.Object)
	n.Cause += "; for " + name
	target := downstream{n.Ref, d}
	remote := cascade.Remote{UID: n.Object.UID, Cluster: name, Find: target.find, Remove: target.remove}
	switch key, _ := d.Applied(); {
	// The agent goes by the record, which has the option only once that has been applied.
	case d.Spec.Options.KeepResources && d.Spec.DeploymentID == d.Status.AppliedDeploymentID:
		w.Note(n.Ref, "Its objects in %s stay, because of keepResources.", name)
	case key.Name == "":
		w.Reaches(n.Ref, "The agent of "+name+" uninstalls whatever it has installed. There is no such release in this cluster.", "", remote)
	default:
		w.Reaches(n.Ref, "The agent of "+name+" uninstalls its release. Against that cluster, run:", app.ObjectCommand("preview", cascade.AppRef(key)), remote)
	}
}

// downstream is a BundleDeployment of the management cluster, for a walk through another.
type downstream struct {
	ref object.Ref
	*Deployment
}

// registration is the one key that is read of an agent's Secret. The credential beside it is never decoded.
type registration struct {
	Data struct {
		DeploymentNamespace []byte `json:"deploymentNamespace"`
	} `json:"data"`
}

// agent returns the namespace of the cluster's agent that takes its BundleDeployments from this one's namespace, or nothing.
// As for the upstream credential, only an agent counts that has a ClusterRoleBinding.
func (d downstream) agent(r *cascade.Reading) string {
	bindings, unread := cascade.Bodies[rbacv1.ClusterRoleBinding](r, cascade.Place{Kind: bindingKind})
	r.Missed(object.NewRef(bindingKind, "", ""), unread, true)
	for _, found := range bindings {
		for _, subject := range found.Value.(*rbacv1.ClusterRoleBinding).Subjects {
			if subject.Kind != rbacv1.ServiceAccountKind || subject.Name != agentName {
				continue
			}
			secret := cascade.Body[registration](r, agentSecret(subject.Namespace))
			if secret != nil && strings.TrimSpace(string(secret.Data.DeploymentNamespace)) == d.ref.Namespace {
				return subject.Namespace
			}
		}
	}
	return ""
}

// releases lists those that the agent has installed for the BundleDeployment. After a rename there are two, until the agent's
// collector runs. It looks in the namespaces that the spec and the status name, and at namesakes elsewhere.
func (d downstream) releases(r *cascade.Reading, agent string) (found []*helm.Release) {
	applied, _ := d.Applied()
	var keys []object.AppKey
	for _, o := range r.List(object.SecretKind, "") {
		key, _, isRecord := helm.RecordOf(o)
		near := key.Namespace == d.Namespace() || key.Namespace == applied.Namespace || key.Name == applied.Name || key.Name == d.ref.Name
		if isRecord && near && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		a := r.App(key)
		if a.Snapshot == nil || a.Head() == nil {
			continue
		}
		if r.Missed(cascade.AppRef(key), a.Head().Unreadable, true); !a.Readable() {
			continue
		}
		release := helm.ReleaseOf(a.Snapshot)
		if chart := release.Head().Content.ChartAnnotations; chart[BundleIDKey] == d.ref.Name && chart[agentNamespaceKey] == agent {
			found = append(found, release)
		}
	}
	return found
}

// find goes by the agent's registration. Two management clusters give one name to the namespaces of namesakes, so the release has to be there too.
func (d downstream) find(r *cascade.Reading) cascade.Evidence {
	agent := d.agent(r)
	if agent == "" {
		return cascade.NoEvidence
	}
	applied, revision := d.Applied()
	if applied.Name != "" && !slices.ContainsFunc(d.releases(r, agent), func(release *helm.Release) bool {
		return release.Key == applied && release.Head().Revision >= revision
	}) {
		return cascade.SomeEvidence
	}
	return cascade.FullEvidence
}

func (d downstream) remove(w *cascade.Walk, n *cascade.Node) {
	for _, release := range d.releases(w.Reading, d.agent(w.Reading)) {
		uninstall(w, n, d.ref.Name, release)
	}
}
