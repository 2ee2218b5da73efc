package preview

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// These are the walk's only ways to the facts. Each notes what is lacking, and what could not be read.

// lacking stands in for a fact that has yet to be read. A walk that meets it is made again.
const lacking = "it has not been read yet"

// peek returns a listing, and leaves it to the caller to tell of a failure.
func (w *walk) peek(p place) *listing {
	if kind, err := w.kinds.Lookup(p.kind); kind == nil {
		return &listing{unread: phrase.Cause(err)}
	}
	if l := w.listing(p); l != nil {
		return l
	}
	w.wants.listings.Insert(p)
	return &listing{unread: lacking}
}

// list returns the objects of a kind on which the deletion's reach depends.
func (w *walk) list(kind schema.GroupKind, namespace string) []*object.Object {
	l := w.peek(place{kind, namespace})
	w.missed(object.NewRef(kind, namespace, ""), l.unread, true)
	return l.objects
}

// find looks for one object.
func (w *walk) find(ref object.Ref) app.Lookup {
	l := w.peek(placeOf(ref))
	w.missed(object.NewRef(ref.GroupKind(), ref.Namespace, ""), l.unread, true)
	return app.Lookup{Object: l.byRef[ref], Unreadable: l.unread}
}

// body returns a whole object, or nil if it is not known.
func body[T any](w *walk, ref object.Ref) *T {
	b := w.bodies[placeOf(ref)]
	if b == nil {
		w.wants.bodies.Insert(placeOf(ref))
		return nil
	}
	w.missed(object.NewRef(ref.GroupKind(), ref.Namespace, ""), b.unread, true)
	value, _ := b.byRef[ref].(*T)
	return value
}

// release returns a release, whose snapshot is nil if it is not known.
func (w *walk) release(key object.AppKey) *release {
	r := w.releases[key]
	if r == nil {
		w.wants.releases.Insert(key)
		return &release{unread: lacking}
	}
	w.missed(releaseRef(key), r.unread, true)
	return r
}

// missed notes that an object, or all of a kind if it has no name, could not be read. It ignores an empty cause.
func (w *walk) missed(ref object.Ref, why string, mayHideData bool) {
	if why != "" {
		w.gaps[ref] = Gap{
			Kind: ref.GroupKind().String(), Namespace: ref.Namespace, Name: ref.Name,
			Why: why, MayHideData: mayHideData || w.gaps[ref].MayHideData,
		}
	}
}

func releaseRef(key object.AppKey) object.Ref {
	return object.Ref{Kind: ReleaseKind, Namespace: key.Namespace, Name: key.Name}
}
