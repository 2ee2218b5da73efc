package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// The admin of a namespace may not list dozens of kinds. Such a kind is a reason for doubt only if something in the namespace leads to it.

const recordsElsewhere = "Helm's records in other namespaces: " + phrase.Forbidden

// PassOverUnrelated moves from Unread to PassedOver what this user may not list, and the answer about one namespace does not rest on.
// The caller names any kinds that it needs besides. Whoever is about to delete something must not call it.
func (inv *Inventory) PassOverUnrelated(needed ...schema.GroupKind) {
	if inv.Namespace == "" {
		return
	}
	related := inv.relatedKinds().Insert(needed...)
	unrelated := sets.New[string]()
	for _, kind := range inv.View.Kinds().Stored() {
		if !related.Has(kind.GroupKind) && kind.Group != v1alpha1.GroupVersion.Group {
			unrelated.Insert(kind.String())
		}
	}
	inv.Unread = slices.DeleteFunc(inv.Unread, func(sentence string) bool {
		what, forbidden := strings.CutSuffix(sentence, ": "+phrase.Forbidden)
		passed := forbidden && unrelated.Has(strings.TrimSuffix(what, " cannot be read")) ||
			sentence == recordsElsewhere && !slices.ContainsFunc(inv.Objects, inv.leadsElsewhere)
		if passed {
			inv.PassedOver = append(inv.PassedOver, sentence)
		}
		return passed
	})
}

// relatedKinds are those that hold or use data, and any that an app, a Retention or an owner reference names.
// The kinds of parents count unless the namespace shows no tool but plain Helm.
func (inv *Inventory) relatedKinds() sets.Set[schema.GroupKind] {
	kinds := sets.New(object.ClaimKind, object.SecretKind, configMapKind, podKind).Insert(workloadKinds...)
	driven := func(r *App) bool {
		parent := r.Parent
		return !r.Key.IsRelease() || parent.Driven || parent.Name+parent.Unreadable+parent.Unseen != ""
	}
	if slices.ContainsFunc(inv.Apps, driven) || slices.ContainsFunc(inv.Objects, inv.leadsElsewhere) {
		for _, controller := range app.Each[cascade.Controller](inv.View.Tools()) {
			kinds.Insert(controller.ParentKinds()...)
		}
	}
	for _, o := range inv.Objects {
		for _, owner := range o.Owners {
			kinds.Insert(object.OwnerRef(o, owner).GroupKind())
		}
	}
	for _, r := range inv.Apps {
		for _, entry := range r.Snapshot.Content().Entries {
			kinds.Insert(entry.Ref.GroupKind())
		}
		for _, kept := range r.Memory().Kept {
			kinds.Insert(kept.GroupKind())
		}
	}
	if !slices.ContainsFunc(inv.Objects, func(o *object.Object) bool { return o.Ref.GroupKind() == object.NamespaceKind }) {
		return kinds.Insert(object.NamespaceKind)
	}
	return kinds.Delete(object.NamespaceKind) // its own was read by name
}

// leadsElsewhere is true for an object that may belong to an app whose records were not found.
func (inv *Inventory) leadsElsewhere(o *object.Object) bool {
	return inv.Unseen(o) || slices.ContainsFunc(o.AppliedBy(), func(sign object.AppKey) bool {
		return !slices.ContainsFunc(inv.Apps, func(r *App) bool { return r.Exists() && sign.Means(r.Key) })
	})
}
