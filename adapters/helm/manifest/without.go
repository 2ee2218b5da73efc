package manifest

import (
	"slices"
	"strings"
)

// Without returns the manifest less some objects. The others keep their edits. Unlike an edit, it cannot be undone.
func (m *Manifest) Without(goes func(Entry) bool) (string, error) {
	var (
		out   strings.Builder
		edits []Edit
	)
	for _, doc := range m.documents {
		rest := doc.body
		if slices.ContainsFunc(doc.entries, goes) {
			var err error
			if rest, err = doc.without(goes); err != nil {
				return "", err
			} else if rest == "" {
				continue
			}
		}
		out.WriteString(doc.lead)
		out.WriteString(rest)
		for _, entry := range doc.entries {
			if !goes(entry) {
				edits = append(edits, entry.Edit)
			}
		}
	}
	left, err := Parse(out.String())
	if err != nil {
		return "", err
	}
	return left.Render(edits, m.leftovers...)
}

// without writes one List for each object that stays, which an uninstall spares or deletes as it did before.
func (d document) without(goes func(Entry) bool) (string, error) {
	chart, err := decode(chunk{lead: d.lead, text: d.body}, new(budget))
	if err != nil || len(chart.objects) != len(d.entries) {
		return "", errChanged
	}
	var parts []string
	for i, entry := range d.entries {
		if goes(entry) {
			continue
		}
		line, err := oneLine(chart.objects[i])
		if err != nil {
			return "", errChanged
		}
		parts = append(parts, listHeader(entry, chart.spared, "")+itemsLine+asItem(line))
	}
	return strings.Join(parts, separator+"\n"), nil
}
