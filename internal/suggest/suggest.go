// Package suggest finds what a person may have meant by a name that does not exist.
package suggest

import (
	"slices"
	"strings"

	"keeper.dev/keeper/core"
)

// Hint returns the end of a "does not exist" message: the nearest names, or nothing.
func Hint(typed string, names []string) string {
	const most, farthest = 3, 2
	typed = strings.ToLower(typed)
	var near []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		lower := strings.ToLower(name)
		if len(near) < most && (strings.Contains(lower, typed) || distance(typed, lower) <= min(farthest, len(typed)/2)) {
			near = append(near, core.OneLine(name))
		}
	}
	if len(near) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(near, " or ") + "?"
}

// distance counts the insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal, row[j+1] = row[j+1], min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
