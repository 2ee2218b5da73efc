package argocd

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// This file follows Argo CD 3.5.

// ParentKinds implements cascade.Controller.
func (Applications) ParentKinds() []schema.GroupKind { return []schema.GroupKind{Kind} }

// Finalizers implements cascade.Controller.
func (Applications) Finalizers() []string {
	return []string{cascadeFinalizer, cascadeFinalizer + "/background", cascadeFinalizer + "/foreground"}
}

// Drives implements cascade.Controller. The garbage collector deletes the Applications of an ApplicationSet.
func (a Applications) Drives(o *object.Object) bool {
	return o.Ref.GroupKind() == Kind || a.Generates(o)
}

// Follow implements cascade.Controller.
func (a Applications) Follow(w *cascade.Walk, n *cascade.Node) {
	if n.GroupKind() == Kind {
		a.delete(w, n, n.Ref)
	}
}

// Remove implements cascade.Remover.
func (a Applications) Remove(w *cascade.Walk, key object.AppKey, _ bool) {
	if n, found := w.Open(nil, key, cascade.Deleted, "its Application is deleted"); n != nil {
		a.delete(w, n, found.Head().Record.Ref)
	}
}

// delete deletes the objects of an Application, under the node.
func (a Applications) delete(w *cascade.Walk, n *cascade.Node, application object.Ref) {
	m := cascade.Body[manifest](w.Reading, application)
	if m == nil {
		return
	}
	if m.remote() {
		if m.cascades() {
			a.noteDestination(w, n.Ref, m)
		}
		return
	}
	a.deleteTracked(w, n, m, application)
}

// deleteTracked is delete in the cluster that has the objects. application is zero if that is not the Application's own.
func (a Applications) deleteTracked(w *cascade.Walk, n *cascade.Node, m *manifest, application object.Ref) {
	pruner, refused := *a.Names().Pruner, false
	for _, ref := range cascade.ContainersLast(tracked(w, m), func(ref object.Ref) object.Ref { return ref }) {
		o := w.Find(ref).Object
		if why := whyLeft(m, o); why != "" || ref == application {
			w.Leave(n, ref, why)
			continue
		}
		if o != nil && option(o, "Delete", m.Spec.SyncPolicy.SyncOptions) == "confirm" {
			w.Note(ref, "Argo CD deletes nothing until someone confirms the deletion of this object.")
		}
		refused = w.RemoveNamed(n, ref, cascade.PrunedBy(pruner, o, "tracked by the Application")) || refused
	}
	if refused {
		w.Note(n.Ref, "It stays Terminating until each refused object has the sync option Delete=false.")
	}
}

// tracked lists what the status has. Under label tracking it adds the claims of StatefulSets, which the status gets only once those are gone.
func tracked(w *cascade.Walk, m *manifest) (refs []object.Ref) {
	for _, r := range m.Status.Resources {
		refs = append(refs, r.ref())
	}
	for _, ref := range slices.Clone(refs) {
		if set := w.Find(ref).Object; whyLeft(m, set) == "" {
			refs = append(refs, slices.DeleteFunc(claimsTrackedAfter(w, m, set), func(claim object.Ref) bool { return slices.Contains(refs, claim) })...)
		}
	}
	return refs
}

// claimsTrackedAfter lists the claims that the Application may take for its own once the object, if that is a StatefulSet, is gone. It may be nil.
func claimsTrackedAfter(w *cascade.Walk, m *manifest, set *object.Object) (refs []object.Ref) {
	if set == nil || set.Ref.Group != "apps" || set.Ref.Kind != "StatefulSet" || set.Has(trackingID) {
		return nil
	}
	for _, claim := range w.List(object.ClaimKind, set.Ref.Namespace) {
		if claim.LooksTemplated() && len(signs(claim, m.key())) > 0 {
			refs = append(refs, claim.Ref)
		}
	}
	return refs
}

// whyLeft says why the deletion of the Application leaves the object, which may be nil. It is empty if it does not.
func whyLeft(m *manifest, o *object.Object) string {
	switch {
	case !m.cascades():
		return "the Application has no finalizer that asks for its deletion"
	case o == nil:
		return ""
	case o.Ref.GroupKind() == object.CRDKind:
		return "Argo CD deletes no CRD"
	case o.Has(trackingID) && len(signs(o, m.key())) == 0:
		return "another Application tracks it"
	case len(o.Owners) > 0:
		return "Argo CD leaves what has an owner"
	case skipsCascade(o, m.Spec.SyncPolicy.SyncOptions):
		return "it has Delete=false or Helm's keep"
	}
	return ""
}

// applicationOf finds an Application in this cluster that tracks the object. It returns nil if none can be seen.
func applicationOf(r *cascade.Reading, o *object.Object) *manifest {
	type index struct{}
	byObject := cascade.Derive(r.Graph, index{}, func() map[object.Ref][]*manifest {
		all := map[object.Ref][]*manifest{}
		found, _ := cascade.Bodies[manifest](r, cascade.Place{Kind: Kind}) // each caller assumes the worst of one that it cannot see
		for _, f := range found {
			m := f.Value.(*manifest)
			for _, resource := range m.Status.Resources {
				if !m.remote() {
					all[resource.ref()] = append(all[resource.ref()], m)
				}
			}
		}
		return all
	})
	for _, m := range byObject[o.Ref] {
		if !o.Has(trackingID) || len(signs(o, m.key())) > 0 {
			return m
		}
	}
	return nil
}

// Spares implements cascade.Sparer. An Application that prunes only when a person says so counts as pruning.
func (Applications) Spares(r *cascade.Reading, o *object.Object, _ object.Pruning) bool {
	id, hasID := o.Lookup(trackingID)
	_, forgotten := o.LeftBy()
	isCopy := hasID && (!strings.Contains(id, "/"+o.Ref.Kind+":") || !strings.HasSuffix(id, "/"+o.Ref.Name))
	if isCopy || forgotten && !hasID || len(o.Owners) > 0 || o.Ref.GroupKind() == object.CRDKind || o.Has(object.Annotation(hookKey)) || skipsPrune(o, nil) {
		return true
	}
	m := applicationOf(r, o)
	return m != nil && skipsPrune(o, m.Spec.SyncPolicy.SyncOptions)
}

// Applies implements cascade.Applier.
func (Applications) Applies(r *cascade.Reading, o *object.Object) string {
	if !applied(o) {
		return ""
	}
	if m := applicationOf(r, o); m != nil && slices.ContainsFunc(m.content().Entries, func(e app.Entry) bool { return e.Ref == o.Ref }) {
		return object.NewRef(Kind, m.Namespace, m.Name).String()
	}
	return ""
}

// Retries implements cascade.Retrier.
func (Applications) Retries(r *cascade.Reading, o *object.Object, untagging bool) []cascade.Retry {
	losesMarker := untagging && o.Has(object.Annotation(optionsKey)) && o.OnlyByKeeper(object.Annotation(optionsKey))
	if !applied(o) && !losesMarker {
		return nil
	}
	pruning, m := cascade.Retry{Who: tool, State: cascade.RetryPaused, Remedy: "Set its sync option Prune=false yourself"}, applicationOf(r, o)
	switch {
	case m == nil:
		if _, tracked := appliedBy(o); !losesMarker || !tracked || o.TaggedForApp() && !o.Has(trackingID) {
			return nil
		}
		if !o.TaggedForApp() {
			pruning.State = cascade.RetryUnknown
			pruning.Detail = fmt.Sprintf("The Application of %s cannot be seen from here. If the object has left Git, Argo CD prunes it once it is not kept.", o.Ref)
		}
		return []cascade.Retry{pruning}
	case slices.ContainsFunc(m.replacing(), func(r refusal) bool { return r.ref == o.Ref }):
		return []cascade.Retry{{
			Who: tool, State: cascade.RetryUnderWay, Recreates: true, Detail: fmt.Sprintf("Application %s/%s is waiting to replace it", m.Namespace, m.Name),
			Remedy: "Undo the change in Git or remove Force=true, and wait until the Application is Synced",
		}}
	case m.DeletionTimestamp != nil && m.cascades() && (untagging || !skipsCascade(o, nil)):
		return []cascade.Retry{{Who: tool, State: cascade.RetryUnderWay}}
	case (m.blind() || slices.Contains(m.content().Dropped, o.Ref)) && (losesMarker || !skipsPrune(o, nil)):
		// Argo CD goes on tracking what has left Git. An unkeep ends that as it takes the tag off, if the tag is that app's and the sign is known.
		keptIn, taggedForApp := o.KeptIn()
		if _, inRelease := o.App(); !m.blind() && (taggedForApp && keptIn != m.key() || !taggedForApp && inRelease || len(signs(o, m.key())) == 0) {
			pruning.State = cascade.RetryUnderWay
		}
		return []cascade.Retry{pruning}
	}
	return nil
}
