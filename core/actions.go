package core

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// Action is one write: a Patch, an EditRecord, an EditCopy, a Remember or a RemoveRecords.
type Action interface {
	// Describe gives the reason and the message of the action's event; none if the reason is empty.
	Describe() (reason, message string)
	// Risky is true if the action could do harm when planned from a stale cache.
	// Such a plan is made again from fresh reads before it is applied.
	Risky() bool
}

// Purpose is why an object is patched. It is also the reason of the event.
type Purpose string

// The purposes of a Patch.
const (
	PurposeMark    Purpose = "Marked"
	PurposeUnmark  Purpose = "Unmarked"
	PurposeRepair  Purpose = "Repaired"
	PurposeRespell Purpose = "Respelled"
	PurposeTag     Purpose = "Kept"
	PurposeUntag   Purpose = "TakenBack"
	PurposeRelease Purpose = "Released"
	PurposeRestore Purpose = "Restored"
	PurposeDetach  Purpose = "Detached"
	PurposeAdopt   Purpose = "Adopted"
	PurposeShare   Purpose = "Shared"
	PurposeNudge   Purpose = "Nudged"
)

// Patch changes metadata, provided that the object has not changed since it was seen. A nudge needs only the same object.
type Patch struct {
	Object  *Object
	Purpose Purpose
	Manager string
	// A nil value removes its key.
	Labels, Annotations map[string]*string
	// Owners, if set, replaces the owner references.
	Owners *[]metav1.OwnerReference
	// Apply makes it a server-side apply, which shares the ownership of values that are there already.
	Apply bool
	// Message is empty if the patch is not worth an event.
	Message string
}

// Describe implements Action.
func (p Patch) Describe() (string, string) {
	if p.Message == "" {
		return "", ""
	}
	return string(p.Purpose), p.Message
}

// Risky implements Action.
func (p Patch) Risky() bool {
	return !slices.Contains([]Purpose{PurposeTag, PurposeRespell, PurposeShare, PurposeNudge}, p.Purpose) ||
		p.Purpose == PurposeTag && slices.Contains(slices.Collect(maps.Values(p.Annotations)), nil)
}

// want makes the field have the value, or be absent if that is empty.
func (p *Patch) want(f field, value string) {
	switch present, ok := p.Object.lookup(f); {
	case value == "" && ok:
		p.remove(f)
	case value != present:
		p.set(f, value)
	}
}

func (p *Patch) set(f field, value string) { p.put(f, &value) }

func (p *Patch) remove(f field) { p.put(f, nil) }

func (p *Patch) put(f field, value *string) {
	into := &p.Annotations
	if f.label {
		into = &p.Labels
	}
	if *into == nil {
		*into = map[string]*string{}
	}
	(*into)[f.key] = value
}

// Empty reports whether the patch changes nothing.
func (p Patch) Empty() bool { return len(p.Labels)+len(p.Annotations) == 0 && p.Owners == nil }

// EditRecord gives a record these edits and no others, provided that it has not changed.
type EditRecord struct {
	Record *Object
	// Edits has one entry for each document.
	Edits  []Edit
	Disarm Disarm
	// Delicate is true if a seal goes, an object is released, a hook is disarmed, or the tool checks the record.
	Delicate        bool
	Reason, Message string
}

// Describe implements Action.
func (e EditRecord) Describe() (string, string) { return e.Reason, e.Message }

// Risky implements Action.
func (e EditRecord) Risky() bool { return e.Delicate }

// EditCopy gives a parent's copy of the manifest these edits, provided that the parent has not changed.
type EditCopy struct {
	Object *Object
	Field  []string
	Edits  []Edit
}

// Describe implements Action.
func (e EditCopy) Describe() (string, string) {
	return "Sealed", fmt.Sprintf("%s no longer waits for its kept objects to go.", e.Object.Ref)
}

// Risky implements Action.
func (EditCopy) Risky() bool { return false }

// Remember writes the Retention's spec, and creates the Retention if need be.
type Remember struct {
	Spec v1alpha1.RetentionSpec
	// Delicate is true if a wish goes or changes, or if one comes that no tag of the same plan vouches for.
	Delicate bool
}

// Describe implements Action.
func (Remember) Describe() (string, string) { return "", "" }

// Risky implements Action.
func (r Remember) Risky() bool { return r.Delicate }

// RemoveRecords finishes a denied uninstall. It is the only delete that Keeper
// makes, apart from its own Retentions.
type RemoveRecords struct {
	Release ReleaseKey
	Tool    string
	// Records go oldest first, so that an interruption leaves the uninstall visible.
	Records []*Object
}

// Describe implements Action.
func (r RemoveRecords) Describe() (string, string) {
	return "UninstallFinished", fmt.Sprintf(
		"The uninstall of release %s was refused only for kept objects, which %s reports as a failure. Keeper removed its records, so the name is free again.", r.Release, r.Tool)
}

// Risky implements Action.
func (RemoveRecords) Risky() bool { return true }
