package terminal

import (
	"strings"
	"unicode/utf8"
)

// narrowest is the least room that text gets, however deep its indent.
const narrowest = 30

// Wrap breaks plain text into lines that fit beside an indent of that many
// columns. It never breaks a word, so names can be copied. Without a width it returns one line.
func (s Screen) Wrap(text string, indent int) []string {
	if s.Width == 0 {
		return []string{text}
	}
	room := max(s.Width-indent, narrowest)
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		last := &lines[len(lines)-1]
		switch {
		case *last == "":
			*last = word
		case utf8.RuneCountInString(*last)+1+utf8.RuneCountInString(word) <= room:
			*last += " " + word
		default:
			lines = append(lines, word)
		}
	}
	return lines
}
