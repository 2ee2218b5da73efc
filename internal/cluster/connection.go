package cluster

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/kinds"
)

// connection is the part of a Cluster that all its implementations share.
type connection struct {
	api     API
	catalog *kinds.Catalog
	tools   *app.Tools
}

// Connect reaches a real cluster and learns its kinds.
func Connect(config *rest.Config, tools *app.Tools) (Cluster, error) {
	api, err := Dial(config)
	if err != nil {
		return nil, err
	}
	return New(api, tools)
}

// New learns the kinds of the cluster behind an API, and returns a Live.
func New(api API, tools *app.Tools) (Cluster, error) {
	catalog, err := kinds.NewCatalog(api)
	if err != nil {
		return nil, err
	}
	// Only NotFound says that a kind has gone. A refusal says nothing either way, and then discovery has to do.
	catalog.StillServed = func(kind kinds.Kind) bool {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		_, err := api.ListMetadata(ctx, Address{Resource: kind.Resource}, metav1.ListOptions{Limit: 1}, func(*metav1.PartialObjectMetadata) {})
		return err == nil || IsOutage(err) || ctx.Err() != nil
	}
	return (&connection{api: api, catalog: catalog, tools: tools}).Live(), nil
}

// API is for Keeper's installation, which writes whole objects.
func (c *connection) API() API { return c.api }

// Tools is the adapters that Keeper runs with.
func (c *connection) Tools() *app.Tools { return c.tools }

// Kinds returns what the last discovery found.
func (c *connection) Kinds() *kinds.Table { return c.catalog.Table() }

// Rediscover asks the cluster for its kinds again.
func (c *connection) Rediscover() error { return c.catalog.Refresh() }

// Scoped drops the namespace from the name of a cluster-scoped object.
func (c *connection) Scoped(ref object.Ref) object.Ref {
	if kind, _ := c.Kinds().Lookup(ref.GroupKind()); kind != nil && !kind.Namespaced {
		ref.Namespace = ""
	}
	return ref
}

// Get is for a user who may get an object, and may not list its kind. It gives NotFound for a kind that is not served.
func (c *connection) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	if kind, unknown := c.Kinds().Lookup(ref.GroupKind()); kind == nil && unknown == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: ref.Group, Resource: ref.Kind}, ref.Name)
	}
	at, err := c.address(ref)
	if err != nil {
		return nil, err
	}
	found, err := c.api.GetMetadata(ctx, at)
	if err != nil {
		return nil, err
	}
	return c.tools.Digest(ref.GroupKind(), found), nil
}

// Delete implements app.Writer.
func (c *connection) Delete(ctx context.Context, o *object.Object) error {
	return staleness(c.DeleteByName(ctx, o.Ref, unchanged(o.UID, o.ResourceVersion)))
}

// DeleteByName deletes whichever object has the name, and returns the API server's own error.
func (c *connection) DeleteByName(ctx context.Context, ref object.Ref, options metav1.DeleteOptions) error {
	at, err := c.address(ref)
	if err != nil {
		return err
	}
	return c.api.Delete(ctx, at, options)
}

func unchanged(uid types.UID, resourceVersion string) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &resourceVersion}}
}

func (c *connection) address(ref object.Ref) (Address, error) {
	kind, err := c.Kinds().Lookup(ref.GroupKind())
	if kind == nil {
		return Address{}, cmp.Or(err, fmt.Errorf("the cluster does not serve %s", ref.GroupKind()))
	}
	return Address{Resource: kind.Resource, Namespace: ref.Namespace, Name: ref.Name}, nil
}

// staleness turns the API server's ways of saying "look again" into app.ErrStale.
func staleness(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		return app.ErrStale
	}
	return err
}
