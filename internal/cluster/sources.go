package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Any is the name under which Read finds all objects of a kind in a namespace.
func Any(gk schema.GroupKind, namespace string) object.Ref { return object.NewRef(gk, namespace, "") }

// Names lists the names under which an object of a Source is read.
func (e *Entry) Names() []object.Ref {
	if e.Digest.Idle {
		return nil
	}
	own := e.Object.Ref
	return append([]object.Ref{own, Any(own.GroupKind(), own.Namespace)}, e.Digest.Concerns...)
}

func digestEntry(v *object.Vocabulary, source app.Source, whole *unstructured.Unstructured) *Entry {
	digest, err := source.Digest(whole)
	o := &object.Object{Ref: object.NewRef(source.Kind, shared(whole.GetNamespace()), whole.GetName())}
	if !source.Bare {
		o = v.Digest(source.Kind, whole)
	}
	return &Entry{Object: o, Digest: &digest, malformed: err != nil}
}

// ErrMalformed means that an object was read but does not decode. It says nothing about any other object.
var ErrMalformed = errors.New("has fields of other types than Keeper expects")

// found takes an object that could not be digested for unknown, not for absent: the others come with an error.
func found(entries []*Entry) (all []app.Found, err error) {
	slices.SortFunc(entries, func(a, b *Entry) int { return object.CompareRefs(a.Object.Ref, b.Object.Ref) })
	for _, e := range entries {
		err = cmp.Or(e.give(func(_ object.Ref, value any) { all = append(all, app.Found{Object: e.Object, Value: value}) }), err)
	}
	return all, err
}

// Read implements Cluster.
func (c *Cache) Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	w, err := c.readable(ctx, source.Kind, &source)
	if w == nil {
		return nil, err
	}
	entries := w.find(named(about))
	if e := w.get(about.Namespace, about.Name); e != nil && e.Object.Ref == about && !e.Digest.Idle {
		entries = append(entries, e)
	}
	return found(entries)
}

// Read implements Cluster.
func (l *Live) Read(ctx context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	place := about
	if about.GroupKind() != source.Kind {
		place = Any(source.Kind, "")
	}
	var entries []*Entry
	err := l.each(ctx, place, func(whole *unstructured.Unstructured) {
		if e := digestEntry(l.tools.Vocabulary, source, whole); slices.Contains(e.Names(), about) {
			entries = append(entries, e)
		}
	})
	if err != nil {
		return nil, err
	}
	return found(entries)
}

// Each implements Cluster.
func (c *Cache) Each(ctx context.Context, source app.Source, visit func(object.Ref, any)) error {
	w, err := c.readable(ctx, source.Kind, &source)
	if w == nil {
		return err
	}
	for _, stored := range w.List() {
		if err := entry(stored).give(visit); err != nil {
			return err
		}
	}
	return nil
}

// Each implements Cluster.
func (l *Live) Each(ctx context.Context, source app.Source, visit func(object.Ref, any)) (malformed error) {
	err := l.each(ctx, Any(source.Kind, ""), func(whole *unstructured.Unstructured) {
		if malformed == nil {
			malformed = digestEntry(l.tools.Vocabulary, source, whole).give(visit)
		}
	})
	return errors.Join(err, malformed)
}

// All lists, in order, the objects of a Source in all namespaces.
func (l *Live) All(ctx context.Context, source app.Source) ([]app.Found, error) {
	var entries []*Entry
	if err := l.each(ctx, Any(source.Kind, ""), func(whole *unstructured.Unstructured) {
		entries = append(entries, digestEntry(l.tools.Vocabulary, source, whole))
	}); err != nil {
		return nil, err
	}
	return found(entries)
}

func (e *Entry) give(to func(object.Ref, any)) error {
	if e.malformed {
		return fmt.Errorf("%s %w", e.Object.Ref, ErrMalformed)
	}
	to(e.Object.Ref, e.Digest.Value)
	return nil
}

// Fetch returns a whole object, or nil. It lists, so it needs no right to get.
func (c *connection) Fetch(ctx context.Context, ref object.Ref) (obj *unstructured.Unstructured, err error) {
	err = c.Live().each(ctx, ref, func(whole *unstructured.Unstructured) { obj = whole })
	return obj, err
}

// each visits the whole objects that have the name, or all in the namespace if that is empty.
func (l *Live) each(ctx context.Context, place object.Ref, visit func(*unstructured.Unstructured)) error {
	options := metav1.ListOptions{Limit: wholePageSize}
	if place.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", place.Name).String()
	}
	return l.eachWhole(ctx, place.GroupKind(), place.Namespace, options, visit)
}

func (l *Live) eachWhole(ctx context.Context, gk schema.GroupKind, namespace string, options metav1.ListOptions, visit func(*unstructured.Unstructured)) error {
	kind, err := l.Kind(gk)
	if kind == nil {
		return err
	}
	for {
		page, err := l.api.List(ctx, Address{Resource: kind.Resource, Namespace: namespace}, options)
		if err != nil {
			return l.unlessGone(kind.GroupKind, err)
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}
