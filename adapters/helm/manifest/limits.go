package manifest

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
)

// Whoever can install a release writes its manifest, so the cost of reading one
// is bounded. Each limit is checked before the memory that it guards is spent.
const (
	// MaxObjects is the most objects that one manifest may list.
	MaxObjects = 20_000
	// MaxDocuments is the most documents in one manifest, empty ones included.
	MaxDocuments = 100_000
	// MaxTokens is the most characters in one document that can start a YAML
	// value: any of ",:[{?", and "-" before a space. Those in strings count too.
	// The densest document within it takes about 700 MB to read.
	MaxTokens = 1_000_000
	// MaxDepth is the deepest nesting in a document. The YAML and JSON parsers
	// enforce it, for Helm as well.
	MaxDepth = 10_000
	// MaxAliased is the most bytes that aliases may add to one manifest. A value
	// counts as its text and 64 bytes more.
	MaxAliased = 16 << 20
)

const valueCost = 64

// Large manifests are read one at a time, so that several within the limits take no more memory than one.
const large = 128 << 10

var readingLarge sync.Mutex

// Errors for a manifest that is past one of the limits.
var (
	ErrTooManyObjects   = fmt.Errorf("it lists more than %d objects", MaxObjects)
	ErrTooManyDocuments = fmt.Errorf("it has more than %d documents", MaxDocuments)
	ErrTooManyTokens    = fmt.Errorf("has more than %d YAML tokens", MaxTokens)
	ErrTooDeep          = fmt.Errorf("is nested more than %d levels deep", MaxDepth)
	ErrTooManyAliases   = errors.New("has YAML aliases that expand too far")
)

func checkDocuments(text string) error {
	if strings.Count(text, "\n"+separator) >= MaxDocuments {
		return ErrTooManyDocuments
	}
	return nil
}

// budget counts the bytes that aliases have added to a manifest so far.
type budget struct{ spent int }

// admit refuses a document that would cost too much to decode. The decoder's own
// check on aliases counts values and not bytes, and starts afresh in each document.
func (b *budget) admit(text string) error {
	if countTokens(text) > MaxTokens {
		return ErrTooManyTokens
	}
	if !mayHaveAlias(text) {
		return nil
	}
	// Version 3 of the library can parse without expanding.
	var root yamlv3.Node
	if err := yamlv3.Unmarshal([]byte(text), &root); err != nil {
		return refusal(err)
	}
	if !b.charge(&root, false) {
		return ErrTooManyAliases
	}
	return nil
}

// charge stops as soon as the budget is spent, which also ends a circle of aliases.
func (b *budget) charge(n *yamlv3.Node, aliased bool) bool {
	if aliased {
		if b.spent += valueCost + len(n.Value); b.spent > MaxAliased {
			return false
		}
	}
	if n.Alias != nil {
		return b.charge(n.Alias, true)
	}
	for _, child := range n.Content {
		if !b.charge(child, aliased) {
			return false
		}
	}
	return true
}

func countTokens(text string) int {
	n := 0
	for i := range len(text) {
		switch text[i] {
		case ',', ':', '[', '{', '?':
			n++
		case '-':
			// Some of YAML's line breaks are not ASCII.
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				n++
			}
		}
	}
	return n
}

// mayHaveAlias spares most documents a second parse, although "&" and "*" are
// common in scripts and descriptions: an alias needs the same name after both.
func mayHaveAlias(text string) bool {
	anchors := map[string]bool{}
	for i := range len(text) {
		if text[i] != '&' && text[i] != '*' {
			continue
		}
		rest := text[i+1:]
		name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, inAnchorName))]
		if text[i] == '*' && anchors[name] || len(anchors) > manyAnchors {
			return true
		}
		if text[i] == '&' && name != "" {
			anchors[name] = true
		}
	}
	return false
}

// manyAnchors bounds the memory of the shortcut itself.
const manyAnchors = 10_000

func inAnchorName(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// refusal replaces a parser's error, which can quote its input. The parsers tell
// their own limits apart only in words.
func refusal(err error) error {
	switch message := err.Error(); {
	case strings.Contains(message, "exceeded max depth"):
		return ErrTooDeep
	case strings.Contains(message, "excessive aliasing"):
		return ErrTooManyAliases
	}
	return errSyntax
}
