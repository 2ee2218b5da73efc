package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RetentionSpec holds what a forced replacement or a deleted parent would wipe.
// It is spec, not status, because backups drop status.
type RetentionSpec struct {
	// Keep selects what "keeper keep release/NAME" has asked for. An entry of {} keeps the whole app.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Keep []ObjectSelector `json:"keep,omitempty"`
	// Reason is the note that was given with Keep.
	// +optional
	Reason string `json:"reason,omitempty"`
	// KeepUntil is when Keep ends, if it was given with --for.
	// +optional
	KeepUntil *metav1.Time `json:"keepUntil,omitempty"`
	// What Keeper remembers of each kept object.
	// +listType=atomic
	// +optional
	Kept []RememberedKeep `json:"wishes,omitempty"`
	// Compressed takes the place of wishes where those have more than 512 KiB. It is their JSON, after gzip.
	// +optional
	Compressed []byte `json:"compressedWishes,omitempty"`
	// Leaks lists the objects with a keep that their tool probably wrote by mistake.
	// +listType=atomic
	// +optional
	Leaks []RememberedKeep `json:"leaks,omitempty"`
	// Parent is what drives the app or drove it last, such as a HelmRelease.
	// +optional
	Parent *ObjectReference `json:"parent,omitempty"`
	// ParentDeletion is set from the moment that the parent is deleted.
	// +optional
	ParentDeletion *Deletion `json:"parentDeletion,omitempty"`
	// ParentTraits are what the parent would still have after a rename or a move, and would be known by.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	ParentTraits []string `json:"parentTraits,omitempty"`
	// DeleteCRDs is true if the parent, when last seen, asked that the release's CRDs go with it.
	// +optional
	DeleteCRDs bool `json:"deleteCRDs,omitempty"`
	// RemovalDeletesNothing is true if the parent, when last seen, would have left all its objects behind.
	// +optional
	RemovalDeletesNothing bool `json:"removalDeletesNothing,omitempty"`
	// ClearLeaks is the parent's keeper.dev/clear-leaks, when last seen.
	// +optional
	ClearLeaks string `json:"clearLeaks,omitempty"`
	// RemovedAt is when Keeper saw the app gone. A policy's retainFor counts from it.
	// +optional
	RemovedAt *metav1.Time `json:"removedAt,omitempty"`
	// LastSeal lets Keeper notice a controller that answers each seal with an upgrade.
	// +optional
	LastSeal *Seal `json:"lastSeal,omitempty"`
	// DeployedRecord is the UID of the last record that Keeper has seen deployed, if the release's HelmRelease is not in this cluster.
	// It tells an uninstall from the remediation of a failed install.
	// +optional
	DeployedRecord types.UID `json:"deployedRecord,omitempty"`
}

// Deletion is the time that an object took to go.
type Deletion struct {
	// Began is when it was deleted. It is missing if Keeper did not see that.
	// +optional
	Began *metav1.Time `json:"began,omitempty"`
	// Ended is when Keeper saw it gone.
	// +optional
	Ended *metav1.MicroTime `json:"ended,omitempty"`
}

// RememberedKeep says why an object is to be kept.
type RememberedKeep struct {
	ObjectReference `json:",inline"`
	// UID tells the object from a later one of the same name, which inherits nothing.
	UID types.UID `json:"uid"`
	// Marks are the marks that people put on the object. Keeper puts them back
	// after a forced replacement.
	// +listType=atomic
	// +optional
	Marks []Mark `json:"marks,omitempty"`
	// ByHand is true if a person wrote one of the marks, so that no chart and no commit may take it back.
	// +optional
	ByHand bool `json:"byHand,omitempty"`
	// Causes are the reasons to keep the object other than its own marks.
	// +listType=atomic
	// +optional
	Causes []Cause `json:"causes,omitempty"`
	// InUse is true while a Pod or another tool uses what the removed app has left. retainFor does not count meanwhile.
	// +optional
	InUse bool `json:"inUse,omitempty"`
	// UnusedSince is when that use ended. retainFor counts from it.
	// +optional
	UnusedSince *metav1.Time `json:"unusedSince,omitempty"`
	// OwnerGoneAt is when Keeper saw the last owner of an object of no app go. A policy's retainFor counts from it.
	// +optional
	OwnerGoneAt *metav1.Time `json:"ownerGoneAt,omitempty"`

	// DroppedAt is when a revision of the app ceased to list or mount the claim.
	// +optional
	DroppedAt *metav1.Time `json:"droppedAt,omitempty"`

	// InApp is true if the object was part of the installed app when Keeper last looked. Its leaving then counts as a save.
	// +optional
	InApp bool `json:"inApp,omitempty"`
	// Saved is set while the object has outlived a removal, a prune or its owner.
	// +optional
	Saved *Saved `json:"saved,omitempty"`
	// DeletedOwner is the UID of the owner that it has outlived.
	// +optional
	DeletedOwner types.UID `json:"deletedOwner,omitempty"`
	// EventDue is true if a command has recorded the save, and the controller has yet to tell of it.
	// +optional
	EventDue bool `json:"eventDue,omitempty"`
}

// Mark is a label or an annotation that asks for an object to be kept.
type Mark struct {
	// Key is the key of the label or annotation.
	Key string `json:"key"`
	// Value is the part of its value that asks for the keep.
	Value string `json:"value"`
	// Label is true for a label and false for an annotation.
	// +optional
	Label bool `json:"label,omitempty"`
}

// String gives the mark as kubectl takes it.
func (m Mark) String() string { return m.Key + "=" + m.Value }

// Cause is a policy, a parent or another object for whose sake an object is kept.
type Cause struct {
	// Reason is Policy, Parent, Release, Provisional, Dependency or Recovered.
	Reason string `json:"reason"`
	// Source names what asked, such as "KeepPolicy shop/databases".
	Source string `json:"source"`
	// Holder is the kept object that depends on this one.
	// +optional
	Holder *ObjectReference `json:"holder,omitempty"`
	// UsedBy lists the Deployments and StatefulSets that were last seen to use this Secret with that claim.
	// +optional
	UsedBy []string `json:"usedBy,omitempty"`
	// ReadBy lists those that were last seen to read it, if none has used it with that claim.
	// +optional
	ReadBy []string `json:"readBy,omitempty"`
	// RetainFor is the policy's time limit.
	// +optional
	RetainFor *metav1.Duration `json:"retainFor,omitempty"`
	// Whole is true if the policy keeps all of the release, whose delete hooks are then not to run.
	// +optional
	Whole bool `json:"whole,omitempty"`

	// LapsingSince is when the source stopped asking, with the app still installed.
	// +optional
	LapsingSince *metav1.Time `json:"lapsingSince,omitempty"`
}

// Seal describes the last early seal of a release.
type Seal struct {
	// Revision is the revision that was sealed, or whose seal is put off.
	Revision int `json:"revision"`
	// Inputs is a short checksum of that revision's chart and values.
	Inputs string `json:"inputs"`
	// Time is when it was sealed, or is to be.
	Time metav1.Time `json:"time"`
	// Repeats counts the seals in a row that were followed by a revision with the same inputs.
	// It starts below zero once such revisions have come with no seal.
	// +optional
	Repeats int `json:"repeats,omitempty"`
}
