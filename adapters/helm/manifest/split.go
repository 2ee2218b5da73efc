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

func join(chunks []chunk) string {
	var out strings.Builder
	for _, c := range chunks {
		out.WriteString(c.lead)
		out.WriteString(c.text)
	}
	return out.String()
}

// fits reports whether the chunk stays one chunk when it is put into a manifest.
func (c chunk) fits(last bool) bool {
	text := c.lead + c.text
	return !strings.Contains(text, "\n"+separator) && leadLength(text) == len(c.lead) &&
		(last || strings.HasSuffix(text, "\n"))
}

// yaml is the text that Helm hands to the YAML parser. Helm reads it line by line
// and ends each with "\n", which shows in a block scalar on the manifest's last line.
func (c chunk) yaml() string {
	lead, separated := strings.CutPrefix(c.lead, separator)
	if separated {
		_, lead, _ = strings.Cut(lead, "\n")
	}
	text := strings.ReplaceAll(lead+c.text, "\r\n", "\n")
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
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
