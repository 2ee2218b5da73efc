package suggest_test

import (
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/internal/suggest"
)

func TestHint(t *testing.T) {
	for name, c := range map[string]struct {
		reason, typed string
		names         []string
		want          string
	}{
		"Missing":    {"A letter was left out.", "db-dta", []string{"db-auth", "db-data"}, "db-data"},
		"Extra":      {"A letter was doubled.", "db-datta", []string{"db-data"}, "db-data"},
		"Swapped":    {"A swap is two replacements.", "db-daat", []string{"db-data"}, "db-data"},
		"TooFar":     {"Three edits make another name.", "db-dxyz", []string{"db-data"}, ""},
		"Case":       {"Case is ignored on both sides, and the name keeps its own.", "ADMIN", []string{"Admin"}, "Admin"},
		"Part":       {"People leave out the release's prefix.", "data", []string{"postgres-data-0"}, "postgres-data-0"},
		"Short":      {"Two edits turn any short name into any other.", "ab", []string{"xy", "ax"}, "ax"},
		"OneLetter":  {"One letter allows no edit.", "a", []string{"b"}, ""},
		"Several":    {"At most three, in order, each once.", "data", []string{"data-3", "data-1", "data-0", "data-1", "data-2"}, "data-0 or data-1 or data-2"},
		"NoNames":    {"There is nothing to suggest.", "data", nil, ""},
		"Escapes":    {"Some kinds take any text for a name.", "data", []string{"data\x1b[2J\n"}, "data [2J "},
		"LongTyping": {"A pasted blob is near nothing.", strings.Repeat("x", 10000), []string{"data"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			want, names := "", slices.Clone(c.names)
			if c.want != "" {
				want = "; did you mean " + c.want + "?"
			}
			if got := suggest.Hint(c.typed, names); got != want {
				t.Errorf("%s\nHint() = %q, want %q", c.reason, got, want)
			}
			if !slices.Equal(names, c.names) {
				t.Errorf("Hint() reordered its argument: %q", names)
			}
		})
	}
}
