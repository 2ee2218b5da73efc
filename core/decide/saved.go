package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// The rule: a kept object is saved when its last owner is deleted, when the removal of its app begins, or when its app drops it.
// One that had been left behind before anyone asked to keep it was not. It counts as saved until it is back in the app, or has an owner again.

// Saving is what the Retention has to remember of that. The fields are those of v1alpha1.RememberedKeep.
type Saving struct {
	InApp        bool
	Saved        *v1alpha1.Saved
	DeletedOwner types.UID
	EventDue     bool
}

// SavingOf is for one of the app's own objects. It is zero unless that is kept.
func (d *Decision) SavingOf(v *Verdict) Saving {
	if !v.Kept() {
		return Saving{}
	}
	s := d.lastSaving(v)
	if v.Listed && !d.Gone() && !d.Removing() {
		if s.InApp = true; s.Saved != nil && s.DeletedOwner == "" {
			s = Saving{InApp: true}
		}
	}
	if s.DeletedOwner != "" && d.hasLivingOwner(v.Object) {
		s = Saving{InApp: s.InApp}
	}
	if d.mayNotLast(v) {
		return s
	}
	if owner := d.DeletedOwner(v); owner != nil && owner.UID != s.DeletedOwner && !d.ownerGoesWithApp(v, s) {
		return Saving{InApp: v.Listed, Saved: d.savedNow(v1alpha1.SavedFromOwner), DeletedOwner: owner.UID, EventDue: true}
	}
	from := d.leftBy(v)
	if from == "" {
		return s
	}
	if s.InApp = s.InApp || s.Saved == nil && d.showsItWasInApp(v); !s.InApp || d.deletesNothing(v, from) {
		s.InApp = false
		return s
	}
	return Saving{Saved: d.savedNow(from), EventDue: true}
}

func (d *Decision) lastSaving(v *Verdict) Saving {
	was := v.Remembered
	if was == nil {
		return Saving{}
	}
	// A backup may restore an object before its app, which is no removal.
	return Saving{InApp: was.InApp && was.UID == v.Object.UID, Saved: was.Saved, DeletedOwner: was.DeletedOwner, EventDue: was.EventDue}
}

func (d *Decision) savedNow(from v1alpha1.SavedFrom) *v1alpha1.Saved {
	return &v1alpha1.Saved{At: metav1.NewTime(d.Now.Truncate(time.Second)), From: from}
}

// mayNotLast is true if the object is kept, and a deletion that is under way can take it all the same.
func (d *Decision) mayNotLast(v *Verdict) bool {
	if namespace := d.Objects[d.NamespaceOf(v.Ref)].Object; v.Ref.Namespace != "" && namespace != nil && namespace.Deleting {
		return true
	}
	return d.Removing() && (d.GuardProblem != "" || object.Unguardable(v.Ref))
}

// DeletedOwner returns an owner for whose sake the garbage collector would take the object, or nil.
func (d *Decision) DeletedOwner(v *Verdict) *metav1.OwnerReference {
	if d.hasLivingOwner(v.Object) {
		return nil
	}
	for _, owner := range v.Object.Owners {
		ref := object.OwnerRef(v.Object, owner)
		seen := cmp.Or(d.Objects[ref].Object, d.Objects[object.NewRef(ref.GroupKind(), "", ref.Name)].Object)
		if seen == nil || !slices.Contains(seen.Finalizers, metav1.FinalizerOrphanDependents) {
			return &owner
		}
	}
	return nil
}

// ownerGoesWithApp is true if the deletion of the object's owner is part of a removal or a prune, which is the one save.
func (d *Decision) ownerGoesWithApp(v *Verdict, s Saving) bool {
	return s.Saved != nil && s.Saved.From != v1alpha1.SavedFromOwner || d.leaving() && (v.Listed || s.InApp)
}

// leftBy says how the object is leaving its app, or has left it. It is empty if it has not, or that cannot be told yet.
func (d *Decision) leftBy(v *Verdict) v1alpha1.SavedFrom {
	switch {
	case d.Unmanaged():
		return ""
	case d.Gone(), d.Removing():
		return v1alpha1.SavedFromRemoval
	case d.LeftItsApp(v) && !d.Busy() && !d.originMayBeAway(v):
		return v1alpha1.SavedFromPrune
	}
	return ""
}

// originMayBeAway is true for a claim that a StatefulSet or an operator has made, if what leads from it to the app cannot be read,
// or if the app lists a missing object whose name is part of the claim's. The tool will make that again.
func (d *Decision) originMayBeAway(v *Verdict) bool {
	if !v.Object.IsClaim() || d.appliedByApp(v.Object) {
		return false
	}
	for _, unread := range d.Unread {
		if unread.Kind == object.ClaimKind {
			return true
		}
	}
	for _, entry := range d.Content().Entries {
		if entry.Ref.Namespace == v.Ref.Namespace && strings.Contains(v.Ref.Name, entry.Ref.Name) && d.Objects[entry.Ref].Object == nil {
			return true
		}
	}
	return false
}

func (d *Decision) appliedByApp(o *object.Object) bool {
	if d.NamesOnly() {
		return d.Signed(o)
	}
	_, named := o.App()
	return named
}

// showsItWasInApp is for an object of which the Retention's spec does not say so.
func (d *Decision) showsItWasInApp(v *Verdict) bool {
	o := v.Object
	switch {
	case d.Removing() && v.Listed:
		return true
	case v.Remembered != nil:
		// An earlier version of Keeper said it only in the status.
		return v.Remembered.UID == o.UID && d.reportedInApp()[v.Ref]
	case !d.InController || d.Gone() || o.Tagged() || len(o.Owners) > 0:
		return false
	case d.NamesOnly():
		return d.Drops(o) && len(o.MissingMarkers()) > 0
	}
	// It was marked and dropped while the controller was away. Nothing on it makes its tool skip it, so the guard has refused that.
	return d.appliedByApp(o) && len(v.Marks) > 0 && !o.Has(object.PolicyField)
}

// reportedInApp has the objects that the Retention's status shows as part of the app.
func (d *Decision) reportedInApp() map[object.Ref]bool {
	if d.reported == nil {
		d.reported = map[object.Ref]bool{}
		for _, o := range d.Retention.Status.Objects {
			d.reported[o.ObjectReference] = o.State == v1alpha1.StateSealed || o.State == v1alpha1.StateGuarded
		}
	}
	return d.reported
}

// deletesNothing is true if the tool would have left the object anyway: it is told to delete nothing, or another app has taken the object.
func (d *Decision) deletesNothing(v *Verdict, from v1alpha1.SavedFrom) bool {
	switch {
	case d.NamesOnly() && !d.Signed(v.Object) && len(v.Object.AppliedBy()) > 0 && !d.MadeForApp(v.Object):
		return true
	case from == v1alpha1.SavedFromPrune:
		return d.Parent.PrunesNothing
	case d.Parent.Object != nil:
		return d.Parent.RemovalDeletesNothing
	}
	return d.Memory().RemovalDeletesNothing
}
