package manifest

import (
	"encoding/base64"
	"errors"
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core"
)

const (
	// originalComment opens a rebuilt document, and holds the chart's text in base64.
	originalComment = ownComment + "original: "
	// partComment opens the List of each object; releasedPart that of a released one.
	partComment  = ownComment + "part\n"
	releasedPart = ownComment + "part released\n"
)

var errChanged = errors.New("cannot be edited without changing its objects")

// rebuild writes one List for each object. Lists are never nested, and an object
// that is not edited is spared or deleted by an uninstall just as it was.
func (d document) rebuild(objects []object, edits []core.Edit) (string, error) {
	parts := make([]string, len(objects))
	for i, obj := range objects {
		comment, keep := partComment, d.entries[i].Spared || edits[i].Seal != ""
		if edits[i].Release && edits[i].Seal == "" {
			comment, keep, obj = releasedPart, false, obj.withoutPolicy()
		}
		text, err := yaml.Marshal(obj)
		if err != nil {
			return "", errChanged
		}
		parts[i] = comment + listHeader(d.entries[i], keep, edits[i].Seal) + asItem(string(text))
		if !builds(parts[i], obj) {
			return "", errChanged
		}
	}
	return originalComment + base64.StdEncoding.EncodeToString([]byte(d.body)) + "\n" +
		strings.Join(parts, separator+"\n"), nil
}

func readRebuilt(chunks []chunk) (document, int, error) {
	encoded, firstPart, _ := strings.Cut(strings.TrimPrefix(chunks[0].text, originalComment), "\n")
	body, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return document{}, 0, errDamaged
	}
	h, err := readHead(string(body))
	if err != nil {
		return document{}, 0, err
	}
	doc := document{lead: chunks[0].lead, body: string(body), entries: h.entries()}
	if len(doc.entries) == 0 || len(doc.entries) > len(chunks) {
		return document{}, 0, errDamaged
	}
	var stored strings.Builder
	for i, c := range chunks[:len(doc.entries)] {
		part := firstPart
		if i > 0 {
			part = c.text
			stored.WriteString(c.lead)
		}
		stored.WriteString(c.text)
		if list, ok := strings.CutPrefix(part, partComment); ok {
			_, doc.entries[i].Edit.Seal, _ = unwrap(list)
		} else if strings.HasPrefix(part, releasedPart) {
			doc.entries[i].Edit.Release = true
		} else {
			return document{}, 0, errDamaged
		}
	}
	doc.stored = stored.String()
	return doc, len(doc.entries), nil
}
