package engine

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// noteUnread notes that a read has failed, and so may have hidden objects of a kind. It does nothing if why is empty.
func (o *observation) noteUnread(hidden schema.GroupKind, what fmt.Stringer, why string) {
	if why != "" {
		o.Unread = append(o.Unread, app.Unread{Kind: hidden, Text: fmt.Sprintf("%s cannot be read: %s", what, why)})
	}
}

// noteUnreadClaims is noteUnread for a kind that leads to the app's claims. Where nobody asked for anything, it
// makes no notice, since that would make a Retention. A policy tells of it in its own status.
func (o *observation) noteUnreadClaims(unread schema.GroupKind, why string) {
	o.noteUnread(object.ClaimKind, unread, why)
	parentAsks := slices.ContainsFunc(o.Rules, func(rule app.Rule) bool { return rule.Reason == app.ReasonParent })
	if why != "" && (o.Retention != nil || parentAsks) {
		o.notify(app.Noticef(app.Waiting, "ClaimsUnknown",
			"%s cannot be read: %s. %s may have claims that are not kept yet. What is kept stays kept.", unread, why, phrase.Capitalized(o.Key.Title())))
	}
}

// notify adds a notice, once. A command gets none, since its user need not be allowed to read all that the controller does.
func (o *observation) notify(notice app.Notice) {
	if o.Reporter != nil && !slices.Contains(o.Notices, notice) {
		o.Notices = append(o.Notices, notice)
	}
}

// unwatched takes what the cache could not read, and a fresh read could. Keeper would miss the next change of it.
func (o *observation) unwatched(cached []app.Unread) {
	for _, unread := range cached {
		if slices.Contains(o.Unread, unread) {
			continue
		}
		if o.Unread = append(o.Unread, unread); o.Retention != nil {
			o.notify(app.Noticef(app.Waiting, "WatchBroken", "Keeper may miss a change, because %s. What is kept stays kept.", unread))
		}
	}
}

// gatherUnread completes the snapshot's Unread with the failures that stand in its other fields.
func (o *observation) gatherUnread() {
	if head := o.Head(); head != nil {
		o.noteUnread(schema.GroupKind{}, head.Record.Ref, head.Unreadable)
	}
	for ref, seen := range o.Objects {
		o.noteUnread(ref.GroupKind(), ref.GroupKind(), seen.Unreadable)
	}
	if o.RulesUnknown != "" {
		o.Unread = append(o.Unread, app.Unread{Text: o.RulesUnknown})
	}
	if o.Parent.Unreadable != "" {
		o.Unread = append(o.Unread, app.Unread{OfParent: true, Text: o.Parent.Unreadable})
	}
	slices.SortFunc(o.Unread, func(a, b app.Unread) int {
		return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(a.Kind.String(), b.Kind.String()))
	})
	o.Unread = slices.Compact(o.Unread)
}
