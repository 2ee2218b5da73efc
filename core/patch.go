package core

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Purpose is why an object is patched. It is also the reason of the event.
type Purpose string

// The purposes of a Patch.
const (
	purposeMark    Purpose = "Marked"
	purposeUnmark  Purpose = "Unmarked"
	purposeRepair  Purpose = "Repaired"
	purposeRespell Purpose = "Respelled"
	purposeTag     Purpose = "Kept"
	purposeUntag   Purpose = "TakenBack"
	purposeRelease Purpose = "Released"
	purposeRestore Purpose = "Restored"
	purposeDetach  Purpose = "Detached"
	purposeAdopt   Purpose = "Adopted"
	purposeShare   Purpose = "Shared"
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
	// Again is true if the object was kept already, so that the patch puts back what someone has undone.
	Again bool
	// message is empty if the patch is not worth an event.
	message string
}

// Describe implements Action.
func (p Patch) Describe() (string, string) {
	if p.message == "" {
		return "", ""
	}
	return string(p.Purpose), p.message
}

// risky implements Action.
func (p Patch) risky() bool {
	return !slices.Contains([]Purpose{purposeTag, purposeRespell, purposeShare, PurposeNudge}, p.Purpose) ||
		p.Purpose == purposeTag && (p.Again && !p.Object.Tagged() || slices.Contains(slices.Collect(maps.Values(p.Annotations)), nil))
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

func appendPatches(actions []Action, patches ...Patch) []Action {
	for _, patch := range patches {
		if !patch.Empty() {
			actions = append(actions, patch)
		}
	}
	return actions
}
