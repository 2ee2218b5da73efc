package postrender

import (
	"slices"
	"strings"
	"unicode"

	yaml "go.yaml.in/yaml/v3"
)

// expander copies a tree with its aliases, merges and repeated keys resolved, so that
// an edit reaches one place only. The document must have passed the limit on aliases.
type expander struct {
	// block turns flow style into block style. A manifest that starts with "{" is taken for JSON.
	block bool
	// quote writes awkward strings in double quotes. The encoder changes some in other styles.
	quote bool
}

func (e expander) expand(n *yaml.Node, aliased bool) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		copied := e.expand(n.Alias, true)
		if !aliased {
			copied.HeadComment, copied.FootComment = joinComments(n.HeadComment, n.LineComment), n.FootComment
		}
		return copied
	}
	copied := *n
	copied.Anchor, copied.Content = "", nil
	if aliased {
		copied.HeadComment, copied.LineComment, copied.FootComment = "", "", ""
	}
	if e.block {
		copied.Style &^= yaml.FlowStyle
	}
	if n.Kind == yaml.ScalarNode {
		if e.quote && strings.ContainsFunc(n.Value, func(r rune) bool { return !unicode.IsPrint(r) }) {
			copied.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
		}
		return &copied
	}
	for _, child := range n.Content {
		child = e.expand(child, aliased)
		// In flow style the encoder would write an empty string for it.
		if isNull(child) && child.Value == "" && (isFlow(&copied) || e.quote) {
			child.Value = "null"
		}
		copied.Content = append(copied.Content, child)
	}
	if n.Kind == yaml.MappingNode {
		resolveKeys(&copied)
		if aliased {
			// Helm 4 would remove it from the anchor only.
			unset(&copied, filenameKey)
		}
	}
	return &copied
}

// resolveKeys follows Helm's parser, for which the later of two entries wins, even a
// merged one over a plain one, but the earlier of two mappings in one merge.
func resolveKeys(mapping *yaml.Node) {
	type identity struct{ tag, value string }
	var content []*yaml.Node
	places := map[identity]int{}
	add := func(key, value *yaml.Node) {
		id := identity{key.ShortTag(), key.Value}
		if i, repeated := places[id]; repeated {
			key.HeadComment = joinComments(content[i].HeadComment, key.HeadComment)
			content[i], content[i+1] = key, value
			return
		}
		places[id], content = len(content), append(content, key, value)
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.ShortTag() != "!!merge" {
			add(key, value)
			continue
		}
		mapping.HeadComment = joinComments(mapping.HeadComment, key.HeadComment, key.LineComment, value.HeadComment, key.FootComment)
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range slices.Backward(sources) {
			for j := 0; j+1 < len(source.Content); j += 2 {
				add(source.Content[j], source.Content[j+1])
			}
		}
	}
	mapping.Content = content
}
