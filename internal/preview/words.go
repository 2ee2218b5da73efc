package preview

import (
	"fmt"
	"strings"
	"unicode"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// mostNamed bounds the things that one sentence names.
const mostNamed = 6

// mayAlso adds an effect that cannot be predicted, and note something that is certain.
func (w *walk) mayAlso(about object.Ref, format string, args ...any) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: fmt.Sprintf(format, args...)})
}

func (w *walk) note(about object.Ref, format string, args ...any) {
	w.notes = append(w.notes, Remark{Ref: about, Message: fmt.Sprintf(format, args...)})
}

// elsewhere adds a deletion in another cluster. The command may be empty.
func (w *walk) elsewhere(about object.Ref, message, command string) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: message, Command: command, OtherCluster: true})
}

// command is one of Keeper's, about an object or a release.
func command(verb string, ref object.Ref) string {
	kind := strings.ToLower(ref.GroupKind().String())
	if ref.GroupKind() == object.ClaimKind {
		kind = "pvc"
	}
	words := []string{"keeper", verb, kind + "/" + ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return phrase.Command(words...)
}

// commandOn is for keep and unkeep, which take a parent for its release unless told otherwise.
func commandOn(verb string, o *object.Object) string {
	if drives(o) {
		return command(verb, o.Ref) + " --itself"
	}
	return command(verb, o.Ref)
}

// disarm keeps users' text on its line and away from the terminal's controls. Unlike phrase.OneLine, it never shortens a name.
func disarm(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, text)
}
