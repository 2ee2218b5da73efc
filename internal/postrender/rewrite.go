package postrender

import (
	"fmt"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"keeper.dev/keeper/core/object"
)

var errOutput = fmt.Errorf("the output would be larger than %d MiB", maxOutput>>20)

// rewrite encodes the document afresh, with its comments and in its order.
func (d *document) rewrite(root *yaml.Node, quote bool, limit int) (string, error) {
	root = expander{block: isFlow(root), quote: quote}.expand(root, false)
	tops := []*yaml.Node{root}
	var err error
	if d.objects[0].InList {
		tops, err = d.hoist(root)
	} else {
		err = write(root, d.objects[0].verdict)
	}
	if err != nil {
		return "", err
	}
	out := &boundedText{limit: limit}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	for _, top := range tops {
		if err := encoder.Encode(top); out.full {
			return "", errOutput
		} else if err != nil {
			return "", errUneditable
		}
	}
	lead, ending := d.Lead, newline(d.Lead+d.Text)
	if lead != "" && !strings.HasSuffix(lead, "\n") {
		lead += ending
	}
	return lead + strings.ReplaceAll(out.text.String(), "\n", ending), nil
}

// write puts a verdict on an object.
func write(obj *yaml.Node, v verdict) error {
	if v == release {
		key, annotations := entryOf(valueOf(obj, "metadata"), "annotations")
		if comments := unset(annotations, object.PolicyKey); comments != "" {
			key.HeadComment = joinComments(key.HeadComment, comments)
		}
		return nil
	}
	return annotate(obj, object.PolicyKey, object.PolicyKeep)
}

func annotate(obj *yaml.Node, key, value string) error {
	mapping := obj
	for _, field := range []string{"metadata", "annotations"} {
		if child := valueOf(mapping, field); child == nil || isNull(child) {
			set(mapping, field, &yaml.Node{Kind: yaml.MappingNode})
		}
		if mapping = valueOf(mapping, field); mapping.Kind != yaml.MappingNode {
			return fmt.Errorf("%q is not a mapping", field)
		}
	}
	set(mapping, key, scalar(value))
	return nil
}

// boundedText is a writer that refuses to grow past a limit.
type boundedText struct {
	text  strings.Builder
	limit int
	full  bool
}

func (b *boundedText) Write(p []byte) (int, error) {
	if b.full = b.text.Len()+len(p) > b.limit; b.full {
		return 0, errOutput
	}
	return b.text.Write(p)
}
