package postrender

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// indexOf finds a key in a mapping's content, or gives -1. For Helm the last of a repeated key counts.
func indexOf(mapping *yaml.Node, key string) int {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return -1
	}
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if k := mapping.Content[i]; k.Kind == yaml.ScalarNode && k.Value == key {
			return i
		}
	}
	return -1
}

func entryOf(mapping *yaml.Node, key string) (k, value *yaml.Node) {
	if i := indexOf(mapping, key); i >= 0 {
		return mapping.Content[i], mapping.Content[i+1]
	}
	return nil, nil
}

// valueOf follows a path of keys, and gives nil where it ends early.
func valueOf(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		_, n = entryOf(n, key)
	}
	return n
}

func textOf(n *yaml.Node, path ...string) string {
	if n = valueOf(n, path...); n == nil || isNull(n) {
		return ""
	}
	return n.Value
}

// set gives a key a value, in the place and with the comment of the one it had.
func set(mapping *yaml.Node, key string, value *yaml.Node) {
	i := indexOf(mapping, key)
	if i < 0 {
		mapping.Content = append(mapping.Content, scalar(key), value)
		return
	}
	mapping.Content[i].LineComment = joinComments(mapping.Content[i].LineComment, mapping.Content[i+1].LineComment)
	mapping.Content[i+1] = value
}

// unset removes a key, and returns the comments that went with it.
func unset(mapping *yaml.Node, key string) (comments string) {
	if i := indexOf(mapping, key); i >= 0 {
		k, value := mapping.Content[i], mapping.Content[i+1]
		comments = joinComments(k.HeadComment, k.LineComment, value.LineComment, k.FootComment)
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	}
	return comments
}

func joinComments(comments ...string) string {
	return strings.Join(slices.DeleteFunc(comments, func(c string) bool { return c == "" }), "\n")
}
