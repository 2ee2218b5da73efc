package object

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Purpose is why an object is patched. It is also the reason of the event.
type Purpose string

// The purposes of a Patch.
const (
	PurposeMark    Purpose = "Marked"
	PurposeUnmark  Purpose = "Unmarked"
	PurposeExpire  Purpose = "KeepExpired"
	PurposeRepair  Purpose = "Repaired"
	PurposeRespell Purpose = "Respelled"
	PurposeTag     Purpose = "Kept"
	PurposeUntag   Purpose = "TakenBack"
	// PurposeUnkeep removes a chart's keep, and PurposeRestore gives it back.
	PurposeUnkeep  Purpose = "ChartKeepRemoved"
	PurposeRestore Purpose = "Restored"
	PurposeDetach  Purpose = "Detached"
	PurposeAdopt   Purpose = "Adopted"
	PurposeShare   Purpose = "Shared"
	// PurposeSkip makes a tool skip an object that has left its source, and PurposeForget makes it forget one.
	PurposeSkip   Purpose = "Skipped"
	PurposeForget Purpose = "Forgotten"
	// PurposeWake asks a tool to reconcile the object.
	PurposeWake Purpose = "Nudged"
	// PurposeListUnfrozen changes a Namespace's list of Secrets that are not frozen yet. It depends on the patches before it.
	PurposeListUnfrozen Purpose = "ListedUnfrozen"
)

// Patch changes metadata, provided that the object has not changed since it was seen. For PurposeWake it only has to be the same object.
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
	// Again is true if the object was kept already, so that the patch puts back what someone has undone.
	Again bool
	// Message is that of the event. It is empty if the patch is not worth one.
	Message string
}

// Describe gives the reason and the message of the patch's event; none if the reason is empty.
func (p Patch) Describe() (reason, message string) {
	if p.Message == "" {
		return "", ""
	}
	return string(p.Purpose), p.Message
}

// Risky reports whether the patch could do harm if it was planned from a stale cache.
func (p Patch) Risky() bool {
	switch p.Purpose {
	case PurposeRespell, PurposeShare, PurposeWake, PurposeListUnfrozen:
		return false
	case PurposeTag:
		// A tag that is missing may just have been taken back.
		putsBack := p.Again && !p.Object.Tagged()
		removesAKey := slices.Contains(slices.Collect(maps.Values(p.Annotations)), nil)
		// If the Retention has just come to remember a mark, such a tag would make that look wiped, and it would be put back.
		keptFor := p.Annotations[KeptForKey]
		becomesADependency := p.Object.Tagged() && keptFor != nil && *keptFor == KeptForDependents
		return putsBack || removesAKey || becomesADependency
	}
	return true
}

// Want makes the field have the value, or be absent if that is empty. It adds nothing if that is so already.
func (p *Patch) Want(f Field, value string) {
	switch present, ok := p.Object.Lookup(f); {
	case value == "" && ok:
		p.Remove(f)
	case value != present:
		p.Set(f, value)
	}
}

// Set writes the field.
func (p *Patch) Set(f Field, value string) { p.put(f, &value) }

// Remove removes the field.
func (p *Patch) Remove(f Field) { p.put(f, nil) }

func (p *Patch) put(f Field, value *string) {
	into := &p.Annotations
	if f.Label {
		into = &p.Labels
	}
	if *into == nil {
		*into = map[string]*string{}
	}
	(*into)[f.Key] = value
}

// Empty reports whether the patch changes nothing.
func (p Patch) Empty() bool { return len(p.Labels)+len(p.Annotations) == 0 && p.Owners == nil }
