package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Table is rows in columns. Its text may be a user's: none of it reaches the terminal's controls.
type Table struct {
	Header []string
	Rows   []Row
}

// Row is one line of a Table. An empty cell shows as a dash.
type Row struct {
	Cells []string
	Style Style
	// Asides are sentences under the row, and Command follows them.
	Asides  []string
	Command string
}

// Print wraps nothing, so that a command in an aside can be pasted.
func (t Table) Print(w io.Writer) {
	const indent = "    "
	screen, rows := Of(w), append([]Row{{Cells: t.Header}}, t.Rows...)
	widths := make([]int, len(t.Header))
	for _, row := range rows {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row.Cells {
			fmt.Fprintf(&line, "%-*s  ", widths[i], cmp.Or(Disarm(cell), "-"))
		}
		fmt.Fprintln(w, screen.Paint(row.Style, strings.TrimRight(line.String(), " ")))
		for _, aside := range row.Asides {
			fmt.Fprintln(w, indent+Disarm(aside))
		}
		if row.Command != "" {
			fmt.Fprintln(w, indent+"  "+Disarm(row.Command))
		}
	}
}

// Disarm keeps users' text on its line and away from the terminal's controls. Unlike phrase.OneLine, it never shortens a name.
func Disarm(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, text)
}
