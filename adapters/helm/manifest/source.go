package manifest

import "errors"

// Source is one document of a rendered manifest, for callers that edit the chart's own text.
type Source struct {
	// Lead is the separator, with the comments and blank lines after it, and Text the rest.
	Lead, Text string
}

// Split cuts a manifest where Helm does. The sources add up to the text.
func Split(text string) ([]Source, error) {
	if err := checkDocuments(text); err != nil {
		return nil, err
	}
	var sources []Source
	for _, c := range split(text) {
		sources = append(sources, Source{Lead: c.lead, Text: c.text})
	}
	return sources, nil
}

// Content is what Helm builds from one Source. Entries[i] describes Objects[i].
type Content struct {
	Entries []Entry
	Objects []map[string]any
}

// Decoder reads the sources of one manifest, which share the limit on aliases.
type Decoder struct{ budget budget }

// Decode reads a source as Helm does, within the limits. An error completes the
// words "the document", and never quotes the text.
func (d *Decoder) Decode(s Source) (Content, error) {
	v, err := decode(chunk{lead: s.Lead, text: s.Text}, &d.budget)
	if err != nil {
		return Content{}, err
	}
	content := Content{Entries: v.entries()}
	for _, o := range v.objects {
		content.Objects = append(content.Objects, o)
	}
	return content, nil
}

// IsMalformed tells an error of Decode about the text from one about a limit.
func IsMalformed(err error) bool { return errors.Is(err, errSyntax) }
