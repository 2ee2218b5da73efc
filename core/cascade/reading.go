package cascade

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Reading is one question's way to the graph. It notes the facts that are lacking, and those that could not be read.
type Reading struct {
	*Graph
	gaps map[object.Ref]Gap
}

func (g *Graph) read() *Reading { return &Reading{Graph: g, gaps: map[object.Ref]Gap{}} }

// lacking stands in for a fact that has yet to be read. A question that meets it is asked again.
const lacking = "it has not been read yet"

// Peek returns a listing, and leaves it to the caller to tell of a failure.
func (r *Reading) Peek(p Place) *Listing {
	if kind, err := r.Kinds.Served(p.Kind); kind == nil {
		return &Listing{Unread: phrase.Cause(err)}
	}
	if own := r.listings[p]; own != nil {
		return own
	}
	if all := r.listings[Place{Kind: p.Kind}]; all != nil && all.Unread == "" {
		return &Listing{Objects: all.byNamespace[p.Namespace], byRef: all.byRef}
	}
	r.wants.Listings.Insert(p)
	return &Listing{Unread: lacking}
}

// List returns the objects of a kind on which the deletion's reach depends.
func (r *Reading) List(kind schema.GroupKind, namespace string) []*object.Object {
	l := r.Peek(Place{kind, namespace})
	r.Missed(object.NewRef(kind, namespace, ""), l.Unread, true)
	return l.Objects
}

// Find looks for one such object. A Secret leads to data only as an owner, which the index of owners tells.
func (r *Reading) Find(ref object.Ref) app.Lookup {
	l := r.Peek(PlaceOf(ref))
	r.Missed(object.NewRef(ref.GroupKind(), ref.Namespace, ""), l.Unread, ref.GroupKind() != object.SecretKind)
	return l.Find(ref)
}

// Bodies returns the whole objects in a place, each with a *T as its value, or why they are unknown.
func Bodies[T any](r *Reading, p Place) (found []app.Found, unread string) {
	b := bodiesOf[T](r, p)
	return b.found, b.unread
}

// PeekBody returns a whole object, or nil, and leaves it to the caller to tell of a failure.
func PeekBody[T any](r *Reading, ref object.Ref) (body *T, unread string) {
	p := PlaceOf(ref)
	if r.WholeCluster {
		p.Namespace = ""
	}
	b := bodiesOf[T](r, p)
	body, _ = b.byRef[ref].(*T)
	return body, b.unread
}

// Body returns a whole object on which the deletion's reach depends, or nil if it is not known.
func Body[T any](r *Reading, ref object.Ref) *T {
	body, unread := PeekBody[T](r, ref)
	r.Missed(object.NewRef(ref.GroupKind(), ref.Namespace, ""), unread, true)
	return body
}

func bodiesOf[T any](r *Reading, p Place) *bodies {
	if kind, err := r.Kinds.Served(p.Kind); kind == nil {
		return &bodies{unread: phrase.Cause(err)}
	}
	key := bodyKey{p, reflect.TypeFor[T]()}
	if b := r.bodies[key]; b != nil {
		return b
	}
	if all := r.bodies[bodyKey{Place{Kind: p.Kind}, key.as}]; all != nil && all.unread == "" {
		elsewhere := func(f app.Found) bool { return f.Object.Ref.Namespace != p.Namespace }
		r.bodies[key] = &bodies{found: slices.DeleteFunc(slices.Clone(all.found), elsewhere), byRef: all.byRef}
		return r.bodies[key]
	}
	r.wants.bodies[key] = BodyWant{key: key, Namespace: p.Namespace, Source: app.Source{Kind: p.Kind, Digest: decode[T]}}
	return &bodies{unread: lacking}
}

func decode[T any](u *unstructured.Unstructured) (app.Digest, error) {
	value := new(T)
	return app.Digest{Value: value}, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, value)
}

// App returns an app, whose snapshot is nil if it is not known.
func (r *Reading) App(key object.AppKey) *App {
	a := r.apps[key]
	if a == nil {
		r.wants.Apps.Insert(key)
		return &App{Unread: lacking}
	}
	r.Missed(AppRef(key), a.Unread, true)
	return a
}

// Missed notes that an object, or all of a kind if it has no name, could not be read. It ignores an empty cause.
func (r *Reading) Missed(ref object.Ref, why string, mayHideData bool) {
	if why != "" {
		r.gaps[ref] = Gap{
			Kind: ref.GroupKind().String(), Namespace: ref.Namespace, Name: ref.Name,
			Why: why, MayHideData: mayHideData || r.gaps[ref].MayHideData,
		}
	}
}

// missedAside is Missed for a gap that does not hide the loss of a marked object, unless another part of the question says that it does.
func (r *Reading) missedAside(ref object.Ref, why string, mayHideData bool) {
	earlier, noted := r.gaps[ref]
	if r.Missed(ref, why, mayHideData); why != "" {
		gap := r.gaps[ref]
		gap.HidesNoMark = !noted || earlier.HidesNoMark
		r.gaps[ref] = gap
	}
}

// Gaps lists what could not be read, by namespace, name and cause. It is never nil.
func (r *Reading) Gaps() []Gap {
	return append([]Gap{}, slices.SortedFunc(maps.Values(r.gaps), func(a, b Gap) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Why, b.Why), cmp.Compare(a.Kind, b.Kind))
	})...)
}
