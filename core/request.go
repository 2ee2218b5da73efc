package core

import (
	"errors"
	"fmt"
	"slices"
)

// ErrHook is returned for a hook other than a claim: Helm has to stay free to replace it.
var ErrHook = errors.New("it is a Helm hook, and of hooks only claims can be kept")

// MarkPatch is the write behind `keeper keep`. It is empty if the object says so already.
func MarkPatch(o *Object, reason string) (Patch, error) {
	patch := Patch{Object: o, Purpose: PurposeMark, Manager: MarkManager, Message: fmt.Sprintf("%s is marked.", o.Ref)}
	switch {
	case o.Deleting:
		return patch, errors.New("it is already being deleted")
	case o.isHook() && !o.isClaim():
		return patch, ErrHook
	}
	if o.keepValue() != "true" {
		patch.set(keepField, "true")
	}
	if reason != "" && reason != o.Annotations[ReasonKey] {
		patch.set(field{key: ReasonKey}, reason)
	}
	return patch, nil
}

// UnmarkPatch is the write behind `keeper unkeep`. It removes the marks that
// people put on the object. If something else would still keep it, the patch also
// writes keeper.dev/keep: "false", and overruled names that something.
func UnmarkPatch(s *Snapshot, o *Object) (patch Patch, overruled string) {
	patch = Patch{Object: o, Purpose: PurposeUnmark, Manager: MarkManager, Message: fmt.Sprintf("%s is unmarked.", o.Ref)}
	for _, m := range s.Settings.Markers() {
		value := o.get(m.field())
		switch {
		case m.match(value) == "" || !counts(m, o):
		case o.byTool(m.field()):
			overruled = fmt.Sprintf("its chart renders %s=%s", m.Key, m.match(value))
		case m.without(value) != "":
			patch.set(m.field(), m.without(value))
		default:
			patch.remove(m.field())
		}
	}
	if reason := (field{key: ReasonKey}); o.has(reason) {
		patch.remove(reason)
	}
	for _, doc := range s.content().Documents {
		if doc.Ref == o.Ref && (doc.Spared || doc.Keep) && !s.gone() {
			overruled = "its chart renders " + PolicyKey
		}
	}
	if o.Released() {
		return patch, ""
	}
	if overruled != "" {
		patch.set(keepField, "false")
	}
	return patch, overruled
}

// Deleter names what is retrying a deletion of the object that only its keep holds up, if anything is.
func (s *Snapshot) Deleter(o *Object) string {
	if s.uninstalling() && s.Parent.Retries && slices.ContainsFunc(s.content().Documents, func(doc Document) bool { return doc.Ref == o.Ref }) {
		return s.Parent.Tool
	}
	return ""
}
