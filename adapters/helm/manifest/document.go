package manifest

import (
	"errors"
	"slices"
)

// An edited document takes one of three forms:
//
//   - wrapped (wrap.go): the chart's text, indented inside a List that says keep;
//   - released (release.go): the chart's text with its policy line turned into a comment;
//   - rebuilt (rebuild.go): one new List for each object, and a copy of the
//     chart's text. It serves a chart's own Lists, and text that would
//     change its meaning in the other two forms.

// ownComment starts each comment that Keeper writes.
const ownComment = "# keeper.dev/"

var errChanged = errors.New("cannot be edited without changing its objects")

// document is one top-level document, with Keeper's edits undone.
type document struct {
	// lead is the separator, with the comments and blank lines after it.
	lead string
	// body is the chart's text, and stored the same with Keeper's edits.
	body, stored string
	entries      []Entry
}

// render returns the document's text with one edit for each entry.
func (d document) render(edits []Edit) (string, error) {
	if d.has(edits) {
		return d.stored, nil
	}
	if !slices.ContainsFunc(edits, func(edit Edit) bool { return edit != Edit{} }) {
		return d.body, nil
	}
	if !d.entries[0].InList {
		if text := d.editInPlace(edits[0]); d.readsBack(text, edits) {
			return text, nil
		}
	}
	text, err := d.rebuild(edits)
	if err != nil {
		return "", err
	}
	if !d.readsBack(text, edits) {
		return "", errChanged
	}
	return text, nil
}

// has reports whether the document is stored with these edits, in a form that exposes no Secret.
func (d document) has(edits []Edit) bool {
	return slices.EqualFunc(d.entries, edits, func(e Entry, edit Edit) bool { return e.Edit == edit && !e.Exposed })
}

func (d document) editInPlace(edit Edit) string {
	if edit.Seal != "" {
		return wrap(d.body, d.entries[0], edit.Seal)
	}
	return commentPolicy(d.body)
}

// readsBack reports whether Helm reads text as the given edits, and Keeper can undo them.
func (d document) readsBack(text string, edits []Edit) bool {
	got, ok := new(reader).editedDocument(split(d.lead + text))
	return ok && got.lead == d.lead && got.body == d.body && got.stored == text && got.has(edits)
}
