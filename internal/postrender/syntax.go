package postrender

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

// maxSearched is the most bytes of a document in which an error's line is searched for.
const maxSearched = 256 << 10

var (
	errEncoding  = errors.New("the text is not UTF-8")
	errTrailing  = errors.New(`more follows the end of the document; put a line of "---" between objects`)
	errNotObject = errors.New(`this is neither a Kubernetes object nor a List whose "items" are a sequence`)
	errNoKind    = errors.New(`the object has no "kind"`)

	// Messages that start with these words are constants. Others quote the input.
	constantMessage = regexp.MustCompile(`^yaml: (?:line \d+: )?((?:did not find|could not find|found|mapping (?:keys|values)|` +
		`block sequence|control characters|map merge) .*)$`)
	reportedLine = regexp.MustCompile(`^yaml: line (\d+):`)
)

// decode reads the document as Helm does, and says where and why it cannot.
func (d *document) decode(decoder *manifest.Decoder) (manifest.Content, error) {
	if !utf8.ValidString(d.Text) {
		before, _, _ := strings.Cut(strings.ToValidUTF8(strings.ReplaceAll(d.Text, "\x00", ""), "\x00"), "\x00")
		return manifest.Content{}, d.fault(strings.Count(before, "\n")+1, errEncoding)
	}
	content, helmErr := decoder.Decode(d.Source)
	if helmErr != nil && !manifest.IsMalformed(helmErr) {
		return content, d.fault(1, fmt.Errorf("the document %w", helmErr))
	}
	root, err := parse(d.Text)
	if err != nil {
		return content, d.malformed(err, func(text string) error { _, err := parse(text); return err })
	}
	if helmErr != nil {
		convert := func(text string) error { _, err := yaml.YAMLToJSON([]byte(text)); return err }
		if err := convert(d.Text); err != nil {
			return content, d.malformed(err, convert)
		}
		return content, d.fault(1, errNotObject)
	}
	// No tool would install it, and a misspelt key is the likely cause.
	if len(content.Objects) == 0 && len(root.Content) > 0 && valueOf(root, itemsKey) == nil {
		return content, d.fault(1, errNoKind)
	}
	d.hook = valueOf(root, "metadata", "annotations", object.HookKey) != nil
	return content, nil
}

// parse returns the top node of one document, with its aliases unexpanded. Helm
// drops whatever follows that node, and other tools take it for more objects.
func parse(text string) (*yamlv3.Node, error) {
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	var doc yamlv3.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return &doc, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(new(yamlv3.Node)); !errors.Is(err, io.EOF) {
		return nil, errTrailing
	}
	root := doc.Content[0]
	root.HeadComment, root.FootComment = joinComments(doc.HeadComment, root.HeadComment), joinComments(root.FootComment, doc.FootComment)
	return root, nil
}

// malformed explains the error that read gave for the document.
func (d *document) malformed(err error, read func(string) error) error {
	line := d.locate(err, read)
	return d.fault(line, fmt.Errorf("%w%s", reword(err), slipNear(d.Text, line)))
}

// locate finds the first line up to which the text gives the same error. The parsers
// name no line for some errors, and for others the start of the enclosing block.
func (d *document) locate(err error, read func(string) error) int {
	line := 1
	if len(d.Text) <= maxSearched {
		ends := []int{0}
		for text := range strings.Lines(d.Text) {
			ends = append(ends, ends[len(ends)-1]+len(text))
		}
		line = sort.Search(len(ends)-1, func(i int) bool {
			got := read(d.Text[:ends[i]])
			return got != nil && got.Error() == err.Error()
		})
	} else if match := reportedLine.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1]) // the pattern admits digits only
	}
	return line
}

// reword replaces a parser's error by one that cannot quote a value.
func reword(err error) error {
	if errors.Is(err, errTrailing) {
		return err
	}
	why := "a key or a value has no form in JSON"
	switch match := constantMessage.FindStringSubmatch(err.Error()); {
	case match != nil:
		why = match[1]
	case strings.HasPrefix(err.Error(), "yaml: unknown anchor"):
		why = `an alias has no anchor in its document; quote a value that starts with "*"`
	case strings.HasPrefix(err.Error(), "yaml: invalid map key"):
		why = `a key is a mapping or a sequence, as in a "{{ }}" that was not rendered`
	}
	return fmt.Errorf("malformed YAML: %s", why)
}
