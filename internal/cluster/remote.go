package cluster

import (
	"context"
	"io"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"keeper.dev/keeper/internal/kinds"
)

// remote is the API of a real API server.
type remote struct {
	kinds.Discoverer
	metadata metadata.Interface
	dynamic  dynamic.Interface
	rest     rest.Interface
}

// Dial returns the API of a real API server. It makes no request.
func Dial(config *rest.Config) (API, error) {
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	r := &remote{}
	if r.metadata, err = metadata.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if r.dynamic, err = dynamic.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	typed, err := corev1.NewForConfigAndClient(config, shared)
	if err != nil {
		return nil, err
	}
	r.rest = typed.RESTClient()
	// Discovery has a connection of its own, for the timeout that it sets.
	r.Discoverer, err = discovery.NewDiscoveryClientForConfig(config)
	return r, err
}

func (r *remote) whole(at Address) dynamic.ResourceInterface {
	return r.dynamic.Resource(at.Resource).Namespace(at.Namespace)
}

func (r *remote) partial(at Address) metadata.ResourceInterface {
	return r.metadata.Resource(at.Resource).Namespace(at.Namespace)
}

// locate points a request at the resource, in the namespace if there is one.
func (at Address) locate(request *rest.Request) *rest.Request {
	root := "/apis"
	if at.Resource.Group == "" {
		root = "/api"
	}
	return request.AbsPath(root, at.Resource.Group, at.Resource.Version).NamespaceIfScoped(at.Namespace, at.Namespace != "").Resource(at.Resource.Resource)
}

func (at Address) subresources() []string {
	if at.Status {
		return []string{"status"}
	}
	return nil
}

func (r *remote) Ready(ctx context.Context) error {
	return r.rest.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}

func (r *remote) Get(ctx context.Context, at Address) (*unstructured.Unstructured, error) {
	if !at.holdsRecords() {
		return r.whole(at).Get(ctx, at.Name, metav1.GetOptions{})
	}
	typed, err := r.protobuf(at).Name(at.Name).Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	return toUnstructured(typed)
}

func (r *remote) GetMetadata(ctx context.Context, at Address) (*metav1.PartialObjectMetadata, error) {
	return r.partial(at).Get(ctx, at.Name, metav1.GetOptions{})
}

func (r *remote) List(ctx context.Context, at Address, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	if !at.holdsRecords() {
		return r.whole(at).List(ctx, options)
	}
	typed, err := r.protobuf(at).VersionedParams(&options, scheme.ParameterCodec).Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetContinue(typed.(metav1.ListInterface).GetContinue())
	list.SetResourceVersion(typed.(metav1.ListInterface).GetResourceVersion())
	return list, meta.EachListItem(typed, func(item runtime.Object) error {
		whole, err := toUnstructured(item)
		list.Items = append(list.Items, *whole)
		return err
	})
}

// holdsRecords is true for Secrets and ConfigMaps. Keeper reads thousands of large ones, which takes several times as long in JSON.
func (at Address) holdsRecords() bool {
	return at.Resource.Group == "" && (at.Resource.Resource == "secrets" || at.Resource.Resource == "configmaps")
}

func (r *remote) protobuf(at Address) *rest.Request {
	return r.rest.Get().UseProtobufAsDefault().NamespaceIfScoped(at.Namespace, at.Namespace != "").Resource(at.Resource.Resource)
}

func toUnstructured(typed runtime.Object) (*unstructured.Unstructured, error) {
	whole := &unstructured.Unstructured{}
	return whole, scheme.Scheme.Convert(typed, whole, nil)
}

func (r *remote) ListMetadata(ctx context.Context, at Address, options metav1.ListOptions, visit func(*metav1.PartialObjectMetadata)) (metav1.ListMeta, error) {
	var body io.ReadCloser
	// client-go repeats any other read whose connection breaks, but not one that it streams.
	broken := func(err error) bool {
		return utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
	}
	if err := retry.OnError(retry.DefaultBackoff, broken, func() (err error) {
		body, err = at.locate(r.rest.Get()).SetHeader("Accept", acceptMetadataList).VersionedParams(&options, scheme.ParameterCodec).Stream(ctx)
		return err
	}); err != nil {
		return metav1.ListMeta{}, err
	}
	defer func() { _ = body.Close() }() // it has only been read
	return decodeItems(body, visit)
}

func (r *remote) Watch(ctx context.Context, at Address, options metav1.ListOptions) (apiwatch.Interface, error) {
	return r.whole(at).Watch(ctx, options)
}

func (r *remote) WatchMetadata(ctx context.Context, at Address, options metav1.ListOptions) (apiwatch.Interface, error) {
	return r.partial(at).Watch(ctx, options)
}

func (r *remote) Create(ctx context.Context, at Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return r.whole(at).Create(ctx, whole, metav1.CreateOptions{FieldManager: manager})
}

func (r *remote) Update(ctx context.Context, at Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return r.whole(at).Update(ctx, whole, metav1.UpdateOptions{FieldManager: manager}, at.subresources()...)
}

func (r *remote) Patch(ctx context.Context, at Address, how types.PatchType, data []byte, options metav1.PatchOptions) (*metav1.PartialObjectMetadata, error) {
	return r.partial(at).Patch(ctx, at.Name, how, data, options, at.subresources()...)
}

// Delete also says in the URL that it is a dry run, where an audit log shows it. client-go says so only in the body.
func (r *remote) Delete(ctx context.Context, at Address, options metav1.DeleteOptions) error {
	request := at.locate(r.rest.Delete()).Name(at.Name).Body(&options)
	for _, stage := range options.DryRun {
		request.Param("dryRun", stage)
	}
	return request.Do(ctx).Error()
}
