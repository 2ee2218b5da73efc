package core

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// OwnerRef names an object's owner. For a cluster-scoped kind, the namespace is one too many.
func OwnerRef(o *Object, owner metav1.OwnerReference) Ref {
	return NewRef(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), o.Ref.Namespace, owner.Name)
}

// detach removes the references through which the garbage collector would take kept objects.
// A living owner may put its reference back, so it is left alone.
func (p *planner) detach() []Action {
	var actions []Action
	for _, v := range p.verdicts {
		if !v.kept() {
			continue
		}
		left := slices.DeleteFunc(slices.Clone(v.object.Owners), func(owner metav1.OwnerReference) bool { return p.deleted(v.object, owner) })
		actions = appendPatches(actions, p.ownership(v))
		if len(left) < len(v.object.Owners) {
			actions = append(actions, Patch{Object: v.object, Purpose: purposeDetach, Manager: TagManager, Owners: &left,
				message: fmt.Sprintf("%s is detached from its deleted owner.", v.ref)})
		}
	}
	return actions
}

// deleted reports whether the owner is known to be gone or going.
func (s *Snapshot) deleted(o *Object, owner metav1.OwnerReference) bool {
	ref := OwnerRef(o, owner)
	seen, ok := s.Sightings[ref]
	if !ok {
		seen, ok = s.Sightings[NewRef(ref.GroupKind(), "", ref.Name)]
	}
	return ok && seen.Unreadable == "" && (seen.Object == nil || seen.Object.UID != owner.UID || seen.Object.Deleting)
}

// ownership gives Helm's metadata to an object that the parent has re-created without it, once the
// parent is being deleted. With the owner reference gone too, the next install could not adopt it.
func (p *planner) ownership(v *verdict) Patch {
	o := v.object
	patch := Patch{Object: o, Purpose: purposeAdopt, Manager: adoptManager,
		message: fmt.Sprintf("%s has Helm's ownership metadata again, so that release %s can adopt it.", v.ref, p.Key)}
	// An orphaning deletion takes the reference first, and a foreground one the record.
	rendered := v.doc != nil || p.gone() && p.Parent.owns(o)
	if _, named := o.Release(); !named && !o.isHook() && rendered && p.Parent.Object != nil && p.Parent.Object.Deleting {
		patch.set(field{key: ReleaseNameKey}, p.Key.Name)
		patch.set(field{key: ReleaseNamespaceKey}, p.Key.Namespace)
		patch.set(field{key: ManagedByKey, label: true}, "Helm")
	}
	return patch
}
