// Package cluster reads and writes a cluster for the engine: directly, or through watches.
package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/kinds"
)

// Client is a connection to one cluster.
type Client struct {
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
	Core     corev1.CoreV1Interface
	Kinds    *kinds.Catalog
	Tools    *app.Tools
}

// Connect reaches the cluster and learns its kinds.
func Connect(config *rest.Config, tools *app.Tools) (*Client, error) {
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{Tools: tools}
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

// Digest reads the metadata of an object.
func (c *Client) Digest(kind schema.GroupKind, meta metav1.Object) *object.Object {
	return c.Tools.Digest(kind, meta)
}

// View is a way to read the cluster. An error means unknown, never absent.
type View interface {
	// Kind returns nil if the kind is not served.
	Kind(gk schema.GroupKind) (*kinds.Kind, error)
	// Look gives a sighting for each object.
	Look(ctx context.Context, refs []object.Ref) map[object.Ref]app.Lookup
	// Records lists the objects that say they are records of the app, in no order.
	Records(ctx context.Context, key object.AppKey) ([]*object.Object, error)
	// Retention returns nil if there is none.
	Retention(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error)
	// Read is as in app.Reader. It also takes the names that Any makes.
	Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error)
	// Claims lists the claims of a namespace that may have been made for a release of that name.
	Claims(ctx context.Context, namespace, release string) ([]*object.Object, error)
	// Contents lists the objects with a tag or a marker's key that would go with a Namespace or a CRD.
	Contents(ctx context.Context, container object.Ref) (objects []*object.Object, complete bool)
}

// LookAt is Look for one object.
func LookAt(ctx context.Context, view View, ref object.Ref) app.Lookup {
	return view.Look(ctx, []object.Ref{ref})[ref]
}

func (c *Client) served(ref object.Ref) (*kinds.Kind, error) {
	kind, err := c.Kinds.Table().Lookup(ref.GroupKind())
	if kind == nil && err == nil {
		err = fmt.Errorf("the cluster does not serve %s", ref.GroupKind())
	}
	return kind, err
}

func (c *Client) resource(ref object.Ref) (metadata.ResourceInterface, error) {
	kind, err := c.served(ref)
	if err != nil {
		return nil, err
	}
	return c.Metadata.Resource(kind.Resource).Namespace(ref.Namespace), nil
}

func byKind(refs []object.Ref) map[schema.GroupKind][]object.Ref {
	groups := map[schema.GroupKind][]object.Ref{}
	for _, ref := range refs {
		groups[ref.GroupKind()] = append(groups[ref.GroupKind()], ref)
	}
	return groups
}
