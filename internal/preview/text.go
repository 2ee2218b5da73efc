package preview

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/terminal"
)

// page is text that is being fitted to a screen.
type page struct {
	terminal.Screen
	out strings.Builder
}

// Text is the preview for people: the tree, what stands out in it, and one line that sums it up.
func Text(r *cascade.Result, screen terminal.Screen) string {
	p := &page{Screen: screen}
	p.tree(r.Target, "", "", "")
	for _, s := range sections(r) {
		p.heading(s.style, s.heading)
		for _, e := range s.entries {
			p.entry(e)
		}
	}
	p.heading(terminal.Bold, verdict(r))
	return p.out.String()
}

// tree writes a node after the lead. The stem starts its further lines, and those of its children.
func (p *page) tree(n *cascade.Node, namespace, lead, stem string) {
	children := folded(n.Children)
	word, style := string(n.Fate), map[cascade.Fate]terminal.Style{cascade.Deleted: terminal.Red, cascade.Stays: terminal.Green, cascade.Refused: terminal.Yellow, cascade.Unknown: terminal.Yellow}[n.Fate]
	emphasis := terminal.Plain
	if n.LosesData() {
		word, style, emphasis = strings.ToUpper(word), terminal.Alarm, terminal.Alarm
	}
	const column = len("refused  ")
	hang := "  "
	if len(children) > 0 {
		hang = "│ "
	}
	first := p.Paint(style, word) + strings.Repeat(" ", column-len(word)) + lead
	for _, line := range p.Wrap(terminal.Disarm(label(n, namespace)+": "+n.Cause), column+utf8.RuneCountInString(stem+hang)) {
		fmt.Fprintln(&p.out, first+p.Paint(emphasis, line))
		first = strings.Repeat(" ", column) + stem + hang
	}
	namespace = n.Namespace
	if n.GroupKind() == object.NamespaceKind {
		namespace = n.Name
	}
	for i, child := range children {
		if i < len(children)-1 {
			p.tree(child, namespace, stem+"├─ ", stem+"│  ")
		} else {
			p.tree(child, namespace, stem+"└─ ", stem+"   ")
		}
	}
}

// label leaves out the namespace if that is the one of the node above.
func label(n *cascade.Node, namespace string) string {
	ref := n.Ref
	if ref.Namespace == namespace {
		ref.Namespace = ""
	}
	return withSize(strings.TrimSpace(ref.String()), n.Size)
}

func withSize(name, size string) string { return strings.TrimSuffix(name+", "+size, ", ") }

// folded returns the nodes with one in place of a release's records, which come last.
func folded(nodes []*cascade.Node) []*cascade.Node {
	var shown []*cascade.Node
	records := map[cascade.Fate][]*cascade.Node{}
	for _, n := range nodes {
		if n.Record && len(n.Children) == 0 {
			records[n.Fate] = append(records[n.Fate], n)
		} else {
			shown = append(shown, n)
		}
	}
	for _, fate := range cascade.Gravity {
		if same := records[fate]; len(same) > 0 {
			shown = append(shown, &cascade.Node{Ref: object.Ref{Kind: phrase.Count(len(same), "record")}, Fate: fate, Cause: same[0].Cause})
		}
	}
	return shown
}

func (p *page) heading(style terminal.Style, text string) {
	fmt.Fprintln(&p.out)
	p.paragraph(style, "", "", text)
}

// entry never wraps the command, so that it can be pasted.
func (p *page) entry(e entry) {
	indent := "  "
	if e.title != "" {
		p.paragraph(e.style, indent, "    ", e.title)
		indent = "    "
	}
	for _, sentence := range e.sentences {
		p.paragraph(terminal.Plain, indent, "    ", sentence)
	}
	if e.command != "" {
		fmt.Fprintln(&p.out, "      "+p.Paint(terminal.Bold, terminal.Disarm(e.command)))
	}
}

func (p *page) paragraph(style terminal.Style, indent, hang, text string) {
	for _, line := range p.Wrap(terminal.Disarm(text), len(hang)) {
		fmt.Fprintln(&p.out, indent+p.Paint(style, line))
		indent = hang
	}
}
