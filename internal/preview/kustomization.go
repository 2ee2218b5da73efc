package preview

import (
	"cmp"
	"strings"

	cliutils "github.com/fluxcd/cli-utils/pkg/object"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

const kustomizeKeys = "kustomize.toolkit.fluxcd.io/"

var kustomizationKind = kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()

// finalizeKustomization follows kustomize-controller 1.9.
func (w *walk) finalizeKustomization(n *Node) {
	k := body[kustomizev1.Kustomization](w, n.Ref)
	if k == nil || k.Status.Inventory == nil {
		return
	}
	idle := whyIdle(k)
	if k.Spec.KubeConfig != nil {
		if idle == "" {
			w.elsewhere(n.Ref, "Flux deletes its inventory of "+phrase.Count(len(k.Status.Inventory.Entries), "object")+" in the cluster that spec.kubeConfig names.", "")
		}
		return
	}
	if idle == "" && w.lacksAccount(n, k.Spec.ServiceAccountName) {
		idle = "the Kustomization's ServiceAccount does not exist"
	}
	var refs []object.Ref
	for _, entry := range k.Status.Inventory.Entries {
		id, err := cliutils.ParseObjMetadata(entry.ID)
		if err != nil {
			w.missed(n.Ref, "its inventory is malformed", true)
			continue
		}
		refs = append(refs, object.NewRef(id.GroupKind, id.Namespace, id.Name))
	}
	refused := false
	for _, ref := range inTurn(refs, func(ref object.Ref) int { return rank(isContainer(ref)) }) {
		if why := cmp.Or(idle, whyNotPruned(w.find(ref).Object, n.Ref)); why != "" {
			w.leave(n, ref, why)
		} else {
			refused = w.removeNamed(n, ref, attempt{route: pruned, cause: "in the inventory"}) || refused
		}
	}
	if refused {
		w.note(n.Ref, "It stays Terminating until each refused object says %sprune: disabled.", kustomizeKeys)
	}
}

// whyIdle says why the deletion of a Kustomization prunes nothing. It is empty if it does prune.
func whyIdle(k *kustomizev1.Kustomization) string {
	switch policy := k.GetDeletionPolicy(); {
	case k.Spec.Suspend:
		return "the Kustomization is suspended"
	case policy == kustomizev1.DeletionPolicyOrphan:
		return "the deletion policy is Orphan"
	case policy == kustomizev1.DeletionPolicyMirrorPrune && !k.Spec.Prune:
		return "spec.prune is false"
	}
	return ""
}

// whyNotPruned says why Flux skips an object of the inventory, which may be nil. It is empty if it does not.
func whyNotPruned(o *object.Object, kustomization object.Ref) string {
	if o == nil {
		return ""
	}
	if o.Labels[kustomizeKeys+"name"] != kustomization.Name || o.Labels[kustomizeKeys+"namespace"] != kustomization.Namespace {
		return "it no longer has the Kustomization's labels"
	}
	for _, skip := range []object.Mark{{Key: "prune", Value: "disabled"}, {Key: "reconcile", Value: "disabled"}, {Key: "ssa", Value: "ignore"}} {
		skip.Key = kustomizeKeys + skip.Key
		if strings.EqualFold(o.Annotations[skip.Key], skip.Value) || strings.EqualFold(o.Labels[skip.Key], skip.Value) {
			return skip.String()
		}
	}
	return ""
}
