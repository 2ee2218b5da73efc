package terminal

import (
	"strings"

	"github.com/mitchellh/go-wordwrap"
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
	words := strings.Join(strings.Fields(text), " ")
	return strings.Split(wordwrap.WrapString(words, uint(room)), "\n")
}
