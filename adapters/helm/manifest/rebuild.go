package manifest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
)

const (
	// originalComment opens a rebuilt document, and holds the chart's text in base64.
	originalComment = ownComment + "original: "
	// secretComment opens it instead if it has a Secret. No tool redacts a comment, so the
	// chart's text then follows originalData, in the List of the first Secret.
	secretComment = ownComment + "original-in-secret\n"
	originalData  = "data:\n  keeper.dev-original: "
	// partComment opens the List of each object; releasedPart that of a released one.
	partComment  = ownComment + "part\n"
	releasedPart = ownComment + "part released\n"
)

// rebuild writes one List for each object. Lists are never nested, and an object
// that is not edited is spared or deleted by an uninstall just as it was.
func (d document) rebuild(edits []Edit) (string, error) {
	chart, err := decode(chunk{lead: d.lead, text: d.body}, new(budget))
	if err != nil {
		return "", err
	}
	if len(chart.objects) != len(edits) {
		return "", errChanged
	}
	original := base64.StdEncoding.EncodeToString([]byte(d.body))
	opening, holder := originalComment+original+"\n", slices.IndexFunc(d.entries, Entry.isSecret)
	if holder >= 0 {
		opening = secretComment
	}
	parts := make([]string, len(edits))
	for i, edit := range edits {
		obj, spared := chart.edited(i, edit)
		line, err := oneLine(obj)
		if err != nil {
			return "", errChanged
		}
		comment := partComment
		if edit.Unkeep {
			comment = releasedPart
		}
		parts[i] = comment + listHeader(d.entries[i], spared, edit.Seal)
		if i == holder {
			parts[i] += originalData + `"` + original + "\"\n"
		}
		parts[i] += itemsLine + asItem(line)
	}
	return opening + strings.Join(parts, separator+"\n"), nil
}

// oneLine writes an object as JSON that means the same in YAML. A YAML encoder
// would not do: it turns the key "<<" into a merge, writes line breaks that asItem
// does not indent, and needs space in proportion to the square of the depth.
func oneLine(obj object.Mapping) (string, error) {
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
	var original string
	text, ok := strings.CutPrefix(chunks[0].text, originalComment)
	if ok {
		original, text, _ = strings.Cut(text, "\n")
	} else if text, ok = strings.CutPrefix(text, secretComment); !ok {
		return claim{}, false
	}
	var c claim
	for i := range chunks {
		if i > 0 {
			text = chunks[i].text
		}
		edit, held, ok := readPart(text)
		if !ok {
			break
		}
		c.edits, original = append(c.edits, edit), cmp.Or(original, held)
	}
	body, err := base64.StdEncoding.DecodeString(original)
	c.body = string(body)
	return c, err == nil && len(c.edits) > 0
}

var partHeader = regexp.MustCompile(anyHeader)

// readPart returns the edit of one part, and the chart's text in base64 if the part holds that.
func readPart(text string) (edit Edit, original string, ok bool) {
	text, released := strings.CutPrefix(text, releasedPart)
	if !released {
		text, ok = strings.CutPrefix(text, partComment)
	}
	header := partHeader.FindStringSubmatch(text)
	if !released && !ok || header == nil {
		return Edit{}, "", false
	}
	if rest, holds := strings.CutPrefix(text[len(header[0]):], originalData+`"`); holds {
		original, _, _ = strings.Cut(rest, `"`)
	}
	if released {
		return Edit{Unkeep: true}, original, true
	}
	// As in unwrap, the seal must not hold on to the text.
	return Edit{Seal: Seal(strings.Clone(header[1]))}, original, true
}
