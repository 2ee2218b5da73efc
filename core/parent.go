package core

import (
	"fmt"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
)

// Parent is what drives a release, what it wishes, and how it takes Keeper's edits.
type Parent struct {
	// Tool is the tool's name, as people know it.
	Tool string
	// Name names the parent, as in "HelmRelease shop/db". It is empty if none was seen.
	Name string
	// Object is the parent, if it is in this cluster. Events go on it.
	Object *Object
	// EventAnnotations go with each of those events.
	EventAnnotations map[string]string
	// Unreadable says why the parent's wishes are unknown. No keep lapses meanwhile.
	Unreadable string
	// Unseen says, in a sentence with no full stop, why a parent that may exist is out of sight. The release's claims are kept meanwhile.
	Unseen string
	// Leaving is true if the parent is being deleted, is gone, or has moved on to another release.
	Leaving bool
	// Labels, if any, show that an object is this release's although the record is in another namespace.
	Labels map[string]string

	// Children is the parent's keeper.dev/keep-children, and ClearLeaks its keeper.dev/clear-leaks.
	Children, ClearLeaks string
	// DeleteCRDs says whether the release's CRDs are to go with it. It is nil if that is not known.
	DeleteCRDs *bool
	// DeleteNamespace is true if the tool deletes the release's Namespace along with the parent.
	DeleteNamespace bool
	// Unasked lists the objects of a record whose keep the tool probably wrote by mistake. It may be nil.
	Unasked func(*Content) []Ref
	// OrphanLabels go on a kept object that the release no longer lists, so that the tool forgets it.
	OrphanLabels map[string]string
	// Successor is the release that runs the app today, and is expected to mount the kept claims. Nil means this one.
	Successor *ReleaseKey
	// SuccessorClaims are those that it lists or has made. No adapter sets them: they are read with its record.
	SuccessorClaims []*Object
	// SuccessorSince is set if that release has another parent, which only resembles this one. It is when that was made.
	SuccessorSince time.Time
	// Traits are what such a parent would share with this one. The Retention remembers them, as it does Deletion.
	Traits   []string
	Deletion *v1alpha1.Deletion
	// WakeUps are due to the tools that should bring the parent back.
	WakeUps []WakeUp

	// ChecksRecord is true if the tool takes any edit of a live record for a reason to
	// upgrade, and TakesSeals if it is known not to.
	ChecksRecord, TakesSeals bool
	Uninstall                Uninstall

	// Notices are always reported, and Asides only where someone has asked for something.
	Notices, Asides []Notice
}

// Uninstall is how a tool removes a release.
type Uninstall struct {
	Denial Denial
	// KeepHistory is true if the records are to outlast it.
	KeepHistory bool
	// Namespace, if set, is where the tool looks for objects whose documents name none.
	Namespace string
	// Command completes an uninstall that Keeper has sealed but may not finish.
	Command string
	// NoHooks is true if the tool will run no delete hook. HooksSetting says how to make it so.
	NoHooks      bool
	HooksSetting string
	// RetryKey is the parent's annotation whose change brings a retry forward, and RetryValue its value.
	RetryKey, RetryValue string
	// WaitsUntil is when the tool would have stopped waiting for deleted objects to go; zero if it does not wait.
	WaitsUntil time.Time
	// Copy is set while the tool waits for the objects of its own copy of the manifest to go.
	Copy *Copy
}

// Denial says what Keeper does about an uninstall that the guard has refused.
type Denial int

const (
	// DenialFinish removes the records, since nobody will try again.
	DenialFinish Denial = iota
	// DenialRetry seals the record for the tool's next attempt.
	DenialRetry
	// DenialReport seals the record and tells of the command. It is for an uninstall that the tool did not begin.
	DenialReport
	// DenialWait does nothing, until the parent shows which of the others applies.
	DenialWait
)

// Copy is a manifest in the status of a parent.
type Copy struct {
	// Object is the parent, at the version in which the copy was read.
	Object *Object
	// Field is the path to the text.
	Field []string
	// Documents have the namespaces that the chart wrote, if any.
	Documents []Document
}

// silent is true if a wish that the parent does not show need not have been withdrawn.
func (p *Parent) silent() bool { return p.Leaving || p.unseen() != "" }

// NoteUnreadable records that the parent could not be read.
func (p *Parent) NoteUnreadable(what string, err error) {
	p.Unreadable = fmt.Sprintf("%s cannot be read: %s", what, Cause(err))
}
