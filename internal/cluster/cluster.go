// Package cluster is how the engine and the commands read and write a cluster.
package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/kinds"
)

// Cluster is one Kubernetes cluster. An error means unknown, never absent.
//
// The implementations differ only in where the first group of methods gets its answers: a Live asks the API server
// each time, a Cache follows watches, and a Listing lists each kind once. Each works on any API, real or in memory.
type Cluster interface {
	// Kind returns nil if the kind is not served.
	Kind(gk schema.GroupKind) (*kinds.Kind, error)
	// Look finds the metadata of each object.
	Look(ctx context.Context, refs []object.Ref) map[object.Ref]app.Lookup
	// Records lists the objects that say they are records of the app, in no order. For any but a release, an empty namespace stands for all.
	Records(ctx context.Context, key object.AppKey) ([]*object.Object, error)
	// Retention returns nil if there is none.
	Retention(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error)
	// Read is as in app.Reader. It also takes the names that Any makes.
	Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error)
	// Each visits the objects of a Source in all namespaces, in no order. It stops at one that is malformed.
	Each(ctx context.Context, source app.Source, visit func(ref object.Ref, value any)) error
	// Claims lists the claims of a namespace that may have been made for an app of that name.
	Claims(ctx context.Context, namespace, release string) ([]*object.Object, error)
	// Contents lists the objects with a tag or a marker's key that would go with a Namespace or a CRD.
	Contents(ctx context.Context, container object.Ref) (objects []*object.Object, complete bool)

	// These always go to the API server. connection has their comments.
	app.Writer
	Get(ctx context.Context, ref object.Ref) (*object.Object, error)
	Patch(ctx context.Context, patch object.Patch, resourceVersion string) (string, error)
	DeleteByName(ctx context.Context, ref object.Ref, options metav1.DeleteOptions) error
	RetentionWithoutSpec(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error)
	Remember(ctx context.Context, key object.AppKey, old *v1alpha1.Retention, spec v1alpha1.RetentionSpec) (*v1alpha1.Retention, error)
	WriteStatus(ctx context.Context, r *v1alpha1.Retention) error
	RemoveRetention(ctx context.Context, r *v1alpha1.Retention) error
	Rediscover() error

	// These make no request.
	Kinds() *kinds.Table
	Scoped(ref object.Ref) object.Ref
	Tools() *app.Tools
	API() API
	Live() *Live
	Listing(namespace string) *Listing
	NewCache(ctx context.Context, listener Listener) *Cache
}

// LookAt is Look for one object.
func LookAt(ctx context.Context, in Cluster, ref object.Ref) app.Lookup {
	return in.Look(ctx, []object.Ref{ref})[ref]
}
