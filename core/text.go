package core

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// OneLine makes a user's text safe to show: no control characters, and of bounded length.
func OneLine(text string) string {
	const most = 200
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}

// listRefs names a few objects and counts the rest.
func listRefs(refs []Ref) string {
	const most = 3
	var names []string
	for _, ref := range refs[:min(most, len(refs))] {
		names = append(names, ref.String())
	}
	if len(refs) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(refs)-most)
	}
	return strings.Join(names, ", ")
}

// PlainWord matches text that a shell takes as one word, unquoted.
const PlainWord = `^[A-Za-z0-9_./:@-]+$`

var plainWord = regexp.MustCompile(PlainWord)

// Command joins words into a line that can be pasted into a shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
