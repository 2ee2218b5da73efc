package trash

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/phrase"
)

// Purpose is why a volume is changed. It is also the reason of the event.
type Purpose string

// The purposes of a Change.
const (
	PurposeNote    Purpose = "Noted"
	PurposeLetGo   Purpose = "LetGo"
	PurposeTrash   Purpose = "Trashed"
	PurposeWarn    Purpose = "PurgeSoon"
	PurposePurge   Purpose = "Purged"
	PurposeRestore Purpose = "RestoredFromTrash"
)

// Change is one write to a volume, provided that the volume has not changed since it was seen.
type Change struct {
	Volume  *Volume
	Purpose Purpose
	// Policy is the new reclaim policy, or empty.
	Policy corev1.PersistentVolumeReclaimPolicy
	// A nil value removes its key.
	Annotations map[string]*string
	// Urgent is true if the volume's claim has gone, or is going.
	Urgent bool
	// Message is that of the event. It is empty if the change is not worth one.
	Message string
	// Note is set if the change writes another note than the volume has.
	Note *Note
}

// only makes these the volume's only annotations of the trash. An empty value is as good as none.
func only(annotations map[string]string) map[string]*string {
	patch := map[string]*string{}
	for _, key := range Keys() {
		if patch[key] = nil; annotations[key] != "" {
			patch[key] = new(annotations[key])
		}
	}
	return patch
}

// Trash puts a volume in the trash until then, or with no time limit if that is zero. One that is there already never gets less time.
// If its claim is still there, the controller counts the time again once that has gone.
func (c *Cluster) Trash(v *Volume, note Note, until time.Time) Change {
	old, claimed := v.Record, c.Claims[v.Claim].has(v)
	if old != nil && (old.PurgeAt.IsZero() || !until.IsZero() && old.PurgeAt.After(until)) {
		until = old.PurgeAt
	}
	note.Claim = v.ClaimUID
	annotations := map[string]string{
		RecordKey: strings.Join([]string{string(v.UID), string(v.ClaimUID), string(c.ID)}, ","), PurgeAtKey: Stamp(until), NoteKey: note.encode(),
	}
	if !claimed {
		annotations[SinceKey] = Stamp(c.Now)
	}
	if old != nil && old.Claim == v.ClaimUID {
		if annotations[RestoreKey] = v.move; !old.Since.IsZero() {
			annotations[SinceKey] = Stamp(old.Since)
		}
	}
	change := Change{Volume: v, Purpose: PurposeTrash, Policy: Retain, Annotations: only(annotations), Urgent: true, Note: &note}
	if v.Deleting {
		change.Policy = ""
	}
	// Of the writes for one claim, only the one that records its going has an event.
	if !claimed && (old == nil || old.Claim != v.ClaimUID || old.Since.IsZero()) {
		change.Message = c.trashedMessage(v, note, until)
	}
	return change
}

func (c *Cluster) trashedMessage(v *Volume, note Note, until time.Time) string {
	claim := v.Claim.String()
	if note.App != "" {
		claim += " of " + phrase.OneLine(note.App)
	} else if note.Parent != nil {
		claim += " of " + phrase.OneLine(note.Parent.String())
	}
	how := "was deleted"
	if _, namespace := c.claimOf(v); namespace == nil || namespace.Deleting {
		how += " with its Namespace"
	}
	limit := "until " + Stamp(until)
	if until.IsZero() || v.Kept(c.Settings) {
		limit = "with no time limit"
	}
	if v.Deleting {
		limit += ". The volume was deleted too, and stays Terminating until then"
	}
	return fmt.Sprintf("Keeper has saved the volume %s (%s): %s %s. It is in the trash %s. %s", v.Name, v.Size(), claim, how, limit, v.WaysOut())
}

// Purge lets the provisioner delete the disk of a volume that is held or in the trash. The caller has to know that it may.
func Purge(v *Volume) Change {
	return Change{
		Volume: v, Purpose: PurposePurge, Policy: Delete, Annotations: map[string]*string{LetGoKey: new(string(v.ClaimUID))},
		Message: fmt.Sprintf("The volume of %s (%s) has left the trash, and its provisioner deletes the disk.", v.Claim, v.Size()),
	}
}

// GiveBack ends the stay in the trash of a volume that is Bound again. Its own reclaim policy returns.
// Whatever deleted the old claim may delete the new one too, so the disk keeps the rest of its time, or the longest default if it had no limit.
func GiveBack(v *Volume, now time.Time) Change {
	floor, annotations := v.Record.PurgeAt, map[string]string{}
	if floor.IsZero() {
		floor = roundUp(now.Add(longestDefault))
	}
	if floor.After(now) {
		annotations[NotBeforeKey] = Stamp(floor)
	}
	return Change{
		Volume: v, Purpose: PurposeRestore, Policy: Delete, Annotations: only(annotations),
		Message: fmt.Sprintf("The volume has left the trash for %s, and has its own reclaim policy again, which is Delete.", v.Claim),
	}
}

// Forget removes all the trash's annotations. It reports whether there are any.
func Forget(v *Volume) (Change, bool) {
	return Change{Volume: v, Purpose: PurposeNote, Annotations: only(nil)}, v.written
}

// WaysOut names the two commands, in whole sentences.
func (v *Volume) WaysOut() string {
	return "To get it back run: " + v.RestoreCommand() + " . To delete its disk now run: " + v.PurgeCommand()
}

// RestoreCommand makes the volume's claim again.
func (v *Volume) RestoreCommand() string {
	return phrase.Command("keeper", "trash", "restore", "pvc/"+v.Claim.Name, "-n", v.Claim.Namespace, "--volume", v.Name)
}

// PurgeCommand deletes the volume's disk.
func (v *Volume) PurgeCommand() string {
	return phrase.Command("keeper", "trash", "purge", "pv/"+v.Name)
}
