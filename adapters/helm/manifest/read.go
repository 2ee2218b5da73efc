package manifest

import "strings"

// A chart can contain anything, and other tools rewrite records too. So text that
// looks like an edit of Keeper's counts as one only if Helm reads it as that edit.
// Otherwise it is the chart's own text, and its entries say what Helm will do with it.

// reader reads the documents of one manifest.
type reader struct {
	// An edited document is decoded twice. With one budget, a seal could make it unreadable.
	chart, edited budget
}

// claim is what some chunks say about themselves.
type claim struct {
	// body is the chart's text.
	body string
	// edits[i] is what chunk i has done to the chart's object i. Any further
	// ones come from stray parts of another document.
	edits []Edit
	// inPlace is true for the forms that serve only a document of one object.
	inPlace bool
}

// document reads the document that starts at chunks[0], and says how many chunks it takes.
func (r *reader) document(chunks []chunk) (document, int, error) {
	if doc, ok := r.editedDocument(chunks); ok {
		return doc, len(doc.entries), nil
	}
	first := chunks[0]
	chart, err := decode(first, &r.chart)
	if err != nil {
		return document{}, 0, err
	}
	return document{lead: first.lead, body: first.text, stored: first.text, entries: chart.entries()}, 1, nil
}

func (r *reader) editedDocument(chunks []chunk) (document, bool) {
	c, ok := readClaim(chunks)
	if !ok {
		return document{}, false
	}
	original := chunk{lead: chunks[0].lead, text: c.body}
	chart, err := decode(original, &r.chart)
	n := len(chart.objects)
	if err != nil || n == 0 || n > len(c.edits) || c.inPlace && chart.list || !original.fits(n == len(chunks)) {
		return document{}, false
	}
	entries := chart.entries()
	for i, edit := range c.edits[:n] {
		stored, err := decode(chunks[i], &r.edited)
		if err != nil || !stored.shows(chart, i, edit) {
			return document{}, false
		}
		entries[i].Edit = edit
	}
	stored := join(chunks[:n])[len(original.lead):]
	for i, entry := range entries {
		entries[i].Exposed = entry.isSecret() && (strings.HasPrefix(stored, originalComment) || strings.HasPrefix(stored, listStart))
	}
	return document{lead: original.lead, body: c.body, stored: stored, entries: entries}, true
}

func readClaim(chunks []chunk) (claim, bool) {
	if c, ok := readRebuilt(chunks); ok {
		return c, true
	}
	if body, seal, ok := unwrap(chunks[0].text); ok {
		return claim{body: body, edits: []Edit{{Seal: seal}}, inPlace: true}, true
	}
	body, ok := uncommentPolicy(chunks[0].text)
	return claim{body: body, edits: []Edit{{Unkeep: true}}, inPlace: true}, ok
}
