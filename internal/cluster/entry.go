package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Entry is all that is cached of one object.
type Entry struct {
	Object *object.Object
	// Digest is what a Source made of the whole object; nil in a watch of metadata.
	Digest *app.Digest
	// malformed is true if the Source could make nothing of it.
	malformed bool
}

// GetObjectMeta gives the store what it needs to file the entry.
func (e *Entry) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: e.Object.Ref.Namespace, Name: e.Object.Ref.Name, ResourceVersion: e.Object.ResourceVersion}
}

// bare is an Entry of a Source that needs no metadata, in a third of the memory.
type bare struct {
	ref       object.Ref
	digest    app.Digest
	malformed bool
}

// GetObjectMeta gives the store what it needs to file the object.
func (b *bare) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: b.ref.Namespace, Name: b.ref.Name}
}

// toStored turns what a watch delivers into what its store holds.
func toStored(v *object.Vocabulary, gk schema.GroupKind, source *app.Source, raw any) any {
	switch o := raw.(type) {
	case *metav1.PartialObjectMetadata:
		obj := v.Digest(gk, o)
		if p := pack(obj); p != nil {
			return p
		}
		return &Entry{Object: obj}
	case *unstructured.Unstructured:
		e := digestEntry(v, *source, o)
		if source.Bare {
			return &bare{e.Object.Ref, *e.Digest, e.malformed}
		}
		return e
	}
	return raw
}

// entry is the reverse of toStored. It returns nil for nil.
func entry(stored any) *Entry {
	switch stored := stored.(type) {
	case *packed:
		return &Entry{Object: stored.object()}
	case *bare:
		return &Entry{Object: &object.Object{Ref: stored.ref}, Digest: &stored.digest, malformed: stored.malformed}
	case *Entry:
		return stored
	}
	return nil
}
