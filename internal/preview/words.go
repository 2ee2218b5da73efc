package preview

import (
	"fmt"
	"strings"
	"unicode"

	"keeper.dev/keeper/core"
)

// mostNamed bounds the things that one sentence names.
const mostNamed = 6

// mayAlso adds an effect that cannot be predicted, and note something that is certain.
func (w *walk) mayAlso(about core.Ref, format string, args ...any) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: fmt.Sprintf(format, args...)})
}

func (w *walk) note(about core.Ref, format string, args ...any) {
	w.notes = append(w.notes, Remark{Ref: about, Message: fmt.Sprintf(format, args...)})
}

// elsewhere adds a deletion in another cluster. The command may be empty.
func (w *walk) elsewhere(about core.Ref, message, command string) {
	w.unpredictable = append(w.unpredictable, Remark{Ref: about, Message: message, Command: command, OtherCluster: true})
}

// command is one of Keeper's, about an object or a release.
func command(verb string, ref core.Ref) string {
	kind := strings.ToLower(ref.GroupKind().String())
	if ref.GroupKind() == core.ClaimKind {
		kind = "pvc"
	}
	words := []string{"keeper", verb, kind + "/" + ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return core.Command(words...)
}

// commandOn is for keep and unkeep, which take a parent for its release unless told otherwise.
func commandOn(verb string, o *core.Object) string {
	if drives(o) {
		return command(verb, o.Ref) + " --itself"
	}
	return command(verb, o.Ref)
}

// disarm keeps users' text on its line and away from the terminal's controls. Unlike core.OneLine, it never shortens a name.
func disarm(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, text)
}
