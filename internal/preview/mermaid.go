package preview

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/terminal"
)

const mermaidStyles = `  classDef deleted fill:#fdd,stroke:#c33,color:#000
  classDef data fill:#c00,stroke:#600,color:#fff
  classDef trash fill:#fc9,stroke:#c60,color:#000
  classDef stays fill:#dfd,stroke:#393,color:#000
  classDef refused fill:#ffd,stroke:#c90,color:#000
  classDef unknown fill:#eee,stroke:#666,color:#000,stroke-dasharray:4
`

// Mermaid is the preview as a flowchart. Causes are on the arrows, and the rest in notes.
func Mermaid(r *cascade.Result) string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	ids := map[object.Ref]int{}
	next := 0
	var draw func(n *cascade.Node) int
	draw = func(n *cascade.Node) int {
		id, class, fate := next, string(n.Fate), string(n.Fate)
		ids[n.Ref], next = id, next+1
		if n.LosesData() {
			class, fate = "data", "DATA LOSS"
		} else if n.Trashed {
			class, fate = "trash", fate+", the disk goes to the trash"
		}
		if n == r.Target {
			fate += ": " + n.Cause
		}
		fmt.Fprintf(&out, "  n%d[\"%s<br>%s\"]:::%s\n", id, escape(label(n, "")), escape(fate), class)
		for _, child := range folded(n.Children) {
			below := draw(child)
			fmt.Fprintf(&out, "  n%d -->|\"%s\"| n%d\n", id, escape(child.Cause), below)
		}
		return id
	}
	draw(r.Target)
	note := func(about object.Ref, words ...string) {
		fmt.Fprintf(&out, "  n%d -.- n%d[\"%s\"]:::unknown\n", ids[about], next, escape(strings.TrimSpace(strings.Join(words, " "))))
		next++
	}
	for _, loss := range r.DataLoss {
		note(loss.Ref, detail(loss), loss.Command)
	}
	for _, s := range r.StorageRemovals {
		note(s.Ref, s.Message, s.Fix, s.Command)
	}
	for _, m := range r.IgnoredMarks {
		note(m.Ref, "Ignored:", m.Mark+".", m.Why, m.Fix, m.Command)
	}
	for _, remark := range slices.Concat(r.Unmounted, r.Unkept, r.Failures, r.Unbuilt, r.Unpredictable, r.Notes) {
		note(remark.Ref, remark.Message, remark.Command)
	}
	for _, sentence := range describeGaps(r.Unread) {
		note(r.Target.Ref, "Not read.", sentence)
	}
	if strings.Contains(out.String(), ":::"+string(cascade.Changed)) {
		out.WriteString("  classDef changed fill:#def,stroke:#369,color:#000\n")
	}
	return out.String() + mermaidStyles
}

// escape writes all that could be Mermaid, Markdown or HTML as entity codes.
func escape(text string) string {
	var out strings.Builder
	for _, r := range terminal.Disarm(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,/-='", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
