package flux

import (
	"cmp"
	"slices"
	"strings"

	cliutils "github.com/fluxcd/cli-utils/pkg/object"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file follows kustomize-controller 1.9.

// kustomizationOf names the Kustomization that the object's labels name. The name is empty if they name none.
func kustomizationOf(o *object.Object) object.Ref {
	return object.NewRef(kustomizationKind, o.Labels[kustomizationKind.Group+"/namespace"], o.Labels[kustomizationKind.Group+"/name"])
}

// says reports whether an annotation or a label of Flux's has that value on the object.
func says(o *object.Object, key, value string) bool {
	key = kustomizationKind.Group + "/" + key
	return strings.EqualFold(o.Annotations[key], value) || strings.EqualFold(o.Labels[key], value)
}

// ParentKinds implements cascade.Controller.
func (Kustomizations) ParentKinds() []schema.GroupKind { return []schema.GroupKind{kustomizationKind} }

// Finalizers implements cascade.Controller.
func (Kustomizations) Finalizers() []string { return []string{finalizer} }

// Drives implements cascade.Controller.
func (Kustomizations) Drives(o *object.Object) bool { return o.Ref.GroupKind() == kustomizationKind }

// Follow implements cascade.Controller.
func (ks Kustomizations) Follow(w *cascade.Walk, n *cascade.Node) { ks.prune(w, n, n.Ref) }

// Remove implements cascade.Remover.
func (ks Kustomizations) Remove(w *cascade.Walk, key object.AppKey, _ bool) {
	if n, a := w.Open(nil, key, cascade.Deleted, "its Kustomization is deleted"); n != nil {
		ks.prune(w, n, a.Head().Record.Ref)
	}
}

// prune deletes the inventory of a Kustomization, under the node.
func (ks Kustomizations) prune(w *cascade.Walk, n *cascade.Node, kustomization object.Ref) {
	k := cascade.Body[kustomizev1.Kustomization](w.Reading, kustomization)
	if k == nil || k.Status.Inventory == nil {
		return
	}
	idle := whyNothingGoesWith(k)
	if k.Spec.KubeConfig != nil {
		if idle == "" {
			ks.noteRemoteInventory(w, n.Ref, k)
		}
		return
	}
	if idle == "" && lacksAccount(w, n, k.Spec.ServiceAccountName) {
		idle = "the Kustomization's ServiceAccount does not exist"
	}
	ks.pruneInventory(w, n, k, idle)
}

// pruneInventory is prune in the cluster that has the objects. idle says why it deletes nothing, if so.
func (ks Kustomizations) pruneInventory(w *cascade.Walk, n *cascade.Node, k *kustomizev1.Kustomization, idle string) {
	kustomization := object.NewRef(kustomizationKind, k.Namespace, k.Name)
	refs, complete := inventoryOf(k)
	if !complete {
		w.Missed(n.Ref, "its inventory is malformed", true)
	}
	pruner, refused := *ks.Names().Pruner, false
	for _, ref := range cascade.ContainersLast(refs, func(ref object.Ref) object.Ref { return ref }) {
		if why := cmp.Or(idle, whySkipped(w.Find(ref).Object, kustomization)); why != "" {
			w.Leave(n, ref, why)
		} else {
			refused = w.RemoveNamed(n, ref, cascade.PrunedBy(pruner, nil, "in the inventory")) || refused
		}
	}
	if refused {
		w.Note(n.Ref, "It stays Terminating until each refused object says %s: %s.", pruner.Marker.Key, pruner.Marker.Value)
	}
}

// inventoryOf lists the objects that a Kustomization has applied, and reports whether it could read every entry.
func inventoryOf(k *kustomizev1.Kustomization) (refs []object.Ref, complete bool) {
	complete = true
	for _, entry := range k.Status.Inventory.Entries {
		if id, err := cliutils.ParseObjMetadata(entry.ID); err != nil {
			complete = false
		} else {
			refs = append(refs, object.NewRef(id.GroupKind, id.Namespace, id.Name))
		}
	}
	return refs, complete
}

// whyNothingGoesWith says why the deletion of a Kustomization prunes nothing. It is empty if it does prune.
func whyNothingGoesWith(k *kustomizev1.Kustomization) string {
	if k.Spec.Suspend {
		return "the Kustomization is suspended"
	}
	return whyPolicyOrphans(k)
}

func whyPolicyOrphans(k *kustomizev1.Kustomization) string {
	switch policy := k.GetDeletionPolicy(); {
	case policy == kustomizev1.DeletionPolicyOrphan:
		return "the deletion policy is Orphan"
	case policy == kustomizev1.DeletionPolicyMirrorPrune && !k.Spec.Prune:
		return "spec.prune is false"
	}
	return ""
}

// whySkipped says why Flux skips an object of the inventory, which may be nil. It is empty if it does not.
func whySkipped(o *object.Object, kustomization object.Ref) string {
	if o == nil {
		return ""
	}
	if kustomizationOf(o) != kustomization {
		return "it no longer has the Kustomization's labels"
	}
	for _, skip := range []object.Mark{{Key: "prune", Value: "disabled"}, {Key: "reconcile", Value: "disabled"}, {Key: "ssa", Value: "ignore"}} {
		if says(o, skip.Key, skip.Value) {
			return kustomizationKind.Group + "/" + skip.String()
		}
	}
	return ""
}

// Spares implements cascade.Sparer. A Kustomization that is suspended counts as resumed.
func (Kustomizations) Spares(r *cascade.Reading, o *object.Object, _ object.Pruning) bool {
	ref := kustomizationOf(o)
	if whySkipped(o, ref) != "" {
		return true
	}
	k := cascade.Body[kustomizev1.Kustomization](r, ref)
	return k == nil || !k.Spec.Prune && whyPolicyOrphans(k) != ""
}

// Applies implements cascade.Applier. It goes by the inventory, which an object leaves when a prune has skipped it.
func (Kustomizations) Applies(r *cascade.Reading, o *object.Object) string {
	ref := kustomizationOf(o)
	if ref.Name == "" {
		return ""
	}
	k := cascade.Body[kustomizev1.Kustomization](r, ref)
	if k == nil {
		return ""
	}
	if k.Status.Inventory != nil {
		if refs, _ := inventoryOf(k); !slices.Contains(refs, o.Ref) {
			return ""
		}
	}
	return ref.String()
}
