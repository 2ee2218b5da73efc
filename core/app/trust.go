package app

import (
	"slices"

	"keeper.dev/keeper/core/object"
)

// This file answers "whose is this object?". Anyone who can write a Secret can forge a record, and a Retention
// likewise. So Keeper acts on an object for an app only if the live object leads back to that app.
// The one exception is a dependency, such as a CRD, of an object that the guard already keeps; see plan's tagBorrowed.

// LeadsBack reports whether the object is this app's by its own account.
func (s *Snapshot) LeadsBack(o *object.Object) bool {
	if s.Unmanaged() {
		return object.OwningApp(o) == s.Key
	}
	keptIn, tagNamesAnApp := o.KeptIn()
	taggedHere := tagNamesAnApp && keptIn == s.Key
	if s.NamesOnly() {
		signed := s.Signed(o)
		return taggedHere || signed && (s.Content().Lists(o.Ref) || s.Drops(o)) || s.MadeForApp(o) ||
			(signed || o.Ref.Namespace == s.Key.Namespace) && !o.Tagged() && s.remembers(o)
	}
	if named, ok := o.App(); ok {
		// The records may be in another namespace than the one that the object names. Then the tag, the
		// claim's origin or the parent's labels have to confirm it.
		target := s.Content().Namespace
		confirmedByParent := (target == "" || target == named.Namespace) && s.Parent.labelsAreOn(o)
		return named.Name == s.Key.Name && (named.Namespace == s.Key.Namespace || taggedHere || s.MadeForApp(o) || confirmedByParent)
	}
	if taggedHere || s.MadeForApp(o) {
		return true
	}
	// A hook's claim, what the parent owns, and a replaced object carry no app's name. They count only in the namespace of the records.
	return o.Ref.Namespace == s.Key.Namespace && (o.IsHook() && o.IsClaim() || s.Parent.Owns(o) || !o.Tagged() && s.remembers(o))
}

// Drops reports whether the tool would still prune the object, and no other app has taken it.
func (s *Snapshot) Drops(o *object.Object) bool {
	_, named := o.App()
	return !named && !o.TaggedForApp() && slices.Contains(s.Content().Dropped, o.Ref)
}

// Own lists, in order, the objects seen so far that lead back to the app.
func (s *Snapshot) Own() []*object.Object {
	var own []*object.Object
	for _, seen := range s.Objects {
		if seen.Object != nil && !s.Unmanaged() && s.LeadsBack(seen.Object) {
			own = append(own, seen.Object)
		}
	}
	slices.SortFunc(own, object.Compare)
	return own
}

// Lists reports whether the newest revision or the Retention accounts for the object.
func (s *Snapshot) Lists(o *object.Object) bool {
	return s.Content().Lists(o.Ref) || s.MadeForApp(o) || s.Remembered(o.Ref) != nil
}

// MayList reports whether the newest record cannot be read, and may be that of the object's app.
func (s *Snapshot) MayList(o *object.Object) bool {
	named, _ := o.App()
	if s.Gone() || s.Readable() || named.Name != s.Key.Name {
		return false
	}
	keptIn, _ := o.KeptIn()
	mayBeStoredHere := o.RecordsNamespace() != "" && (len(s.Parent.Labels) == 0 || s.Parent.labelsAreOn(o))
	return named == s.Key || keptIn == s.Key || mayBeStoredHere
}

// MadeForApp reports whether a claim was made for an object of the app, or for its parent.
func (s *Snapshot) MadeForApp(claim *object.Object) bool {
	origin := s.Objects[claim.Ref].MadeFor
	if origin == nil || !claim.TraceableTo(s.Key.Name) {
		return false
	}
	if named, ok := claim.App(); ok && named != s.Key && named.Namespace != s.Content().Namespace {
		return false
	}
	if parent := s.Parent.Object; parent != nil && parent.UID == origin.UID {
		return claim.Ref.Namespace == s.Key.Namespace
	}
	return origin.Ref != claim.Ref && s.Objects[origin.Ref].MadeFor == nil && s.LeadsBack(origin)
}

// remembers reports whether the Retention lists this UID. It does even after a forced replacement has wiped the object's annotations.
func (s *Snapshot) remembers(o *object.Object) bool {
	remembered := s.Remembered(o.Ref)
	return remembered != nil && remembered.UID == o.UID
}

func (p *Parent) labelsAreOn(o *object.Object) bool {
	for key, value := range p.Labels {
		if o.Labels[key] != value {
			return false
		}
	}
	return len(p.Labels) > 0
}
