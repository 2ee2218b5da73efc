package preview

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/helmop"
	"keeper.dev/keeper/core/object"
)

// parentKinds are those whose controllers delete other objects in their name.
var parentKinds = []schema.GroupKind{flux.Kind, kustomizationKind, fleet.RepoKind, fleet.HelmOpKind, fleet.BundleKind, fleet.DeploymentKind}

func drives(o *object.Object) bool {
	return slices.Contains(parentKinds, o.Ref.GroupKind()) || helmop.Drives(o)
}

// scan returns all the objects in a namespace or, if that is empty, in the whole cluster. Events are left out.
func (w *walk) scan(namespace string) []*object.Object {
	for _, group := range w.kinds.Failed() {
		w.missed(object.Ref{Group: group, Kind: "*"}, "the API group does not answer", false)
	}
	var objects []*object.Object
	for _, kind := range w.kinds.Stored() {
		if kind.Kind == "Event" && (kind.Group == "" || kind.Group == "events.k8s.io") || !kind.Namespaced && namespace != "" {
			continue
		}
		l := w.peek(place{kind.GroupKind, namespace})
		w.missed(object.NewRef(kind.GroupKind, namespace, ""), l.unread, holdsData(kind.GroupKind) || slices.Contains(parentKinds, kind.GroupKind))
		objects = append(objects, l.objects...)
	}
	return objects
}

// search learns who owns what. No request finds an object's dependents, so it takes a scan.
func (w *walk) search(namespace string) {
	if w.searched.Has(namespace) {
		return
	}
	w.searched.Insert(namespace)
	for _, o := range w.scan(namespace) {
		if len(o.Owners) == 0 || w.indexed.Has(o.UID) {
			continue
		}
		w.indexed.Insert(o.UID)
		for _, owner := range o.Owners {
			w.dependents[owner.UID] = append(w.dependents[owner.UID], o)
			// An owner of a kind that could not be listed may be going unseen, and take this along.
			ref, _ := w.ownerOf(o, owner)
			ref.Name = ""
			w.missed(ref, w.gaps[ref].Why, true)
		}
	}
}

// collect does what the garbage collector does once an object has gone: it takes each dependent that has no owner left.
func (w *walk) collect(n *Node) {
	w.search(n.Namespace)
	for _, o := range w.dependents[n.object.UID] {
		if n.Namespace != "" && o.Ref.Namespace != n.Namespace {
			continue // such a reference is not valid
		}
		by := attempt{route: collected, cause: "owned", absorbed: "Keeper detaches it from its owner"}
		if n.GroupKind() == statefulSetKind && o.Ref.GroupKind() == object.ClaimKind {
			by.cause = "its retention policy is Delete"
		}
		if n.by.orphans {
			w.leave(n, o.Ref, "owned, but the deletion orphans it")
		} else if fate, cause := w.heldBy(o); fate != Deleted && !o.Deleting {
			w.put(n, o.Ref, fate, cause)
		} else {
			w.remove(n, o, by)
		}
	}
}

// heldBy is the fate that an object's owners give it so far, with the cause if one of them holds it.
func (w *walk) heldBy(o *object.Object) (Fate, string) {
	fate, cause := Deleted, ""
	for _, owner := range o.Owners {
		ref, ok := w.ownerOf(o, owner)
		if !ok {
			return Stays, "owned, but the garbage collector cannot look up its other owner, " + ref.String()
		}
		switch seen := w.find(ref); {
		case seen.Unreadable != "":
			fate, cause = Unknown, "owned, and its other owner, "+ref.String()+", cannot be read"
		case seen.Object != nil && seen.Object.UID == owner.UID && !seen.Object.Deleting && !w.going(ref):
			return Stays, "also owned by " + ref.String()
		}
	}
	return fate, cause
}

// ownerOf names an owner. It fails where the garbage collector does, which then never takes the object.
func (w *walk) ownerOf(o *object.Object, owner metav1.OwnerReference) (object.Ref, bool) {
	ref := object.OwnerRef(o, owner)
	kind, err := w.kinds.Lookup(ref.GroupKind())
	if kind == nil {
		return ref, err != nil
	}
	if !kind.Namespaced {
		ref.Namespace = ""
	}
	return ref, !kind.Namespaced || ref.Namespace != ""
}
