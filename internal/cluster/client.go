// Package cluster reads and writes a cluster for the engine: directly, or through watches.
package cluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/kinds"
)

// Client is a connection to one cluster.
type Client struct {
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
	Core     corev1.CoreV1Interface
	Kinds    *kinds.Catalog

	digests digests
}

// Connect reaches the cluster and learns its kinds.
func Connect(config *rest.Config) (*Client, error) {
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if c.Core, err = corev1.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	discoverer, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	if c.Kinds, err = kinds.NewCatalog(discoverer); err != nil {
		return nil, err
	}
	return c, nil
}

// View is a way to read the cluster. An error means unknown, never absent.
type View interface {
	// Kind returns nil if the kind is not served.
	Kind(gk schema.GroupKind) (*kinds.Kind, error)
	// Look gives a sighting for each object.
	Look(ctx context.Context, refs []core.Ref) map[core.Ref]core.Sighting
	// Records lists the Secrets and ConfigMaps that say they are records of the release.
	Records(ctx context.Context, key core.ReleaseKey) ([]*core.Object, error)
	// Retention returns nil if there is none.
	Retention(ctx context.Context, key core.ReleaseKey) (*v1alpha1.Retention, error)
	// Read is as in core.Reader. It also takes the names that Any makes.
	Read(ctx context.Context, source core.Source, about core.Ref) ([]core.Found, error)
	// Claims lists the claims of a namespace that may have been made for a release of that name.
	Claims(ctx context.Context, namespace, release string) ([]*core.Object, error)
	// Contents lists the objects with a tag or a marker's key that would go with a Namespace or a CRD.
	Contents(ctx context.Context, container core.Ref) (objects []*core.Object, complete bool)
}

// LookAt is Look for one object.
func LookAt(ctx context.Context, view View, ref core.Ref) core.Sighting {
	return view.Look(ctx, []core.Ref{ref})[ref]
}

func (c *Client) served(ref core.Ref) (*kinds.Kind, error) {
	kind, err := c.Kinds.Table().Lookup(ref.GroupKind())
	if kind == nil && err == nil {
		err = fmt.Errorf("the cluster does not serve %s", ref.GroupKind())
	}
	return kind, err
}

func (c *Client) resource(ref core.Ref) (metadata.ResourceInterface, error) {
	kind, err := c.served(ref)
	if err != nil {
		return nil, err
	}
	return c.Metadata.Resource(kind.Resource).Namespace(ref.Namespace), nil
}

func byKind(refs []core.Ref) map[schema.GroupKind][]core.Ref {
	groups := map[schema.GroupKind][]core.Ref{}
	for _, ref := range refs {
		groups[ref.GroupKind()] = append(groups[ref.GroupKind()], ref)
	}
	return groups
}
