package discard

import (
	"cmp"
	"slices"
	"strings"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
)

// Text is the previews for people, without the line that sums each up. Those of one line come first, as a list.
func (p *Plan) Text(screen terminal.Screen) string {
	var short string
	var long []string
	for i, result := range p.Previews {
		shown := *result
		if shown.Unread = nil; i == len(p.Previews)-1 {
			shown.Unread = p.unread()
		}
		text := preview.Text(&shown, screen)
		if text = text[:strings.LastIndex(text, "\n\n")+1]; strings.Contains(text, "\n\n") {
			long = append(long, text)
		} else {
			short += text
		}
	}
	return strings.TrimPrefix(strings.Join(append([]string{short}, long...), "\n"), "\n")
}

// unread lists the gaps of all the previews, each once, in the order that one preview has them in.
func (p *Plan) unread() (gaps []cascade.Gap) {
	for _, result := range p.Previews {
		gaps = append(gaps, result.Unread...)
	}
	compare := func(a, b cascade.Gap) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Why, b.Why), cmp.Compare(a.Kind, b.Kind))
	}
	slices.SortFunc(gaps, compare)
	return slices.CompactFunc(gaps, func(a, b cascade.Gap) bool { return compare(a, b) == 0 })
}
