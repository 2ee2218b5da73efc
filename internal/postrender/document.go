package postrender

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm/manifest"
)

var errUneditable = errors.New("the policy cannot be written without changing something else; write it in the chart")

// document is one top-level document.
type document struct {
	manifest.Source
	// number counts from 1, and line is that of the input on which Text starts.
	number, line int
	objects      []*rendered
	// hook is true if Helm runs the whole document as a hook.
	hook bool
}

// eachDocument decodes the documents of a text in turn.
func eachDocument(text string, visit func(*document, manifest.Content) error) error {
	sources, err := manifest.Split(text)
	if err != nil {
		return fmt.Errorf("the input is too large: %w", err)
	}
	var decoder manifest.Decoder
	number, line := 0, 1
	for i, source := range sources {
		// As in YAML, comments before the first separator are no document.
		if i > 0 || source.Text != "" || strings.HasPrefix(source.Lead, "---") {
			number++
		}
		line += strings.Count(source.Lead, "\n")
		d := &document{Source: source, number: number, line: line}
		line += strings.Count(source.Text, "\n")
		content, err := d.decode(&decoder)
		if err != nil {
			return err
		}
		if err := visit(d, content); err != nil {
			return err
		}
	}
	return nil
}

func readDocuments(text string) (documents []*document, err error) {
	total := 0
	err = eachDocument(text, func(d *document, content manifest.Content) error {
		if total += len(content.Objects); total > manifest.MaxObjects {
			return fmt.Errorf("the input is too large: %w", manifest.ErrTooManyObjects)
		}
		d.objects, documents = newObjects(content), append(documents, d)
		return nil
	})
	return documents, err
}

// fault places an error at a line of Text.
func (d *document) fault(line int, err error) error {
	return fmt.Errorf("document %d, line %d: %w", d.number, d.line+line-1, err)
}

// render returns the document with each object's verdict written in. It tries the
// least disturbing edit first, and takes none that Helm would read differently.
func (d *document) render(limit int) (string, error) {
	if !slices.ContainsFunc(d.objects, (*rendered).changes) {
		return d.Lead + d.Text, nil
	}
	root, err := parse(d.Text)
	if err != nil {
		return "", errUneditable
	}
	if first := d.objects[0]; !first.InList {
		if text := d.Lead + splice(d.Text, root, first.verdict); d.readsBack(text) {
			return text, nil
		}
	}
	for _, quote := range []bool{false, true} {
		text, err := d.rewrite(root, quote, limit)
		if err != nil {
			return "", err
		}
		if d.readsBack(text) {
			return text, nil
		}
	}
	return "", errUneditable
}

// readsBack reports whether Helm reads text as the document's objects, with their verdicts met.
func (d *document) readsBack(text string) bool {
	documents, err := readDocuments(text)
	if err != nil {
		return false
	}
	var got []*rendered
	for _, edited := range documents {
		got = append(got, edited.objects...)
	}
	return slices.EqualFunc(d.objects, got, (*rendered).becomes)
}

// newline is the line ending that the text uses.
func newline(text string) string {
	if first, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}
