package argocd

import (
	"cmp"
	"slices"
	"strings"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// This file follows Argo CD 3.5.

// Changes implements cascade.Changer.
func (Applications) Changes(parent object.Ref) bool { return parent.GroupKind() == Kind }

// Outline implements cascade.Changer.
func (Applications) Outline(r *cascade.Reading, s *cascade.Step) cascade.Outline {
	_, next := cascade.Versions[manifest](r, s)
	before, after := cascade.Versions[object.Mapping](r, s)
	if next == nil {
		return cascade.Outline{}
	}
	outline := cascade.Outline{Namespace: next.Spec.Destination.Namespace, Remote: next.remote()}
	if before == nil {
		outline.Differs = "it is new"
		return outline
	}
	for _, key := range []string{"syncPolicy", "destination", "sourceHydrator", "sources", "source"} {
		if !cascade.Identical(before.Child("spec")[key], after.Child("spec")[key]) {
			outline.Differs = "the change alters spec." + key
		}
	}
	return outline
}

// Change implements cascade.Changer. An Application that prunes only when a person says so counts as pruning.
func (a Applications) Change(w *cascade.Walk, n *cascade.Node, s *cascade.Step) {
	live, next := cascade.Versions[manifest](w.Reading, s)
	if live == nil || !s.Applies {
		return
	}
	if to := next.Spec.Destination; next.remote() {
		w.Elsewhere(s.Parent, "Argo CD applies and prunes in the cluster "+phrase.OneLine(cmp.Or(to.Name, to.Server))+".", "")
		return
	}
	var present []object.Ref
	for _, r := range live.Status.Resources {
		if !r.Hook {
			present = append(present, r.ref())
		}
	}
	w.NoteIfMisrendered(s, present)
	pruner, defaults := *a.Names().Pruner, next.Spec.SyncPolicy.SyncOptions
	for _, m := range s.Sends(present) {
		o, metadata := w.Existing(m), m.Metadata(w.Tools.Vocabulary)
		if o == nil || metadata.IsHook() || metadata.Has(object.Annotation(hookKey)) {
			continue
		}
		on := func(name string) bool {
			return option(metadata, name, defaults) == "true" || option(o, name, nil) == "true"
		}
		how := cascade.Applying{Managers: []string{pruner.Manager}}
		if on("Force") {
			how.Force, how.Always = "Force=true", on("Replace")
		}
		w.Update(n, o, m, how)
	}
	pruned := false
	dropped := slices.DeleteFunc(present, s.Lists)
	for _, ref := range dropped {
		if set := w.Find(ref).Object; whyNotPruned(live, set, defaults) == "" {
			dropped = append(dropped, slices.DeleteFunc(claimsTrackedAfter(w, live, set), func(claim object.Ref) bool {
				return s.Lists(claim) || !strings.HasSuffix(strings.TrimRight(claim.Name, "0123456789"), "-"+ref.Name+"-")
			})...)
		}
	}
	for _, ref := range cascade.ContainersLast(dropped, func(ref object.Ref) object.Ref { return ref }) {
		o := w.Find(ref).Object
		if why := whyNotPruned(live, o, defaults); why != "" {
			w.Leave(n, ref, "no longer in its source, but "+why)
			continue
		}
		if pruned = true; w.RemoveNamed(n, ref, cascade.PrunedBy(pruner, o, "no longer in its source")) {
			w.Fails(s.Parent, "The guard refuses to let it prune %s. The sync fails until the object has the sync option Prune=false. Keeper's controller writes that.", ref)
		}
	}
	if pruned && (!next.automated() || !next.Spec.SyncPolicy.Automated.Prune) {
		w.Note(s.Parent, "It does not prune by itself. What has left its source goes at the first sync with pruning.")
	}
}

// whyNotPruned says why a prune skips the object, which may be nil. It is empty if it does not.
func whyNotPruned(m *manifest, o *object.Object, defaults []string) string {
	switch {
	case o == nil:
		return ""
	case o.Ref.GroupKind() == object.CRDKind:
		return "Argo CD prunes no CRD"
	case o.Has(trackingID) && len(signs(o, m.key())) == 0:
		return "another Application tracks it"
	case len(o.Owners) > 0:
		return "Argo CD leaves what has an owner"
	case skipsPrune(o, defaults):
		return "it has Prune=false"
	}
	return ""
}
