package core

import (
	"fmt"

	"keeper.dev/keeper/api/v1alpha1"
)

// Action is one write: a Patch, an EditRecord, a Remember or a RemoveRecords.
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
)

// Patch changes labels and annotations, provided that the object has not changed since it was seen.
type Patch struct {
	Object  *Object
	Purpose Purpose
	Manager string
	// A nil value removes its key.
	Labels, Annotations map[string]*string
	Message             string
}

// Describe implements Action.
func (p Patch) Describe() (string, string) { return string(p.Purpose), p.Message }

// Risky implements Action.
func (p Patch) Risky() bool { return p.Purpose != PurposeTag && p.Purpose != PurposeRespell }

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
func (p Patch) Empty() bool { return len(p.Labels)+len(p.Annotations) == 0 }

// EditRecord gives a record these edits and no others, provided that it has not changed.
type EditRecord struct {
	Record *Object
	// Edits has one entry for each document.
	Edits []Edit
	// Disarm stops the pre-delete hooks from running again.
	Disarm bool
	// Weakens is true if a seal goes, an object is released, or a hook is disarmed.
	Weakens         bool
	Reason, Message string
}

// Describe implements Action.
func (e EditRecord) Describe() (string, string) { return e.Reason, e.Message }

// Risky implements Action.
func (e EditRecord) Risky() bool { return e.Weakens }

// Remember writes the Retention's spec, and creates the Retention if need be.
type Remember struct {
	Spec v1alpha1.RetentionSpec
	// Forgets is true if a wish or a mark goes.
	Forgets bool
}

// Describe implements Action.
func (Remember) Describe() (string, string) { return "", "" }

// Risky implements Action.
func (r Remember) Risky() bool { return r.Forgets }

// RemoveRecords finishes a denied uninstall. It is the only delete that Keeper
// makes, apart from its own Retentions.
type RemoveRecords struct {
	Release ReleaseKey
	// Records go oldest first, so that an interruption leaves the uninstall visible.
	Records []*Object
}

// Describe implements Action.
func (r RemoveRecords) Describe() (string, string) {
	return "UninstallFinished", fmt.Sprintf(
		"The uninstall of release %s was refused only for kept objects. Keeper removed its records, so the name is free again.", r.Release)
}

// Risky implements Action.
func (RemoveRecords) Risky() bool { return true }
