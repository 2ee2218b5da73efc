package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// StandsForApp implements app.Resolver.
func (*Agent) StandsForApp(o *object.Object) bool {
	return o.Ref.GroupKind() == DeploymentKind || o.Ref.GroupKind() == BundleKind
}

// Generates implements app.Generator.
func (*Agent) Generates(o *object.Object) bool {
	return o.Ref.GroupKind() == RepoKind || o.Ref.GroupKind() == HelmOpKind
}

// Generated implements app.Generator.
func (*Agent) Generated(ctx context.Context, from app.Asker, source *object.Object) ([]*object.Object, error) {
	bundles, err := from.Select(ctx, BundleKind, nil)
	return madeFrom(source.Ref, bundles), err
}

// deploymentsOf lists a Bundle's BundleDeployments, one for each cluster that it targets. A BundleDeployment is its own.
func deploymentsOf(ctx context.Context, from app.Asker, parent *object.Object) ([]*object.Object, error) {
	if parent.Ref.GroupKind() == DeploymentKind {
		return []*object.Object{parent}, nil
	}
	return from.Select(ctx, DeploymentKind, labels.Set{BundleNameLabel: parent.Ref.Name, BundleNamespaceLabel: parent.Ref.Namespace})
}

// AppOf implements app.Resolver. Of the BundleDeployments for several clusters, it picks the one whose release is in this cluster.
func (*Agent) AppOf(ctx context.Context, from app.Asker, parent *object.Object) (object.AppKey, error) {
	all, err := deploymentsOf(ctx, from, parent)
	if err != nil {
		return object.AppKey{}, err
	}
	tried := sets.New[object.AppKey]()
	for _, o := range all {
		d, err := app.FetchAs[Deployment](ctx, from, o.Ref)
		if err != nil {
			return object.AppKey{}, err
		}
		key, _ := d.Applied()
		if key.Name == "" || tried.Has(key) {
			continue
		}
		tried.Insert(key)
		release, err := from.Observe(ctx, key)
		if err != nil {
			return key, err
		}
		if driver := release.Parent.Object; driver != nil && slices.ContainsFunc(all, func(o *object.Object) bool { return o.UID == driver.UID }) {
			return key, nil
		}
	}
	return object.AppKey{}, app.NotHereError{Err: fmt.Errorf("%s has no release in this cluster", parent.Ref)}
}

// NextRelease implements helm.Adopter. It names the release in this cluster, where the others may have theirs under other names.
func (a *Agent) NextRelease(ctx context.Context, from app.Asker, parent *object.Object) (key object.AppKey, err error) {
	all, err := deploymentsOf(ctx, from, parent)
	if err != nil {
		return key, err
	}
	if len(all) == 0 {
		return key, fmt.Errorf("%s targets no cluster yet; give --to release/NAME", parent.Ref)
	}
	if remote, err := a.RemoteApps(ctx, from, parent); err != nil || len(remote) == len(all) {
		return key, cmp.Or[error](err, app.NotHereError{Err: fmt.Errorf("%s targets only other clusters", parent.Ref)})
	}
	if slices.ContainsFunc(all, isForLocalCluster) {
		all = slices.DeleteFunc(all, func(o *object.Object) bool { return !isForLocalCluster(o) })
	}
	for i, o := range all {
		d, err := app.FetchAs[Deployment](ctx, from, o.Ref)
		if err != nil {
			return key, err
		}
		name, named := o.Ref.Name, d.Spec.Options.Helm.ReleaseName
		if named == "" && !isReleaseName(name) {
			return key, fmt.Errorf("the name of %s is no release's, so Fleet changes it; set helm.releaseName, or give --to release/NAME", o.Ref)
		}
		wanted := object.AppKey{Namespace: d.Namespace(), Name: cmp.Or(named, name)}
		if i > 0 && wanted != key {
			return key, fmt.Errorf("%s installs release %s on one cluster and %s on another; give --to release/NAME", parent.Ref, key, wanted)
		}
		key = wanted
	}
	return key, nil
}

// AfterAdoption implements helm.Adopter. With no parent named, the new release is probably Fleet's if an old one was.
func (*Agent) AfterAdoption(_ context.Context, _ app.Asker, parent *object.Object, olds []*app.Snapshot) string {
	wasFleets := slices.ContainsFunc(olds, func(old *app.Snapshot) bool { return old.Parent.Tool == toolName })
	const forceSync = "Fleet does not retry an install that has failed on ownership. Force a sync: raise spec.forceSyncGeneration of the GitRepo, or use Force Update in Rancher."
	switch {
	case parent != nil && parent.Ref.Group == Group:
		return forceSync
	case parent == nil && wasFleets:
		return "A renamed bundle needs keeper adopt on each cluster that it targets, and this has changed only one. " + forceSync
	}
	return ""
}
