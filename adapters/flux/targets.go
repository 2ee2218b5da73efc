package flux

import (
	"cmp"
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// This file has what commands know of the cluster that a parent's spec.kubeConfig names. Of that kubeconfig they decode only the address.

// targetCluster names that cluster by where Flux finds it.
func targetCluster(namespace string, kubeConfig *meta.KubeConfigReference) string {
	switch {
	case kubeConfig.SecretRef != nil:
		return "the cluster of " + object.NewRef(object.SecretKind, namespace, kubeConfig.SecretRef.Name).String()
	case kubeConfig.ConfigMapRef != nil:
		return "the cluster of " + object.NewRef(object.ConfigMapKind, namespace, kubeConfig.ConfigMapRef.Name).String()
	}
	return "the cluster of spec.kubeConfig"
}

// targetAddress reads the server of the kubeconfig's current context.
func targetAddress(ctx context.Context, from app.Fetcher, namespace string, kubeConfig *meta.KubeConfigReference) cascade.Address {
	read := func(kind schema.GroupKind, name string) map[string]string {
		if whole, _ := from.Fetch(ctx, object.NewRef(kind, namespace, name)); whole != nil { // the address stays unknown otherwise
			return object.DataOf(whole.Object)
		}
		return nil
	}
	if ref := kubeConfig.ConfigMapRef; ref != nil {
		data := read(object.ConfigMapKind, ref.Name)
		return cascade.Address{Server: data["address"], Authority: []byte(data["ca.crt"])}
	}
	if kubeConfig.SecretRef == nil {
		return cascade.Address{}
	}
	var config struct {
		Current  string `json:"current-context"`
		Contexts []struct {
			Name    string
			Context struct{ Cluster string }
		}
		Clusters []struct {
			Name    string
			Cluster struct {
				Server    string
				Authority []byte `json:"certificate-authority-data"`
			}
		}
	}
	data := read(object.SecretKind, kubeConfig.SecretRef.Name)
	_ = yaml.Unmarshal([]byte(cmp.Or(data[kubeConfig.SecretRef.Key], data["value"], data["value.yaml"])), &config) // as above
	for _, chosen := range config.Contexts {
		for _, c := range config.Clusters {
			if chosen.Name == config.Current && c.Name == chosen.Context.Cluster {
				return cascade.Address(c.Cluster)
			}
		}
	}
	return cascade.Address{}
}

// RemoteApps implements app.RemoteFinder.
func (HelmReleases) RemoteApps(ctx context.Context, from app.Asker, parent *object.Object) ([]app.RemoteApp, error) {
	if parent.Ref.GroupKind() != Kind {
		return nil, nil
	}
	hr, err := app.FetchAs[helmv2.HelmRelease](ctx, from, parent.Ref)
	if err != nil || hr.Spec.KubeConfig == nil {
		return nil, err
	}
	return []app.RemoteApp{{
		Parent: parent.Ref, Cluster: targetCluster(hr.Namespace, hr.Spec.KubeConfig),
		Key: storedRelease(hr), Next: object.AppKey{Namespace: hr.GetReleaseNamespace(), Name: wantedRelease(hr).Name},
	}}, nil
}

// RemoteApps implements app.RemoteFinder.
func (Kustomizations) RemoteApps(ctx context.Context, from app.Asker, parent *object.Object) ([]app.RemoteApp, error) {
	if parent.Ref.GroupKind() != kustomizationKind {
		return nil, nil
	}
	k, err := app.FetchAs[kustomizev1.Kustomization](ctx, from, parent.Ref)
	if err != nil || k.Spec.KubeConfig == nil {
		return nil, err
	}
	key := kustomizationKey(parent.Ref)
	remote := app.RemoteApp{Parent: parent.Ref, Cluster: targetCluster(k.Namespace, k.Spec.KubeConfig), Key: key, Next: key}
	if k.Status.Inventory != nil {
		remote.Objects, _ = inventoryOf(k) // Flux cannot act on an entry that is malformed either
	}
	return []app.RemoteApp{remote}, nil
}

func noteRemoteRelease(w *cascade.Walk, parent object.Ref, hr *helmv2.HelmRelease) {
	key := storedRelease(hr)
	w.Reaches(parent, "Flux uninstalls its release in the cluster that spec.kubeConfig names. Against that cluster, run:", app.ObjectCommand("preview", cascade.AppRef(key)),
		cascade.Remote{
			UID: hr.UID, Cluster: targetCluster(hr.Namespace, hr.Spec.KubeConfig),
			Find: func(r *cascade.Reading) cascade.Evidence { return findRelease(r, parent, hr) },
			Remove: func(w *cascade.Walk, n *cascade.Node) {
				if isInstalled(hr) {
					helm.Uninstalls(w, n, key, removalBy(hr))
				} else {
					helm.Abandon(w, n, key, "the HelmRelease has no history of it")
				}
			},
		})
}

// findRelease looks for a record that names the HelmRelease, and that no namesake in its own cluster drives.
// The time of the install tells it from one that another hub has made, or that this one has left behind.
func findRelease(r *cascade.Reading, parent object.Ref, hr *helmv2.HelmRelease) cascade.Evidence {
	a := r.App(storedRelease(hr))
	if a.Snapshot == nil || a.Head() == nil {
		return cascade.NoEvidence
	}
	if r.Missed(cascade.AppRef(a.Key), a.Head().Unreadable, true); !a.Readable() {
		return cascade.NoEvidence
	}
	release := helm.ReleaseOf(a.Snapshot)
	if ref, _ := named(release); ref != parent || a.Parent.Object != nil {
		return cascade.NoEvidence
	}
	if latest := hr.Status.History.Latest(); latest != nil && latest.FirstDeployed.Unix() == release.Head().Content.FirstDeployed.Unix() {
		return cascade.FullEvidence
	}
	return cascade.SomeEvidence
}

func (ks Kustomizations) noteRemoteInventory(w *cascade.Walk, about object.Ref, k *kustomizev1.Kustomization) {
	parent := object.NewRef(kustomizationKind, k.Namespace, k.Name)
	w.Reaches(about, "Flux deletes its inventory of "+phrase.Count(len(k.Status.Inventory.Entries), "object")+" in the cluster that spec.kubeConfig names.", "",
		cascade.Remote{
			UID: k.UID, Cluster: targetCluster(k.Namespace, k.Spec.KubeConfig),
			Find: func(r *cascade.Reading) cascade.Evidence { return findInventory(r, parent, k) },
			Address: func(ctx context.Context, from app.Asker) cascade.Address {
				return targetAddress(ctx, from, k.Namespace, k.Spec.KubeConfig)
			},
			Remove: func(w *cascade.Walk, n *cascade.Node) {
				ks.pruneInventory(w, w.OpenRemote(n, kustomizationKey(parent), "its Kustomization is deleted"), k, "")
			},
		})
}

// findInventory goes by the objects' labels. A namesake in their own cluster writes the same, so what that lists is no evidence.
func findInventory(r *cascade.Reading, parent object.Ref, k *kustomizev1.Kustomization) cascade.Evidence {
	var namesakes []object.Ref
	namesake, unread := cascade.PeekBody[kustomizev1.Kustomization](r, parent)
	if namesake != nil && namesake.Spec.KubeConfig == nil && namesake.Status.Inventory != nil {
		namesakes, _ = inventoryOf(namesake)
	}
	refs, _ := inventoryOf(k) // the walk tells of one that is malformed
	evidence := r.Weigh(refs, func(o *object.Object) bool { return kustomizationOf(o) == parent && !slices.Contains(namesakes, o.Ref) })
	if r.Missed(parent, unread, true); unread != "" {
		return min(evidence, cascade.SomeEvidence)
	}
	return evidence
}
