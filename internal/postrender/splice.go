package postrender

import (
	"fmt"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"keeper.dev/keeper/core/object"
)

// splice writes a verdict into the text of one object, and leaves every other byte.
// It serves the usual layouts. For others, and where an anchor would carry the edit
// elsewhere, its result fails the caller's check.
func splice(text string, root *yaml.Node, v verdict) string {
	s := splicer(text)
	metadataKey, metadata := entryOf(root, "metadata")
	if metadata == nil || metadata.Kind != yaml.MappingNode {
		return text
	}
	annotationsKey, annotations := entryOf(metadata, "annotations")
	policyKey, policy := entryOf(annotations, object.PolicyKey)
	switch {
	case policy != nil && v == release:
		return s.remove(policyKey, policy)
	case policy != nil:
		return s.replace(policy, fmt.Sprintf("%[1]s%[2]s%[1]s", quoteOf(policy), object.PolicyKeep))
	case annotations == nil && isFlow(metadata):
		return s.insertFlow(metadata, `"annotations": {`+flowPolicy+`}`)
	case annotations == nil:
		column := metadata.Content[0].Column
		return s.insertBelow(metadataKey, indented(column, "annotations:"), indented(column+2, blockPolicy))
	case annotations.Kind == yaml.ScalarNode && annotations.Value == "":
		return s.insertBelow(annotationsKey, indented(annotationsKey.Column+2, blockPolicy))
	case annotations.Kind == yaml.ScalarNode:
		return s.replace(annotations, "{"+flowPolicy+"}")
	case isFlow(annotations):
		return s.insertFlow(annotations, flowPolicy)
	case annotations.Kind == yaml.MappingNode:
		return s.insertBelow(annotationsKey, indented(annotations.Content[0].Column, blockPolicy))
	}
	return text
}

const (
	blockPolicy = object.PolicyKey + ": " + object.PolicyKeep
	// flowPolicy is quoted so that JSON stays JSON.
	flowPolicy = `"` + object.PolicyKey + `": "` + object.PolicyKeep + `"`
)

func indented(column int, line string) string { return strings.Repeat(" ", column-1) + line }

func quoteOf(scalar *yaml.Node) string {
	switch {
	case scalar.Style&yaml.DoubleQuotedStyle != 0:
		return `"`
	case scalar.Style&yaml.SingleQuotedStyle != 0:
		return "'"
	}
	return ""
}

// splicer is a document's text.
type splicer string

// offset turns a parser's line and column, which count characters from 1, into bytes.
func (s splicer) offset(line, column int) int {
	for i, r := range s {
		switch {
		case line <= 1 && column <= 1:
			return i
		case line <= 1:
			column--
		case r == '\n':
			line--
		}
	}
	return len(s)
}

// span finds a scalar that is written on one line, with no escapes. It is empty for any other node.
func (s splicer) span(scalar *yaml.Node) (start, end int) {
	start = s.offset(scalar.Line, scalar.Column)
	if token := quoteOf(scalar) + scalar.Value + quoteOf(scalar); strings.HasPrefix(string(s[start:]), token) {
		return start, start + len(token)
	}
	return start, start
}

func (s splicer) put(start, end int, text string) string {
	return string(s[:start]) + text + string(s[end:])
}

func (s splicer) replace(scalar *yaml.Node, text string) string {
	start, end := s.span(scalar)
	if start == end {
		return string(s)
	}
	return s.put(start, end, text)
}

// remove takes out an entry that starts its line, and the line too unless it has a comment.
func (s splicer) remove(key, value *yaml.Node) string {
	start, end := s.span(value)
	if start == end || key.Line != value.Line {
		return string(s)
	}
	next := s.offset(key.Line+1, 1)
	if strings.TrimSpace(string(s[end:next])) == "" {
		return s.put(s.offset(key.Line, 1), next, "")
	}
	rest := strings.TrimPrefix(strings.TrimLeft(string(s[end:]), " "), ",")
	return s.put(s.offset(key.Line, key.Column), len(s), strings.TrimLeft(rest, " "))
}

func (s splicer) insertBelow(key *yaml.Node, lines ...string) string {
	at, ending := s.offset(key.Line+1, 1), newline(string(s))
	text := strings.Join(lines, ending)
	if !strings.HasSuffix(string(s[:at]), "\n") {
		return s.put(at, at, ending+text)
	}
	return s.put(at, at, text+ending)
}

func (s splicer) insertFlow(mapping *yaml.Node, entry string) string {
	if len(mapping.Content) == 0 {
		at := min(s.offset(mapping.Line, mapping.Column)+len("{"), len(s))
		return s.put(at, at, entry)
	}
	at := s.offset(mapping.Content[0].Line, mapping.Content[0].Column)
	return s.put(at, at, entry+", ")
}
