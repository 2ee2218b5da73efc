package checkout

import (
	"context"
	"fmt"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// cluster reads each live object once.
type cluster struct {
	from app.BuildReader
	// parents has all Kustomizations and HelmReleases.
	parents        map[object.Ref]*unstructured.Unstructured
	kustomizations map[object.Ref]*kustomizev1.Kustomization
	others         memo[object.Ref, *unstructured.Unstructured]
	kinds          memo[schema.GroupKind, *app.ServedKind]
	// fetched is when the target's source got the commit that the cluster has.
	fetched time.Time
	// twins has what masked returns. assumed has, as its keys, the encrypted objects that were taken to be as they are.
	twins, assumed sync.Map
}

// parentKind takes the kind of a Kustomization or of a HelmRelease.
func parentKind(kind string) schema.GroupKind {
	if kind == helmv2.HelmReleaseKind {
		return schema.GroupKind{Group: helmv2.GroupVersion.Group, Kind: kind}
	}
	return schema.GroupKind{Group: kustomizev1.GroupVersion.Group, Kind: kind}
}

func kustomizationRef(namespace, name string) object.Ref {
	return object.NewRef(parentKind(kustomizev1.KustomizationKind), namespace, name)
}

func isParent(ref object.Ref, kind string) bool { return ref.GroupKind() == parentKind(kind) }

func readCluster(ctx context.Context, from app.BuildReader) (*cluster, error) {
	c := &cluster{from: from, parents: map[object.Ref]*unstructured.Unstructured{}, kustomizations: map[object.Ref]*kustomizev1.Kustomization{}}
	whole := func(u *unstructured.Unstructured) (app.Digest, error) { return app.Digest{Value: u}, nil }
	for _, kind := range []string{kustomizev1.KustomizationKind, helmv2.HelmReleaseKind} {
		all, err := from.All(ctx, app.Source{Kind: parentKind(kind), Digest: whole})
		if err != nil {
			return nil, fmt.Errorf("list the %ss of all namespaces: %w", kind, err)
		}
		for _, found := range all {
			ref, u := found.Object.Ref, found.Value.(*unstructured.Unstructured)
			if c.parents[ref] = u; kind == kustomizev1.KustomizationKind {
				if c.kustomizations[ref], err = typed[kustomizev1.Kustomization](u); err != nil {
					return nil, err
				}
			}
		}
	}
	return c, nil
}

// get returns nil if there is no such object.
func (c *cluster) get(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	if isParent(ref, kustomizev1.KustomizationKind) || isParent(ref, helmv2.HelmReleaseKind) {
		return c.parents[ref], nil
	}
	return c.others.get(ref, func() (*unstructured.Unstructured, error) {
		u, err := c.from.Fetch(ctx, ref)
		if err != nil {
			return nil, unknownf("%s cannot be read: %s", ref, phrase.Cause(err))
		}
		return u, nil
	})
}

// place gives the namespace to an object that needs one and has none, and takes it from one that is cluster-scoped.
// It reports whether the object then has what it needs. It leaves a kind alone that the cluster does not know yet.
func (c *cluster) place(u *unstructured.Unstructured, namespace string) bool {
	kind := u.GroupVersionKind().GroupKind()
	served, _ := c.kinds.get(kind, func() (*app.ServedKind, error) { return c.from.Served(kind) }) // the cascade reports a failed discovery
	switch {
	case served == nil:
	case !served.Namespaced:
		u.SetNamespace("")
	case u.GetNamespace() == "":
		u.SetNamespace(namespace)
		return namespace != ""
	}
	return true
}

func refOf(u *unstructured.Unstructured) object.Ref {
	return object.NewRef(u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName())
}

func typed[T any](u *unstructured.Unstructured) (*T, error) {
	value := new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, value) != nil {
		return nil, unknownf("a field of %s has the wrong type", refOf(u))
	}
	return value, nil
}
