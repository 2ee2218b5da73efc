// Package manifest reads the manifest that Helm stores for a release, and edits
// it so that every edit can be undone, byte for byte, from the text alone.
package manifest

import (
	"fmt"
	"strings"

	"keeper.dev/keeper/core"
)

// MaxObjects is the most objects that one manifest may list.
const MaxObjects = 20_000

// ErrTooManyObjects is returned for a manifest past MaxObjects.
var ErrTooManyObjects = fmt.Errorf("it lists more than %d objects", MaxObjects)

// Entry is one object of a manifest, as the chart rendered it.
type Entry struct {
	APIVersion, Kind, Namespace, Name string
	Labels, Annotations               map[string]string
	// InList is true for an item of a chart's own List.
	InList bool
	// Spared is true if an uninstall skips the object without Keeper's help. Any
	// resource policy on the top-level document does that, whatever its value.
	Spared bool
	// Edit is what Keeper has done to it.
	Edit core.Edit
}

// Manifest is a parsed manifest.
type Manifest struct {
	documents []document
}

// document is one top-level document, with Keeper's edits undone.
type document struct {
	// lead is the separator, with the comments and blank lines after it.
	lead string
	// body is the chart's text, and stored the same with Keeper's edits.
	body, stored string
	entries      []Entry
}

// Parse reads a manifest. Its errors never quote the text, which can hold secrets.
func Parse(text string) (*Manifest, error) {
	m := &Manifest{}
	objects := 0
	for chunks := split(text); len(chunks) > 0; {
		doc, used, err := readDocument(chunks)
		if err != nil {
			return nil, fmt.Errorf("document %d of its manifest %w", len(m.documents)+1, err)
		}
		if objects += len(doc.entries); objects > MaxObjects {
			return nil, ErrTooManyObjects
		}
		m.documents, chunks = append(m.documents, doc), chunks[used:]
	}
	return m, nil
}

// Entries lists the objects in the manifest's order.
func (m *Manifest) Entries() []Entry {
	var entries []Entry
	for _, doc := range m.documents {
		entries = append(entries, doc.entries...)
	}
	return entries
}

// Render returns the manifest with the given edits and no others. edits[i] is
// for Entries()[i]; nil gives the text as the chart rendered it.
func (m *Manifest) Render(edits []core.Edit) (string, error) {
	total := len(m.Entries())
	if edits == nil {
		edits = make([]core.Edit, total)
	}
	if len(edits) != total {
		return "", fmt.Errorf("%d edits for %d objects", len(edits), total)
	}
	var out strings.Builder
	for i, doc := range m.documents {
		text, err := doc.render(edits[:len(doc.entries)])
		if err != nil {
			return "", fmt.Errorf("document %d of its manifest %w", i+1, err)
		}
		out.WriteString(doc.lead)
		out.WriteString(text)
		edits = edits[len(doc.entries):]
	}
	return out.String(), nil
}
