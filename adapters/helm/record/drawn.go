package record

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"sync"
	"unicode"
)

const (
	// mostSearches bounds the values that are looked for in one record. Any further one counts as drawn.
	mostSearches = 200
	// shortValue is the length below which a random value could be part of the chart's text by chance.
	shortValue = 8
)

// Drawn reports, for each of the manifest's entries, whether it is a Secret that an uninstall skips, with a value
// that the next install might not give it again: one that stands neither in the release's values nor in the
// text of its chart. A record holds no subchart's text.
func (r *Release) Drawn() []bool {
	entries, sources := r.Manifest.Entries(), sync.OnceValue(r.sources)
	drawn, searches := make([]bool, len(entries)), 0
	for i, entry := range entries {
		if len(entry.Values) == 0 || !entry.Document().Skipped() {
			continue
		}
		if searches += len(entry.Values); searches > mostSearches {
			drawn[i] = true
			continue
		}
		values, err := r.Manifest.SecretValues(i)
		drawn[i] = err != nil || slices.ContainsFunc(values, func(value []byte) bool { return !standsIn(sources(), value) })
	}
	return drawn
}

// sources gives the texts that the manifest was rendered from. What cannot be read is left out, so that its values count as drawn.
func (r *Release) sources() [][]byte {
	var fields struct {
		Chart struct {
			Templates fileTexts       `json:"templates"`
			Files     fileTexts       `json:"files"`
			Values    json.RawMessage `json:"values"`
		} `json:"chart"`
		Config json.RawMessage `json:"config"`
	}
	names := [][]byte{[]byte(r.Name), []byte(r.Namespace)}
	if json.Unmarshal(r.data, &fields) != nil {
		return names
	}
	return append(names, fields.Config, fields.Chart.Values, fields.Chart.Templates, fields.Chart.Files)
}

// fileTexts decodes a list of a chart's files into one text.
type fileTexts []byte

func (t *fileTexts) UnmarshalJSON(data []byte) error {
	files, err := decodeFiles[struct {
		Data []byte `json:"data"`
	}](data)
	for _, file := range files {
		*t = append(append(*t, file.Data...), '\n')
	}
	return err
}

// standsIn looks for the value as it is, as JSON writes it, and in base64.
func standsIn(sources [][]byte, value []byte) bool {
	plain := bytes.TrimSpace(value)
	quoted, err := json.Marshal(string(plain))
	if err != nil {
		return false
	}
	for _, form := range [][]byte{plain, quoted[1 : len(quoted)-1], base64.StdEncoding.AppendEncode(nil, value)} {
		if slices.ContainsFunc(sources, func(text []byte) bool { return mentions(text, form) }) {
			return true
		}
	}
	return false
}

// mentions takes a short value only as a word of its own.
func mentions(text, value []byte) bool {
	if len(value) == 0 || len(value) >= shortValue {
		return bytes.Contains(text, value)
	}
	inWord := func(i int) bool {
		return 0 <= i && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for from := 0; ; from++ {
		found := bytes.Index(text[from:], value)
		if found < 0 {
			return false
		}
		if from += found; !inWord(from-1) && !inWord(from+len(value)) {
			return true
		}
	}
}
