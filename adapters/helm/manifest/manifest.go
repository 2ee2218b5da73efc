// Package manifest reads the manifest that Helm stores for a release, and edits
// it so that every edit can be undone, byte for byte, from the text alone.
package manifest

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Entry is one object of a manifest, as the chart rendered it.
type Entry struct {
	APIVersion, Kind, Namespace, Name string
	Labels, Annotations               map[string]string
	// InList is true for an item of a chart's own List.
	InList bool
	// Spared is true if an uninstall skips the object without Keeper's help. Any
	// resource policy on the top-level document does that, whatever its value, and
	// so does a hook annotation.
	Spared bool
	// Expires is true for a Job with ttlSecondsAfterFinished.
	Expires bool
	// Edit is what Keeper has done to it.
	Edit Edit
	// Exposed is true for a Secret in an edit that other tools do not redact; Render writes that anew.
	Exposed bool
	// Pods is nil unless the object has a pod template that mounts a claim.
	Pods *object.Pods
	// Values is nil unless the object is a Secret; see Document.
	Values map[string]uint64
	// SecretNames are those of the Secrets that it may refer to.
	SecretNames []string
}

// Document is the entry as the planner takes it, in the namespace that the chart wrote, if any.
func (e Entry) Document() Document {
	gvk := schema.FromAPIVersionAndKind(e.APIVersion, e.Kind)
	return Document{
		Ref: object.NewRef(gvk.GroupKind(), e.Namespace, e.Name), Version: gvk.Version,
		Keep: object.SaysKeep(e.Annotations[object.PolicyKey]), Spared: e.Spared, Expires: e.Expires, Edit: e.Edit, Pods: e.Pods,
		Values: e.Values, Exposed: e.Exposed, SecretNames: e.SecretNames, SaysNo: object.SaysNo(e.Annotations[object.KeepKey]),
	}
}

// isSecret goes by the kind alone, as the tools that redact do.
func (e Entry) isSecret() bool { return e.Kind == object.SecretKind.Kind }

// Manifest is a parsed manifest.
type Manifest struct {
	documents []document
	leftovers []object.Ref
}

// Parse reads a manifest. Its errors never quote the text, which can hold secrets.
func Parse(text string) (*Manifest, error) {
	if err := checkDocuments(text); err != nil {
		return nil, err
	}
	if isJSONStream(text) {
		return nil, fmt.Errorf("its manifest %w", errStream)
	}
	if len(text) > large {
		readingLarge.Lock()
		defer readingLarge.Unlock()
	}
	var r reader
	m := &Manifest{}
	text, m.leftovers = cutStubs(text)
	objects := 0
	for chunks := split(text); len(chunks) > 0; {
		doc, used, err := r.document(chunks)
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
// for Entries()[i], and each leftover gets a stub. With neither, it is the text as the chart rendered it.
func (m *Manifest) Render(edits []Edit, leftovers ...object.Ref) (string, error) {
	total := len(m.Entries())
	if edits == nil {
		edits = make([]Edit, total)
	}
	if len(edits) != total {
		return "", fmt.Errorf("%d edits for %d objects", len(edits), total)
	}
	edits = slices.Clone(edits)
	for i := range edits {
		// A seal wins.
		edits[i].Unkeep = edits[i].Unkeep && edits[i].Seal == ""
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
	text := withStubs(out.String(), leftovers)
	// Splitting a List adds documents, and Keeper must be able to read what it writes.
	if err := checkDocuments(text); err != nil {
		return "", err
	}
	if _, read := cutStubs(text); len(leftovers) > 0 && !slices.Equal(read, leftovers) {
		return "", fmt.Errorf("its manifest %w", errChanged)
	}
	return text, nil
}
