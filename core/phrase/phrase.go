// Package phrase spells the parts of messages: counts, lists, commands, causes and users' text.
package phrase

import (
	"fmt"
	"strings"
)

// Count gives "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Capitalized makes one of Keeper's own phrases the start of a sentence.
func Capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// Some names the first few items and counts the rest, as in "a, b and 2 more".
func Some[T any](items []T, most int) string {
	named := strings.Join(Names(items[:min(most, len(items))]), ", ")
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", named, len(items)-most)
	}
	return named
}

// Names spells each item as fmt does.
func Names[T any](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = fmt.Sprint(item)
	}
	return names
}
