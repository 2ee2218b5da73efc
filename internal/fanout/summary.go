package fanout

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/terminal"
)

// Line is one context in the summary.
type Line struct {
	Status
	// Brief is its result in a few words, and Details are sentences.
	Brief   string
	Details []string
}

// Noter is a Result with sentences for the summary.
type Noter interface{ Notes() []string }

// Lines has one for each context.
func (as Answers[T]) Lines() []Line {
	lines := make([]Line, len(as))
	for i, a := range as {
		line := Line{Status: a.Status}
		if a.Why != "" && a.SameAs == "" {
			line.Details = append(line.Details, a.Why)
		}
		switch {
		case a.Error != "":
			line.Brief, line.Details = "NO ANSWER", append(line.Details, sentence(a.Error))
		case a.Absent != "":
			line.Brief = a.Absent
		case a.hasResult:
			line.Brief = a.Result.Brief()
			if noter, ok := any(a.Result).(Noter); ok {
				// A note that says the same at greater length takes the place of the reason.
				if slices.ContainsFunc(noter.Notes(), func(note string) bool { return strings.HasPrefix(note, strings.TrimSuffix(a.Why, ".")) }) {
					line.Details = nil
				}
				line.Details = append(line.Details, noter.Notes()...)
			}
			if unread := a.Result.Incomplete(); unread != nil {
				line.Brief, line.Details = "INCOMPLETE: "+line.Brief, append(line.Details, sentence(unread.Error()))
			}
		}
		if a.SameAs != "" {
			line.Brief = strings.TrimPrefix(line.Brief+"; the same cluster as "+a.SameAs, "; ")
		}
		lines[i] = line
	}
	return lines
}

func sentence(clause string) string {
	return phrase.Capitalized(strings.TrimRight(strings.Join(strings.Fields(clause), " "), ".") + ".")
}

// Total puts a sum such as "3 problems" into a sentence that never lets it pass for more than was read.
// allAsked is false if it concerns a cluster that is not among the answers.
func (as Answers[T]) Total(sum string, allAsked bool) string {
	switch {
	case len(as.WithResults()) == 0:
		return "No cluster has given a result."
	case !allAsked || !as.Tally().Complete:
		return "In what could be read: " + sum + ". There may be more."
	}
	return "In all: " + sum + "."
}

// PrintSummary writes a row for each context, and then the totals.
func (as Answers[T]) PrintSummary(w io.Writer, total string) {
	table := terminal.Table{Header: []string{"CLUSTER", "PROTECTED", "RESULT"}}
	for _, line := range as.Lines() {
		row := terminal.Row{Cells: []string{line.Context, string(line.Protected), line.Brief}, Asides: line.Details}
		if line.Protected != ProtectedYes || line.Error != "" {
			row.Style = terminal.Yellow
		}
		table.Rows = append(table.Rows, row)
	}
	table.Print(w)
	fmt.Fprintf(w, "\n%s\n%s\n", as.Tally(), total)
}
