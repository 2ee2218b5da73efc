package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"keeper.dev/keeper/internal/kinds"
)

// API is the few plain requests that all of Keeper's reads and writes come down to. Errors are the API server's own.
// Dial gives a real API server, and package memory one for tests. contract_test.go there holds the two together.
type API interface {
	kinds.Discoverer
	// Ready returns nil if the API server says that it is ready.
	Ready(ctx context.Context) error

	Get(ctx context.Context, at Address) (*unstructured.Unstructured, error)
	GetMetadata(ctx context.Context, at Address) (*metav1.PartialObjectMetadata, error)
	List(ctx context.Context, at Address, options metav1.ListOptions) (*unstructured.UnstructuredList, error)
	// ListMetadata visits the objects of one page as they arrive. After an error, it may have visited only some.
	ListMetadata(ctx context.Context, at Address, options metav1.ListOptions, visit func(*metav1.PartialObjectMetadata)) (metav1.ListMeta, error)
	Watch(ctx context.Context, at Address, options metav1.ListOptions) (apiwatch.Interface, error)
	WatchMetadata(ctx context.Context, at Address, options metav1.ListOptions) (apiwatch.Interface, error)

	// Create and Update take the name of the field manager.
	Create(ctx context.Context, at Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error)
	Update(ctx context.Context, at Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error)
	// Patch is a merge patch or a server-side apply, in JSON.
	Patch(ctx context.Context, at Address, how types.PatchType, data []byte, options metav1.PatchOptions) (*metav1.PartialObjectMetadata, error)
	Delete(ctx context.Context, at Address, options metav1.DeleteOptions) error
}

// Address is what a request is about. A list or a watch has no name, and covers all namespaces if it names none.
type Address struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
	// Status sends an update or a patch to the object's status.
	Status bool
}
