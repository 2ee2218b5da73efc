package app

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// Snapshot is all that a plan for one app depends on.
type Snapshot struct {
	Key object.AppKey
	App
	Now      time.Time
	Settings object.Settings
	// InController is false in a command, which makes no events.
	InController bool
	// GuardProblem says why the guard is known not to be enforced.
	GuardProblem string
	// Retention is nil if there is none.
	Retention *v1alpha1.Retention

	// Objects has each object that the app or its Retention lists, each kept one
	// that leads here, and their owners and dependencies.
	Objects map[object.Ref]Lookup
	// RecordNamespace is set by a tool whose installs the guard can hold back. It is not among Objects for that.
	RecordNamespace Lookup
	// Needs are the dependencies of the app's kept objects, and what depends on the app's objects.
	Needs []Need
	// Pods are those of StatefulSets that the app's objects own.
	Pods []object.Pods
	// Users are the Pods and workloads beside the claims for which the record does not tell who mounts them. UsersUnknown is true if there may be more.
	Users        object.Users
	UsersUnknown bool
	// Sizes has the bytes of the kept claims and volumes. Only the controller reads them.
	Sizes map[object.Ref]int64
	// Successor is set if Parent.Successor has been applied.
	Successor *Successor

	// Rules are the policies and the like that may apply. RulesUnknown says why there may be more.
	Rules        []Rule
	RulesUnknown string
	InForce      InForce
	// Clearing is what is asked for now, and LastClearing what the parent asked for when last seen.
	Clearing, LastClearing Clearing

	// Unread has all that could not be read. What it would have shown is unknown, not absent.
	Unread []Unread
	// Refused says why a write to an object or a record has just failed. The plan then does without that write.
	Refused map[object.Ref]string
	// Notices were found on the way.
	Notices []Notice
}

// Lookup is the result of looking for one object.
type Lookup struct {
	// Object is nil if it does not exist or could not be read.
	Object *object.Object
	// Unreadable says why it could not be read.
	Unreadable string
	// OwnedElsewhere is true if another app lists the object as its own.
	OwnedElsewhere bool
	// MadeFor is, for a claim, the app's object or parent that its StatefulSet or its owners lead to.
	MadeFor *object.Object
	// DependentsUnknown is true if a kept object that could not be found may depend on this one.
	DependentsUnknown bool
	// Spared is, for a CRD, one of its objects that relies on Helm's keep, or nil.
	Spared *object.Ref
}

// Need says that one object is lost without another. It counts while the dependent is kept.
type Need struct{ Dependent, Needed object.Ref }

// Successor is the app that is expected to mount this one's kept claims.
type Successor struct {
	*Content
	// Claims are those that it lists or has made.
	Claims []*object.Object
}

// Clearing is the request to clear leaked keeps.
type Clearing struct {
	// Asked covers all but the kinds that hold data. Those have to be selected by Named.
	Asked bool
	Named Rule
}

// Unread is one thing that could not be read for an app.
type Unread struct {
	// Kind is that of the objects which may have been missed. It is zero if they may be of any kind.
	Kind schema.GroupKind
	// OfParent is true if no object was missed, but the requests of the app's parent.
	OfParent bool
	// Text says what and why, as in "PersistentVolumeClaim cannot be read: access is forbidden".
	Text string
}

func (u Unread) String() string { return u.Text }

// Unmanaged is true for the stand-in app of the objects that belong to none.
func (s *Snapshot) Unmanaged() bool { return s.Key.Name == object.Unmanaged }

// NamespaceOf names the Namespace that an object is in; for a cluster-scoped one, the app's.
func (s *Snapshot) NamespaceOf(ref object.Ref) object.Ref {
	return object.NewRef(object.NamespaceKind, "", cmp.Or(ref.Namespace, s.Content().Namespace, s.Key.Namespace))
}

// Memory is what the Retention remembers; it is empty if there is none.
func (s *Snapshot) Memory() v1alpha1.RetentionSpec {
	if s.Retention == nil {
		return v1alpha1.RetentionSpec{}
	}
	return s.Retention.Spec
}

// Remembered returns what the Retention remembers of a kept object, or nil.
func (s *Snapshot) Remembered(ref object.Ref) *v1alpha1.RememberedKeep {
	all := s.Memory().Kept
	// Keeper writes them in order, and there can be thousands. A person's edit may have left them in any.
	if i, found := slices.BinarySearchFunc(all, ref, func(w v1alpha1.RememberedKeep, ref object.Ref) int { return object.CompareRefs(w.ObjectReference, ref) }); found {
		return &all[i]
	}
	if i := slices.IndexFunc(all, func(w v1alpha1.RememberedKeep) bool { return w.ObjectReference == ref }); i >= 0 {
		return &all[i]
	}
	return nil
}

// SecretsUsedWith lists the Secrets that the Users of a claim read.
func (s *Snapshot) SecretsUsedWith(claim object.Ref) (secrets []object.Ref) {
	for _, user := range s.Users.Of(claim) {
		for _, name := range user.Secrets {
			secrets = append(secrets, object.NewRef(object.SecretKind, claim.Namespace, name))
		}
	}
	return secrets
}

// LastParent is the parent that the Retention remembers, or nil.
func (s *Snapshot) LastParent() *object.Ref { return s.Memory().Parent }

// OwnerDeleted reports whether one of the object's owners is known to be gone or going.
func (s *Snapshot) OwnerDeleted(o *object.Object, owner metav1.OwnerReference) bool {
	ref := object.OwnerRef(o, owner)
	seen, ok := s.Objects[ref]
	if !ok {
		seen, ok = s.Objects[object.NewRef(ref.GroupKind(), "", ref.Name)]
	}
	return ok && seen.Unreadable == "" && (seen.Object == nil || seen.Object.UID != owner.UID || seen.Object.Deleting)
}
