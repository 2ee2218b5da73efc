package memory

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"keeper.dev/keeper/internal/cluster"
)

// Verb is the sort of a request.
type Verb string

// The verbs.
const (
	VerbDiscover Verb = "discover"
	VerbReady    Verb = "ready"
	VerbGet      Verb = "get"
	VerbList     Verb = "list"
	VerbWatch    Verb = "watch"
	VerbCreate   Verb = "create"
	VerbUpdate   Verb = "update"
	VerbPatch    Verb = "patch"
	VerbDelete   Verb = "delete"
	// VerbDryRun is a deletion or a patch that only asks whether it would be refused.
	VerbDryRun Verb = "dry run"
)

// Request is what a Meddler is told of a request.
type Request struct {
	Verb Verb
	cluster.Address
	// Selector has the label and field selectors of a list.
	Selector string
}

// Writes reports whether the request may change the cluster.
func (r Request) Writes() bool {
	return r.Verb == VerbCreate || r.Verb == VerbUpdate || r.Verb == VerbPatch || r.Verb == VerbDelete
}

// String gives words such as "patch secrets shop/db".
func (r Request) String() string {
	what := r.Resource.Resource
	if r.Status {
		what += "/status"
	}
	return strings.Join(strings.Fields(string(r.Verb)+" "+what+" "+strings.Trim(r.Namespace+"/"+r.Name, "/")+" "+r.Selector), " ")
}

// A Meddler stands between a client and the server. It passes the request on by calling send, and its error is the client's.
// So it can refuse a request, let another client go first, or lose the answer. Without an error it has to have called send.
type Meddler func(ctx context.Context, request Request, send func() error) error

// Through returns a connection on which each request goes through the meddler.
func (s *Server) Through(meddler Meddler) cluster.API { return meddled{s, meddler} }

type meddled struct {
	server  *Server
	meddler Meddler
}

func pass[T any](ctx context.Context, m meddled, request Request, send func() (T, error)) (answer T, err error) {
	if err := m.meddler(ctx, request, func() error { answer, err = send(); return err }); err != nil {
		return *new(T), err
	}
	return answer, err
}

func listing(at cluster.Address, options metav1.ListOptions) Request {
	return Request{Verb: VerbList, Address: at, Selector: options.LabelSelector + options.FieldSelector}
}

func (m meddled) ServerGroupsAndResources() (groups []*metav1.APIGroup, lists []*metav1.APIResourceList, err error) {
	// The error may be one that names some groups, and comes with the others.
	err = m.meddler(context.Background(), Request{Verb: VerbDiscover}, func() error {
		groups, lists, err = m.server.ServerGroupsAndResources()
		return err
	})
	return groups, lists, err
}

func (m meddled) Ready(ctx context.Context) error {
	return m.meddler(ctx, Request{Verb: VerbReady}, func() error { return m.server.Ready(ctx) })
}

func (m meddled) Get(ctx context.Context, at cluster.Address) (*unstructured.Unstructured, error) {
	return pass(ctx, m, Request{Verb: VerbGet, Address: at}, func() (*unstructured.Unstructured, error) { return m.server.Get(ctx, at) })
}

func (m meddled) GetMetadata(ctx context.Context, at cluster.Address) (*metav1.PartialObjectMetadata, error) {
	return pass(ctx, m, Request{Verb: VerbGet, Address: at}, func() (*metav1.PartialObjectMetadata, error) { return m.server.GetMetadata(ctx, at) })
}

func (m meddled) List(ctx context.Context, at cluster.Address, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return pass(ctx, m, listing(at, options), func() (*unstructured.UnstructuredList, error) { return m.server.List(ctx, at, options) })
}

func (m meddled) ListMetadata(ctx context.Context, at cluster.Address, options metav1.ListOptions, visit func(*metav1.PartialObjectMetadata)) (metav1.ListMeta, error) {
	return pass(ctx, m, listing(at, options), func() (metav1.ListMeta, error) { return m.server.ListMetadata(ctx, at, options, visit) })
}

func (m meddled) Watch(ctx context.Context, at cluster.Address, options metav1.ListOptions) (apiwatch.Interface, error) {
	return pass(ctx, m, Request{Verb: VerbWatch, Address: at}, func() (apiwatch.Interface, error) { return m.server.Watch(ctx, at, options) })
}

func (m meddled) WatchMetadata(ctx context.Context, at cluster.Address, options metav1.ListOptions) (apiwatch.Interface, error) {
	return pass(ctx, m, Request{Verb: VerbWatch, Address: at}, func() (apiwatch.Interface, error) { return m.server.WatchMetadata(ctx, at, options) })
}

func (m meddled) Create(ctx context.Context, at cluster.Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return pass(ctx, m, Request{Verb: VerbCreate, Address: at}, func() (*unstructured.Unstructured, error) { return m.server.Create(ctx, at, whole, manager) })
}

func (m meddled) Update(ctx context.Context, at cluster.Address, whole *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return pass(ctx, m, Request{Verb: VerbUpdate, Address: at}, func() (*unstructured.Unstructured, error) { return m.server.Update(ctx, at, whole, manager) })
}

func (m meddled) Patch(ctx context.Context, at cluster.Address, how types.PatchType, data []byte, options metav1.PatchOptions) (*metav1.PartialObjectMetadata, error) {
	request := Request{Verb: VerbPatch, Address: at}
	if len(options.DryRun) > 0 {
		request.Verb = VerbDryRun
	}
	return pass(ctx, m, request, func() (*metav1.PartialObjectMetadata, error) { return m.server.Patch(ctx, at, how, data, options) })
}

func (m meddled) Delete(ctx context.Context, at cluster.Address, options metav1.DeleteOptions) error {
	request := Request{Verb: VerbDelete, Address: at}
	if len(options.DryRun) > 0 {
		request.Verb = VerbDryRun
	}
	return m.meddler(ctx, request, func() error { return m.server.Delete(ctx, at, options) })
}
