package cascade

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// mostNamed bounds the things that one sentence names.
const mostNamed = 6

// MayAlso adds an effect that cannot be predicted.
func (w *Walk) MayAlso(about object.Ref, format string, args ...any) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: fmt.Sprintf(format, args...)})
}

// MayTake adds such an effect, with how far it could reach.
func (w *Walk) MayTake(about object.Ref, risk Risk, message string) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: message, Risk: risk})
}

// Fails adds a reason for which a parent's tool would be left failing.
func (w *Walk) Fails(parent object.Ref, format string, args ...any) {
	w.failures = append(w.failures, Remark{Ref: parent, Message: fmt.Sprintf(format, args...)})
}

// Failing reports whether there is such a reason for the parent.
func (w *Walk) Failing(parent object.Ref) bool {
	return slices.ContainsFunc(w.failures, func(r Remark) bool { return r.Ref == parent })
}

// Note adds something that is certain.
func (w *Walk) Note(about object.Ref, format string, args ...any) {
	w.Suggest(about, fmt.Sprintf(format, args...), "")
}

// Suggest adds a note that leads up to a command.
func (w *Walk) Suggest(about object.Ref, message, command string) {
	w.notes = append(w.notes, Remark{Ref: about, Message: message, Command: command})
}

// Elsewhere adds a deletion in another cluster. The command may be empty.
func (w *Walk) Elsewhere(about object.Ref, message, command string) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: message, Command: command, OtherCluster: true})
}

// AtTheEnd has a function called once every fate is settled, to add remarks.
func (w *Walk) AtTheEnd(conclude func()) { w.conclusions = append(w.conclusions, conclude) }

// commandOn is for keep and unkeep, which take a parent for its app unless told otherwise.
func (w *Walk) commandOn(verb string, o *object.Object) string {
	if w.Drives(o) {
		return app.ObjectCommand(verb, o.Ref) + " --itself"
	}
	return app.ObjectCommand(verb, o.Ref)
}
