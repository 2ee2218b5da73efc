package manifest

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
)

var (
	errSyntax = errors.New("is not a valid Kubernetes object in YAML")
	errStream = errors.New("has several JSON objects with no separator between them")
)

// view is what Helm makes of one document.
type view struct {
	// objects are those that an install or an upgrade builds.
	objects []object.Mapping
	list    bool
	// spared is true if an uninstall skips the document.
	spared bool
	// seal is the cause that the document's own annotations give for a seal.
	seal Seal
}

// decode reads a document with the libraries that Helm uses, in the same way. A
// shortcut, such as decoding YAML into a struct, disagrees with Helm about repeated
// keys, and could call an object spared that an uninstall deletes.
func decode(c chunk, b *budget) (view, error) {
	if c.text == "" {
		return view{}, nil
	}
	text := c.yaml()
	// The parser would switch to UTF-16 on its byte order mark, and the limits would not.
	if !utf8.ValidString(text) {
		return view{}, errSyntax
	}
	if err := b.admit(text); err != nil {
		return view{}, err
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return view{}, refusal(err)
	}
	var top object.Mapping
	if err := kjson.Unmarshal(data, &top); err != nil {
		return view{}, refusal(err)
	}
	// Any "items" make a document a list, whatever its kind, and even if they are null.
	items, list := top["items"]
	if _, ok := items.([]any); !ok && items != nil {
		return view{}, errSyntax
	}
	seal, _ := top.Child("metadata").Child("annotations")[sealKey].(string)
	v := view{list: list, spared: spares(data), seal: Seal(seal)}
	if list {
		v.objects = listItems(top)
	} else if exists(top) {
		v.objects = []object.Mapping{top}
	}
	return v, nil
}

// spares reports whether an uninstall skips a document, given as JSON. In Helm 3.22
// and 4.3 it ignores the case of field names, and skips a document that has a policy
// of any value or that says it is a hook, as one from a post-renderer can.
func spares(data []byte) bool {
	var head struct {
		Metadata *struct {
			Annotations map[string]json.RawMessage `json:"annotations"`
		} `json:"metadata"`
	}
	if json.Unmarshal(data, &head) != nil || head.Metadata == nil {
		return false
	}
	_, policy := head.Metadata.Annotations[object.PolicyKey]
	_, hook := head.Metadata.Annotations[object.HookKey]
	return policy || hook
}

// isJSONStream reports whether Helm builds more objects from the text than a YAML
// parser sees. An edit would drop all but the first from the release.
func isJSONStream(text string) bool {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&struct{}{}) != nil {
		return false
	}
	rest := strings.TrimSpace(text[decoder.InputOffset():])
	return rest != "" && !strings.HasPrefix(rest, separator) && !strings.HasPrefix(rest, "#")
}
