package cascade

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/object"
)

// ownership says who owns what in one namespace, or in the whole cluster. No request finds that out, so it takes a list of every kind.
type ownership struct {
	objects []*object.Object
	byOwner map[types.UID][]*object.Object
	// unread has the places that could not be listed, and ownerPlaces those in which an owner would be.
	unread      map[Place]string
	ownerPlaces sets.Set[Place]
}

// The keys under which the graph caches those indexes, and the kinds that they cover.
type (
	ownershipIn  string
	lastingKinds struct{}
)

// beyondAdmins is true for the namespaced kinds of Kubernetes' own that the role admin may not list, in some or all versions.
// It goes by groups where it can, since new versions add kinds to them.
func beyondAdmins(p Place) bool {
	return p.Namespace != "" && (p.Kind == schema.GroupKind{Kind: "PodTemplate"} ||
		slices.Contains([]string{"certificates.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io"}, p.Kind.Group))
}

func (r *Reading) index(namespace string) *ownership {
	index := &ownership{byOwner: map[types.UID][]*object.Object{}, unread: map[Place]string{}, ownerPlaces: sets.New[Place]()}
	for _, kind := range Derive(r.Graph, lastingKinds{}, r.Kinds.Lasting) {
		if kind.Namespaced || namespace == "" {
			l := r.Peek(Place{kind.GroupKind, namespace})
			if index.objects = append(index.objects, l.Objects...); l.Unread != "" {
				index.unread[Place{kind.GroupKind, namespace}] = l.Unread
			}
		}
	}
	for _, o := range index.objects {
		for _, owner := range o.Owners {
			ref, _ := r.ownerOf(o, owner)
			index.byOwner[owner.UID] = append(index.byOwner[owner.UID], o)
			index.ownerPlaces.Insert(PlaceOf(ref))
		}
	}
	return index
}

// ownedIn returns the index, and notes its gaps.
func (w *Walk) ownedIn(namespace string) *ownership {
	index := Derive(w.Graph, ownershipIn(namespace), func() *ownership { return w.index(namespace) })
	if w.searched.Has(namespace) {
		return index
	}
	w.searched.Insert(namespace)
	for _, group := range w.Kinds.Failed() {
		w.Missed(object.Ref{Group: group, Kind: "*"}, "the API group does not answer", false)
	}
	for p, why := range index.unread {
		// An owner or a parent of that kind may be going unseen, and take more along.
		isParentKind := slices.ContainsFunc(w.controllers, func(c Controller) bool { return slices.Contains(c.ParentKinds(), p.Kind) })
		hasOwners := index.ownerPlaces.Has(p) || namespace == "" && slices.ContainsFunc(index.ownerPlaces.UnsortedList(), func(o Place) bool { return o.Kind == p.Kind })
		ref := object.NewRef(p.Kind, p.Namespace, "")
		mayHideData := holdsData(p.Kind) || isParentKind || hasOwners
		// The guard would refuse the deletion of a marked object of that kind, or of one that such a parent has in any namespace.
		// Nobody marks the few kinds of Kubernetes' own that it leaves out of a namespace's admin role.
		settings := w.guard.Settings
		guarded := w.guard.Enforced() && !w.guardGoes && namespace != "" && settings.CoversNamespace(namespace) &&
			(!isParentKind || len(settings.Include)+len(settings.Exclude) == 0)
		if !holdsData(p.Kind) && !hasOwners && (guarded || beyondAdmins(p)) {
			w.missedAside(ref, why, mayHideData)
		} else {
			w.Missed(ref, why, mayHideData)
		}
		w.hiddenOwners = w.hiddenOwners || hasOwners
	}
	return index
}

// doubtOwner is for an object that cannot be read. The index of owners tells whether its kind owns anything there.
func (w *Walk) doubtOwner(ref object.Ref, unread string) {
	if unread != "" && unread != lacking {
		w.ownedIn(ref.Namespace)
	}
}

// Owned lists the objects that name this one as an owner.
func (w *Walk) Owned(o *object.Object) []*object.Object {
	return w.ownedIn(o.Ref.Namespace).byOwner[o.UID]
}

// collect does what the garbage collector does once an object has gone: it takes each object that has no owner left.
func (w *Walk) collect(n *Node) {
	for _, o := range w.Owned(n.Object) {
		by := Attempt{Route: Collected, Cause: "owned", Absorbed: "Keeper detaches it from its owner"}
		if n.GroupKind() == statefulSetKind && o.IsClaim() {
			by.Cause = "its retention policy is Delete"
		}
		if n.by.Orphans {
			w.Leave(n, o.Ref, "owned, but the deletion orphans it")
		} else if fate, cause := w.fateByOwners(o); fate != Deleted && !o.Deleting {
			w.Put(n, o.Ref, fate, cause)
		} else {
			w.Remove(n, o, by)
		}
	}
}

// fateByOwners is what the garbage collector would do with an owned object so far, with the cause if it would not take it.
func (w *Walk) fateByOwners(o *object.Object) (Fate, string) {
	fate, cause := Deleted, ""
	for _, owner := range o.Owners {
		ref, ok := w.ownerOf(o, owner)
		if !ok {
			return Stays, "owned, but the garbage collector cannot look up its other owner, " + ref.String()
		}
		if w.Going(ref) {
			continue
		}
		switch seen := w.Find(ref); {
		case seen.Unreadable != "":
			fate, cause = Unknown, "owned, and its other owner, "+ref.String()+", cannot be read"
		case seen.Object != nil && seen.Object.UID == owner.UID && !seen.Object.Deleting:
			return Stays, "also owned by " + ref.String()
		}
	}
	return fate, cause
}

// ownerOf names an owner. It fails where the garbage collector does, which then never takes the object.
func (r *Reading) ownerOf(o *object.Object, owner metav1.OwnerReference) (object.Ref, bool) {
	ref := object.OwnerRef(o, owner)
	kind, err := r.Kinds.Served(ref.GroupKind())
	if kind == nil {
		return ref, err != nil
	}
	if !kind.Namespaced {
		ref.Namespace = ""
	}
	return ref, !kind.Namespaced || ref.Namespace != ""
}
