package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/duration"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

// keptTable prints kept objects under a line for each release, which leaves the rows short enough for 80 columns.
type keptTable struct {
	screen terminal.Screen
	now    time.Time
	// namespace is empty with -A.
	namespace string
	arg       func(object.Ref) string
}

func newKeptTable(inv *inventory.Inventory, screen terminal.Screen) keptTable {
	return keptTable{screen: screen, now: time.Now(), namespace: inv.Namespace,
		arg: func(ref object.Ref) string { return inv.View.Kinds().Arg(ref.GroupKind()) + "/" + ref.Name }}
}

const stateColumn = 1

func (t keptTable) print(w io.Writer, kept []inventory.Kept) {
	rows := [][]string{{"OBJECT", "STATE", "AGE", "SIZE", "REASON", "ASKED BY"}}
	for _, k := range kept {
		rows = append(rows, t.row(k))
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	t.printRow(w, rows[0], widths, terminal.Plain)
	for i, k := range kept {
		if i == 0 || heading(k) != heading(kept[i-1]) {
			fmt.Fprintln(w, t.screen.Paint(terminal.Bold, heading(k)))
		}
		style := terminal.Plain
		if k.State == inventory.StateUnprotected {
			style = terminal.Alarm
		}
		t.printRow(w, rows[i+1], widths, style)
		for _, aside := range t.asides(k) {
			t.printAside(w, aside)
		}
	}
}

// asides are the sentences under an object's row.
func (t keptTable) asides(k inventory.Kept) (asides []string) {
	if k.Note != "" {
		asides = append(asides, "Note: "+phrase.OneLine(k.Note))
	}
	if k.Saved != nil {
		asides = append(asides, t.saved(*k.Saved))
	}
	if k.InUse != "" {
		asides = append(asides, "Not orphaned, because "+k.InUse+".")
	}
	if k.Until != nil && k.Until.Time.Before(t.now) {
		asides = append(asides, "The keep's time is up, and Keeper's controller has yet to end it.")
	} else if k.Until != nil {
		asides = append(asides, "The keep ends in "+duration.HumanDuration(k.Until.Sub(t.now))+".")
	}
	return asides
}

var savedFrom = map[v1alpha1.SavedFrom]string{
	v1alpha1.SavedFromRemoval: " from the removal of its app",
	v1alpha1.SavedFromPrune:   " from a prune",
	v1alpha1.SavedFromOwner:   " from the deletion of its owner",
}

func (t keptTable) saved(s v1alpha1.Saved) string {
	ago := duration.HumanDuration(max(0, t.now.Sub(s.At.Time))) // the cluster's clock may be ahead
	return fmt.Sprintf("Saved%s %s ago, at %s.", savedFrom[s.From], ago, s.At.UTC().Format(time.RFC3339))
}

func heading(k inventory.Kept) string {
	if k.Of == nil && k.Parent != "" {
		return "Applied by " + k.Parent + ", but not found among that app's objects"
	} else if k.Of == nil {
		return "No app"
	}
	text := phrase.Capitalized(k.Of.Key.Title())
	if k.ReleaseGone {
		text += " (gone)"
	}
	if k.Parent != "" && !k.Of.NamesOnly() {
		text += ", of " + k.Parent
	}
	return phrase.OneLine(text)
}

func (t keptTable) row(k inventory.Kept) []string {
	name := t.arg(k.ObjectReference)
	if home, _, _ := strings.Cut(k.Release, "/"); k.Namespace != "" && k.Namespace != cmp.Or(t.namespace, home) {
		name += " -n " + k.Namespace
	}
	return []string{phrase.OneLine(name), string(k.State), duration.HumanDuration(t.now.Sub(k.Created.Time)), cmp.Or(k.Size, "-"), k.Reason, asker(k)}
}

func asker(k inventory.Kept) string {
	return phrase.OneLine(strings.Replace(k.AskedBy, object.ClaimKind.Kind+" "+cmp.Or(k.Namespace, k.Name)+"/", "pvc/", 1))
}

// printRow puts a last cell that does not fit on a line of its own.
func (t keptTable) printRow(w io.Writer, row []string, widths []int, state terminal.Style) {
	var line strings.Builder
	used, last := 0, row[len(row)-1]
	for i, cell := range row[:len(row)-1] {
		padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
		if i == stateColumn {
			cell = t.screen.Paint(state, cell)
		}
		line.WriteString("  " + cell + padding)
		used += 2 + widths[i]
	}
	if t.screen.Width == 0 || used+2+utf8.RuneCountInString(last) <= t.screen.Width {
		fmt.Fprintln(w, line.String()+"  "+last)
		return
	}
	fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	if last != "ASKED BY" {
		t.printAside(w, "Asked by "+last)
	}
}

func (t keptTable) printAside(w io.Writer, text string) {
	const indent = "    "
	for _, line := range t.screen.Wrap(phrase.OneLine(text), len(indent)) {
		fmt.Fprintln(w, indent+t.screen.Paint(terminal.Faint, line))
	}
}
