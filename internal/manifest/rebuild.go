package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"keeper.dev/keeper/core"
)

const (
	// originalComment opens a rebuilt document, and holds the chart's text in base64.
	originalComment = ownComment + "original: "
	// partComment opens the List of each object; releasedPart that of a released one.
	partComment  = ownComment + "part\n"
	releasedPart = ownComment + "part released\n"
)

// rebuild writes one List for each object. Lists are never nested, and an object
// that is not edited is spared or deleted by an uninstall just as it was.
func (d document) rebuild(edits []core.Edit) (string, error) {
	chart, err := decode(chunk{lead: d.lead, text: d.body}, new(budget))
	if err != nil {
		return "", err
	}
	if len(chart.objects) != len(edits) {
		return "", errChanged
	}
	parts := make([]string, len(edits))
	for i, edit := range edits {
		obj, spared := chart.edited(i, edit)
		line, err := oneLine(obj)
		if err != nil {
			return "", errChanged
		}
		comment := partComment
		if edit.Release {
			comment = releasedPart
		}
		parts[i] = comment + listHeader(d.entries[i], spared, edit.Seal) + asItem(line)
	}
	return originalComment + base64.StdEncoding.EncodeToString([]byte(d.body)) + "\n" +
		strings.Join(parts, separator+"\n"), nil
}

// oneLine writes an object as JSON that means the same in YAML. A YAML encoder
// would not do: it turns the key "<<" into a merge, writes line breaks that asItem
// does not indent, and needs space in proportion to the square of the depth.
func oneLine(obj object) (string, error) {
	var encoded, out strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(obj); err != nil {
		return "", err
	}
	for _, r := range encoded.String() {
		// JSON allows these as they are, and YAML refuses or changes them.
		if 0x7f <= r && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String(), nil
}

// readRebuilt takes the first chunk and the parts that follow it.
func readRebuilt(chunks []chunk) (claim, bool) {
	rest, ok := strings.CutPrefix(chunks[0].text, originalComment)
	if !ok {
		return claim{}, false
	}
	encoded, part, _ := strings.Cut(rest, "\n")
	body, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return claim{}, false
	}
	c := claim{body: string(body)}
	for i := range chunks {
		if i > 0 {
			part = chunks[i].text
		}
		edit, ok := readPart(part)
		if !ok {
			break
		}
		c.edits = append(c.edits, edit)
	}
	return c, len(c.edits) > 0
}

func readPart(text string) (core.Edit, bool) {
	if strings.HasPrefix(text, releasedPart+listStart) {
		return core.Edit{Release: true}, true
	}
	if !strings.HasPrefix(text, partComment+listStart) {
		return core.Edit{}, false
	}
	_, seal, _ := unwrap(text[len(partComment):])
	return core.Edit{Seal: seal}, true
}
