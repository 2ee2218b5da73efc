package core

import (
	"fmt"

	"keeper.dev/keeper/api/v1alpha1"
)

// Action is one write: a Patch, an EditRecord, an EditCopy, a Remember, a MarkUninstalled or a RemoveRecords.
type Action interface {
	// Describe gives the reason and the message of the action's event; none if the reason is empty.
	Describe() (reason, message string)
	// risky is true if the action could do harm when planned from a stale cache.
	// Such a plan is made again from fresh reads before it is applied.
	risky() bool
}

// EditRecord gives a record these edits and no others, provided that it has not changed.
type EditRecord struct {
	Record *Object
	// Edits has one entry for each document.
	Edits  []Edit
	Disarm Disarm
	// delicate is true if a seal goes, an object is released, a hook is disarmed, or the tool checks the record.
	delicate        bool
	Reason, message string
}

// Describe implements Action.
func (e EditRecord) Describe() (string, string) { return e.Reason, e.message }

// risky implements Action.
func (e EditRecord) risky() bool { return e.delicate }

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

// risky implements Action.
func (EditCopy) risky() bool { return false }

// Remember writes the Retention's spec, and creates the Retention if need be.
type Remember struct {
	Spec v1alpha1.RetentionSpec
	// delicate is true if a wish goes or changes, or if one comes that no tag of the same plan vouches for.
	delicate bool
}

// Describe implements Action.
func (Remember) Describe() (string, string) { return "", "" }

// risky implements Action.
func (r Remember) risky() bool { return r.delicate }

// MarkUninstalled finishes a denied uninstall as --keep-history does, provided that the record has not changed.
type MarkUninstalled struct {
	// Record is the newest.
	Record  *Object
	release ReleaseKey
	// purge is the command that removes the history.
	purge string
}

// Describe implements Action.
func (m MarkUninstalled) Describe() (string, string) {
	return "UninstallFinished", fmt.Sprintf(
		"The uninstall of release %s was refused only for kept objects. Keeper finished it and left the history, since Helm does not store whether that was wanted. To remove the history and free the name, run: %s",
		m.release, m.purge)
}

// risky implements Action.
func (MarkUninstalled) risky() bool { return true }

// RemoveRecords finishes a denied uninstall whose history nobody wants. It is the only
// delete that Keeper makes, apart from its own Retentions.
type RemoveRecords struct {
	release ReleaseKey
	tool    string
	// Records go oldest first, so that an interruption leaves the uninstall visible.
	Records []*Object
}

// Describe implements Action.
func (r RemoveRecords) Describe() (string, string) {
	return "UninstallFinished", fmt.Sprintf(
		"The uninstall of release %s was refused only for kept objects, which %s reports as a failure. Keeper removed its records, so the name is free again.", r.release, r.tool)
}

// risky implements Action.
func (RemoveRecords) risky() bool { return true }
