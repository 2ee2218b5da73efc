package core

import (
	"cmp"
	"slices"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
)

// Snapshot is all that a plan for one release depends on.
type Snapshot struct {
	Key      ReleaseKey
	Now      time.Time
	Settings Settings
	// GuardProblem says why the guard is known not to be enforced.
	GuardProblem string
	// Records are the release's revisions, oldest first.
	Records []Record
	Parent  Parent
	// Rules are the policies and the like that may apply. RulesUnknown says why there may be more.
	Rules        []Rule
	RulesUnknown string
	// Clearing is what is asked for now, and LastClearing what the parent asked for when last seen.
	Clearing, LastClearing Clearing
	// Needs are the dependencies of the release's kept objects, and the holders of its dependencies.
	Needs []Need
	// Pods are those of StatefulSets that the release's objects own.
	Pods []Pods
	// Successor is what the newest record of Parent.Successor says, if that is deployed.
	Successor *Content
	// Unread has all that could not be read. What it would have shown is unknown, not absent.
	Unread []Unread
	// Notices were found on the way.
	Notices []Notice
	// Sightings has each object that a record or the Retention lists, each kept one
	// that leads here, and their owners and dependencies.
	Sightings map[Ref]Sighting
	// Retention is nil if there is none.
	Retention *v1alpha1.Retention
}

// Sighting is the result of looking for one object.
type Sighting struct {
	// Object is nil if it does not exist or could not be read.
	Object *Object
	// Unreadable says why it could not be read.
	Unreadable string
	// Unwritable says why a patch of it has just failed. The plan then does without patching it.
	Unwritable string
	// Elsewhere is true if another release lists the object as its own.
	Elsewhere bool
	// Through is, for a claim, the object of the manifest or the parent that its StatefulSet or its owners lead to.
	Through *Object
	// HoldersUnknown is true if a kept object that could not be found may depend on this one.
	HoldersUnknown bool
	// Spared is, for a CRD, one of its objects that Helm's keep spares, or nil.
	Spared *Ref
}

// NamespaceOf names the Namespace that an object is in; for a cluster-scoped one, the release's.
func (s *Snapshot) NamespaceOf(ref Ref) Ref {
	return NewRef(NamespaceKind, "", cmp.Or(ref.Namespace, s.Content().Namespace, s.Key.Namespace))
}

// whole is true if the release is kept as a whole.
func (s *Snapshot) whole() bool { return Everything(s.Memory().Keep) }

// Head returns the newest record, or nil.
func (s *Snapshot) Head() *Record {
	if len(s.Records) == 0 {
		return nil
	}
	return &s.Records[len(s.Records)-1]
}

// LastParent is the parent that the Retention remembers, or nil.
func (s *Snapshot) LastParent() *Ref { return s.Memory().Parent }

// Own lists, in order, the objects seen so far that lead back to the release.
func (s *Snapshot) Own() []*Object {
	var own []*Object
	for _, seen := range s.Sightings {
		if seen.Object != nil && s.Key.Name != NoRelease && s.LeadsBack(seen.Object) {
			own = append(own, seen.Object)
		}
	}
	slices.SortFunc(own, func(a, b *Object) int { return CompareRefs(a.Ref, b.Ref) })
	return own
}

// Content returns what the newest record says; it is empty if there is none to read.
func (s *Snapshot) Content() *Content {
	if head := s.Head(); head != nil && head.Content != nil {
		return head.Content
	}
	return &Content{}
}

func (s *Snapshot) status() string {
	if head := s.Head(); head != nil {
		return head.Status
	}
	return "gone"
}

// Busy is true while Helm is about to rewrite the record from memory.
func (s *Snapshot) Busy() bool { return s.Head() != nil && s.Head().Pending() }

func (s *Snapshot) gone() bool { return s.Head() == nil || s.status() == StatusUninstalled }

func (s *Snapshot) uninstalling() bool { return s.status() == StatusUninstalling }

// Memory is what the Retention remembers; it is empty if there is none.
func (s *Snapshot) Memory() v1alpha1.RetentionSpec {
	if s.Retention == nil {
		return v1alpha1.RetentionSpec{}
	}
	return s.Retention.Spec
}
