// Package suggest finds what a person may have meant by a name that does not exist.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"keeper.dev/keeper/core/phrase"
)

// Hint returns the end of a "does not exist" message: the nearest names, or nothing.
func Hint(typed string, names []string) string {
	const most, farthest = 3, 2
	typed = strings.ToLower(typed)
	var near []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		lower := strings.ToLower(name)
		if len(near) < most && (strings.Contains(lower, typed) || levenshtein.ComputeDistance(typed, lower) <= min(farthest, len(typed)/2)) {
			near = append(near, phrase.OneLine(name))
		}
	}
	if len(near) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(near, " or ") + "?"
}
