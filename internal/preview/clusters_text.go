package preview

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/terminal"
)

const unseenHeading = "Not seen, so more may go than is shown"

// Print writes each cluster's previews, and then one table of the claims that go, the clusters that were not seen, and the summary.
func (a *Across) Print(w io.Writer) {
	screen := terminal.Of(w)
	for _, answer := range a.Clusters.WithResults() {
		for _, p := range answer.Result.Previews {
			fmt.Fprintf(w, "%s\n%s\n", screen.Paint(terminal.Bold, "In "+terminal.Disarm(answer.Context)+":"), Text(p.Result, screen))
		}
	}
	if losses := a.lossTable(); len(losses.Rows) > 0 {
		losses.Print(w)
		fmt.Fprintln(w)
	}
	if len(a.Unseen) > 0 {
		p := &page{Screen: screen}
		p.paragraph(terminal.Yellow, "", "", unseenHeading)
		for _, e := range a.unseenEntries() {
			p.entry(e)
		}
		fmt.Fprintln(w, p.out.String())
	}
	a.Clusters.PrintSummary(w, a.total()+"\n"+phrase.Capitalized(headline(a.whole))+". Nothing was changed.")
}

func (a *Across) total() string {
	return a.Clusters.Total(describeSummary(a.Summary.Summary, a.whole.DataLoss), len(a.Unseen) == 0)
}

func (a *Across) lossTable() terminal.Table {
	table := terminal.Table{Header: []string{"CLUSTER", "DELETED", "SIZE", "DISK"}}
	for _, answer := range a.Clusters.WithResults() {
		for _, loss := range answer.Result.losses {
			row := terminal.Row{Cells: []string{answer.Context, loss.String(), loss.Size, string(loss.Disk)}}
			if loss.Disk == cascade.DiskWiped || loss.Disk == cascade.DiskAbandoned {
				row.Style = terminal.Alarm
			}
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

// unseenEntries has one for the parents that share a cluster and a cause, as the bundles of a GitRepo do.
func (a *Across) unseenEntries() (entries []entry) {
	var groups []Unseen
	parents := map[Unseen][]string{}
	for _, u := range a.Unseen {
		group := Unseen{Cluster: u.Cluster, Context: u.Context, Why: u.Why}
		if parents[group] == nil {
			groups = append(groups, group)
		}
		parents[group] = append(parents[group], u.Parent.String())
	}
	for _, group := range groups {
		entries = append(entries, entry{title: group.Cluster, sentences: []string{
			fmt.Sprintf("Reached by %s, in %s. %s", phrase.Some(parents[group], 3), group.Context, group.Why),
		}})
	}
	return entries
}

// Markdown is the preview as a comment on a pull request: the verdict, the tables, and each cluster's previews folded.
func (a *Across) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Keeper: %s\n\n%s %s\n", headline(a.whole), inert(a.Summary.String()), inert(a.total()))
	var unseen, clusters, losses []string
	for _, e := range a.unseenEntries() {
		unseen = append(unseen, "- "+code(e.title)+"  \n  "+inert(strings.Join(e.sentences, " "))+"\n")
	}
	if len(unseen) > 0 {
		fmt.Fprintf(&out, "\n**%s**\n\n%s", unseenHeading, fit(unseen, mostInSection, "- and %d more\n"))
	}
	// A long table is cut short, and that must not hide a cluster that gave no answer.
	lines := a.Clusters.Lines()
	for _, failed := range []bool{true, false} {
		for _, line := range lines {
			if line.Error != "" == failed {
				clusters = append(clusters, tableRow(code(line.Context), string(line.Protected), inert(strings.Join(append([]string{line.Brief + "."}, line.Details...), " "))))
			}
		}
	}
	fmt.Fprintf(&out, "\n| Cluster | Protected | Result |\n|---|---|---|\n%s", fit(clusters, 4*mostInSection, "\nand %d more\n"))
	for _, row := range a.lossTable().Rows {
		losses = append(losses, tableRow(code(row.Cells[0]), code(row.Cells[1]), inert(row.Cells[2]), row.Cells[3]))
	}
	if len(losses) > 0 {
		fmt.Fprintf(&out, "\n| Cluster | Deleted | Size | Disk |\n|---|---|---|---|\n%s", fit(losses, 2*mostInSection, "\nand %d more\n"))
	}
	var text []string
	for _, answer := range a.Clusters.WithResults() {
		for _, p := range answer.Result.Previews {
			text = slices.AppendSeq(text, strings.Lines("In "+terminal.Disarm(answer.Context)+":\n"+Text(p.Result, terminal.Screen{})+"\n"))
		}
	}
	if len(text) > 0 {
		// No line can close the fence, as each has words of Keeper's own.
		fmt.Fprintf(&out, "\n<details><summary>What happens in each cluster</summary>\n\n```text\n%s```\n\n</details>\n",
			fit(text, mostInComment-out.Len(), "and %d more lines; -o text has them all\n"))
	}
	return out.String()
}

// tableRow escapes the bar, which ends a cell even inside a code span.
func tableRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.ReplaceAll(cell, `\`, `\\`), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
