package discard

import (
	"strings"

	"keeper.dev/keeper/core/object"
)

// Once its keep is taken back, nothing may tie an object to its app any more. So each first gets a note,
// by which a discard that was interrupted finds it again: "NAMESPACE/NAME,PARENT" of a removed app, or noteOfNoApp.

const noteOfNoApp = "named"

func noteOf(o origin) string {
	if !o.gone {
		return noteOfNoApp
	}
	return strings.TrimSuffix(o.app.String()+","+o.parent, ",")
}

func hasNote(o *object.Object) bool { return o.Annotations[object.DiscardingKey] != "" }

// readNote returns zero unless the note names an app.
func readNote(o *object.Object) origin {
	key, parent, _ := strings.Cut(o.Annotations[object.DiscardingKey], ",")
	namespace, name, _ := strings.Cut(key, "/")
	if name == "" {
		return origin{}
	}
	return origin{app: object.AppKey{Namespace: namespace, Name: name}, parent: parent}
}
