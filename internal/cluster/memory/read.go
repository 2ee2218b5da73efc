package memory

import (
	"context"
	"errors"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"keeper.dev/keeper/internal/cluster"
)

// Get implements cluster.API.
func (s *Server) Get(ctx context.Context, at cluster.Address) (*unstructured.Unstructured, error) {
	return asWhole(serve(ctx, s, at, s.find))
}

// GetMetadata implements cluster.API.
func (s *Server) GetMetadata(ctx context.Context, at cluster.Address) (*metav1.PartialObjectMetadata, error) {
	return asPartial(serve(ctx, s, at, s.find))
}

func asWhole(o *object, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	return o.whole(), nil
}

func asPartial(o *object, err error) (*metav1.PartialObjectMetadata, error) {
	if err != nil {
		return nil, err
	}
	return o.partial(), nil
}

// List implements cluster.API.
func (s *Server) List(ctx context.Context, at cluster.Address, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	p, err := s.list(ctx, at, options)
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetResourceVersion(p.ResourceVersion)
	list.SetContinue(p.Continue)
	for _, o := range p.objects {
		list.Items = append(list.Items, *o.whole())
	}
	return list, nil
}

// ListMetadata implements cluster.API.
func (s *Server) ListMetadata(ctx context.Context, at cluster.Address, options metav1.ListOptions, visit func(*metav1.PartialObjectMetadata)) (metav1.ListMeta, error) {
	p, err := s.list(ctx, at, options)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	for _, o := range p.objects {
		visit(&metav1.PartialObjectMetadata{ObjectMeta: *o.meta.DeepCopy()})
	}
	return p.ListMeta, nil
}

type page struct {
	metav1.ListMeta
	objects []*object
}

// list gives each page as the cluster is at that moment, where a real API server stays with the moment of the first.
func (s *Server) list(ctx context.Context, at cluster.Address, options metav1.ListOptions) (page, error) {
	byLabels, labelErr := labels.Parse(options.LabelSelector)
	byFields, fieldErr := fields.ParseSelector(options.FieldSelector)
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return page{}, apierrors.NewBadRequest(err.Error())
	}
	// A space comes before every character of a name, so these places have the order of the list.
	place := func(o *object) string { return o.namespace + " " + o.name }
	return serve(ctx, s, at, func(in key) (page, error) {
		p := page{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(s.version)}}
		p.objects = s.where(func(o *object) bool {
			return in.covers(o) && (options.Continue == "" || place(o) > options.Continue) && byLabels.Matches(labels.Set(o.meta.Labels)) &&
				(byFields.Empty() || byFields.Matches(fields.Set{"metadata.namespace": o.namespace, "metadata.name": o.name}))
		})
		if limit := int(options.Limit); limit > 0 && len(p.objects) > limit {
			p.objects, p.Continue = p.objects[:limit], place(p.objects[limit-1])
		}
		return p, nil
	})
}

// covers reports whether a list or a watch of this kind and namespace has the object.
func (k key) covers(o *object) bool {
	return o.kind == k.kind && (k.namespace == "" || o.namespace == k.namespace)
}
