package manifest

import "strings"

const separator = "---"

// chunk is the text from one separator to the next.
type chunk struct{ lead, text string }

// split cuts a manifest where Helm 3 and 4 do, at every line that starts with
// "---". The chunks add up to the text.
func split(text string) []chunk {
	var chunks []chunk
	for text != "" {
		end := len(text)
		if i := strings.Index(text, "\n"+separator); i >= 0 {
			end = i + 1
		}
		n := leadLength(text[:end])
		chunks = append(chunks, chunk{lead: text[:n], text: text[n:end]})
		text = text[end:]
	}
	return chunks
}

// leadLength measures the separator and the comments and blank lines after it.
// Keeper's own comments belong to the document that follows.
func leadLength(text string) int {
	rest := strings.TrimPrefix(text, separator)
	n := len(text) - len(rest)
	for line := range strings.Lines(rest) {
		trimmed := strings.Trim(line, " \t\r\n")
		skippable := trimmed == "" || trimmed[0] == '#' && !strings.ContainsAny(trimmed, otherLineBreaks)
		if !skippable || strings.HasPrefix(line, ownComment) {
			break
		}
		n += len(line)
	}
	return n
}

// otherLineBreaks end a line, and so a comment, in the YAML 1.1 that Helm reads.
const otherLineBreaks = "\r\u0085\u2028\u2029"
