package postrender

import (
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

const itemsKey = "items"

// hoist splits a List into top-level documents, since an uninstall reads no item's
// policy. Each item that changes becomes a document of its own. The others stay in
// copies of the List, whose annotations still apply to them, and the order holds.
func (d *document) hoist(list *yaml.Node) ([]*yaml.Node, error) {
	items, err := takeItems(list)
	if err != nil {
		return nil, err
	}
	if len(items) != len(d.objects) {
		return nil, errUneditable
	}
	var tops []*yaml.Node
	var rest *yaml.Node
	comments := takeComments(list)
	for i, item := range items {
		if !d.objects[i].changes() {
			if rest == nil {
				rest = &yaml.Node{Kind: yaml.SequenceNode}
				part := &yaml.Node{Kind: yaml.MappingNode, Content: slices.Clone(list.Content)}
				part.Content[indexOf(part, itemsKey)+1] = rest
				tops = append(tops, part)
			}
			rest.Content = append(rest.Content, item)
			continue
		}
		if err := write(item, d.objects[i].verdict); err != nil {
			return nil, err
		}
		if filename := textOf(list, "metadata", "annotations", filenameKey); filename != "" {
			if err := annotate(item, filenameKey, filename); err != nil {
				return nil, err
			}
		}
		item.Style &^= yaml.FlowStyle
		item.HeadComment, item.LineComment = joinComments(item.HeadComment, item.LineComment), ""
		tops, rest = append(tops, item), nil
	}
	tops[0].HeadComment = joinComments(comments, tops[0].HeadComment)
	return tops, nil
}

// takeItems moves the objects out of a List, and refuses those that Helm would.
func takeItems(list *yaml.Node) (items []*yaml.Node, err error) {
	sequence := valueOf(list, itemsKey)
	if sequence == nil {
		return nil, errUneditable
	}
	items, sequence.Content = sequence.Content, nil
	for i, item := range items {
		// The items of a typed list, such as a ConfigMapList, may leave their type out.
		if item.Kind == yaml.MappingNode && textOf(item, "kind") == "" && textOf(item, "apiVersion") == "" {
			unset(item, "apiVersion")
			unset(item, "kind")
			item.Content = slices.Insert(item.Content, 0,
				scalar("apiVersion"), scalar(textOf(list, "apiVersion")),
				scalar("kind"), scalar(strings.TrimSuffix(textOf(list, "kind"), "List")))
		}
		if textOf(item, "kind") == "" {
			return nil, fmt.Errorf(`item %d of the List has no "kind"`, i+1)
		}
		if valueOf(item, itemsKey) != nil {
			return nil, fmt.Errorf("item %d of the List is a List, which Helm cannot install", i+1)
		}
	}
	return items, nil
}

// takeComments moves the comments out of a tree, so that they are written once.
func takeComments(n *yaml.Node) string {
	comments := []string{n.HeadComment, n.LineComment}
	for _, child := range n.Content {
		comments = append(comments, takeComments(child))
	}
	comments = append(comments, n.FootComment)
	n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	return joinComments(comments...)
}
