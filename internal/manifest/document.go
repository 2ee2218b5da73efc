package manifest

import (
	"errors"
	"slices"
	"strings"

	"keeper.dev/keeper/core"
)

// An edited document takes one of three forms:
//
//   - wrapped (wrap.go): the chart's text, indented inside a List that says keep;
//   - released (release.go): the chart's text with its policy line turned into a comment;
//   - rebuilt (rebuild.go): one new List for each object, behind a comment that
//     holds the chart's text. It serves a chart's own Lists, and text that would
//     change its meaning in the other two forms.

// ownComment starts each comment that Keeper writes.
const ownComment = "# keeper.dev/"

var errDamaged = errors.New("has an edit of Keeper's that something else has changed")

// readDocument reads the document that starts at chunks[0], and says how many chunks it takes.
func readDocument(chunks []chunk) (document, int, error) {
	first := chunks[0]
	if strings.HasPrefix(first.text, originalComment) {
		return readRebuilt(chunks)
	}
	doc := document{lead: first.lead, body: first.text, stored: first.text}
	var edit core.Edit
	if body, seal, ok := unwrap(first.text); ok {
		doc.body, edit.Seal = body, seal
	} else if body, ok := uncommentPolicy(first.text); ok {
		doc.body, edit.Release = body, true
	}
	h, err := readHead(doc.body)
	if err != nil {
		return document{}, 0, err
	}
	doc.entries = h.entries()
	for i := range doc.entries {
		doc.entries[i].Edit = edit
	}
	return doc, 1, nil
}

// render returns the document's text with one edit for each entry.
func (d document) render(edits []core.Edit) (string, error) {
	if slices.EqualFunc(d.entries, edits, func(e Entry, edit core.Edit) bool { return e.Edit == edit }) {
		return d.stored, nil
	}
	if !slices.ContainsFunc(edits, func(edit core.Edit) bool { return edit != core.Edit{} }) {
		return d.body, nil
	}
	objects, err := flatten(d.body)
	if err != nil {
		return "", err
	}
	if len(objects) != len(edits) {
		return "", errSyntax
	}
	if !d.entries[0].InList {
		if text, ok := d.editInPlace(objects[0], edits[0]); ok {
			return text, nil
		}
	}
	return d.rebuild(objects, edits)
}

// editInPlace edits the chart's own text, and checks that Helm will read the result as meant.
func (d document) editInPlace(chart object, edit core.Edit) (string, bool) {
	if edit.Seal != "" {
		text := wrap(d.body, d.entries[0], edit.Seal)
		body, _, ok := unwrap(text)
		return text, ok && body == d.body && builds(text, chart)
	}
	text := commentPolicy(d.body)
	body, ok := uncommentPolicy(text)
	return text, ok && body == d.body && builds(text, chart.withoutPolicy())
}
