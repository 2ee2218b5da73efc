package inventory

import (
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// noteUnread adds to Unread, once. It ignores an empty cause.
func (inv *Inventory) noteUnread(what, why string) {
	if why != "" {
		inv.noteSentence(what + ": " + why)
	}
}

func (inv *Inventory) noteSentence(unread string) {
	if unread != "" && !slices.Contains(inv.Unread, unread) {
		inv.Unread = append(inv.Unread, unread)
	}
}

// noteGaps notes what the engine has done without: an app reaches beyond the namespace that was scanned.
func (inv *Inventory) noteGaps() {
	for _, r := range inv.Apps {
		if len(r.Unread) == 0 || !inv.concerns(r) {
			continue
		}
		for _, unread := range r.Unread {
			if prefix := unread.Kind.String() + ": "; !slices.ContainsFunc(inv.Unread, func(known string) bool { return strings.HasPrefix(known, prefix) }) {
				inv.noteSentence(unread.String())
			}
		}
	}
	if err := inv.View.Failure(); len(inv.Unread) == 0 {
		inv.noteUnread("a list that the result depends on", phrase.Cause(err))
	}
}

// concerns is false for a mere namesake in another namespace, whose record anyone could have spoiled.
func (inv *Inventory) concerns(r *App) bool {
	return inv.Namespace == "" || r.Key.Namespace == inv.Namespace || r.Named().Namespace == inv.Namespace ||
		slices.ContainsFunc(inv.Objects, func(o *object.Object) bool { return inv.owners[o.Ref] == r || r.MayList(o) })
}
