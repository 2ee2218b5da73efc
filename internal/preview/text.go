package preview

import (
	"fmt"
	"strings"
	"unicode"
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
	trashed, lost := r.Split()
	p.losses(terminal.Alarm, "DATA LOSS", lost)
	p.losses(terminal.Yellow, "To the trash", trashed)
	if len(r.StorageRemovals) > 0 {
		p.heading(terminal.Yellow, "Storage that volumes rest on")
	}
	for _, s := range r.StorageRemovals {
		style := terminal.Plain
		if s.Effect == cascade.Destroys {
			style = terminal.Alarm
		}
		p.entry(style, s.String(), s.Command, s.Message, s.Fix)
	}
	if len(r.IgnoredMarks) > 0 {
		p.heading(terminal.Yellow, "Marks that would be ignored")
	}
	for _, m := range r.IgnoredMarks {
		p.entry(terminal.Plain, fmt.Sprintf("%s (%s)", m.Ref, m.Mark), m.Command, m.Why, m.Fix)
	}
	p.remarks("Cannot be predicted", r.Unpredictable)
	p.remarks("Notes", r.Notes)
	if len(r.Unread) > 0 {
		p.heading(terminal.Yellow, "Not read, so more may go than is shown")
	}
	for _, line := range describeGaps(r.Unread) {
		p.paragraph(terminal.Plain, "  ", "    ", line)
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
	for _, line := range p.Wrap(disarm(label(n, namespace)+": "+n.Cause), column+utf8.RuneCountInString(stem+hang)) {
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

func (p *page) losses(style terminal.Style, heading string, losses []cascade.Loss) {
	if len(losses) > 0 {
		p.heading(style, strings.TrimSuffix(heading+": "+cascade.TotalSize(losses), ": "))
	}
	for _, loss := range losses {
		p.entry(style, withSize(loss.String(), loss.Size), loss.Command, detail(loss))
	}
}

// detail leads up to the loss's command, if it has one.
func detail(loss cascade.Loss) string {
	if loss.Command == "" {
		return loss.Detail
	}
	return loss.Detail + " To get it back, run:"
}

func (p *page) remarks(heading string, remarks []cascade.Remark) {
	if len(remarks) > 0 {
		p.heading(terminal.Bold, heading)
	}
	for _, remark := range remarks {
		p.entry(terminal.Plain, remark.String(), remark.Command, remark.Message)
	}
}

// entry never wraps the command, so that it can be pasted.
func (p *page) entry(style terminal.Style, title, command string, sentences ...string) {
	p.paragraph(style, "  ", "    ", title)
	for _, sentence := range sentences {
		p.paragraph(terminal.Plain, "    ", "    ", sentence)
	}
	if command != "" {
		fmt.Fprintln(&p.out, "      "+p.Paint(terminal.Bold, disarm(command)))
	}
}

func (p *page) paragraph(style terminal.Style, indent, hang, text string) {
	for _, line := range p.Wrap(disarm(text), len(hang)) {
		fmt.Fprintln(&p.out, indent+p.Paint(style, line))
		indent = hang
	}
}

// disarm keeps users' text on its line and away from the terminal's controls. Unlike phrase.OneLine, it never shortens a name.
func disarm(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, text)
}
