package object

import (
	"slices"
	"strings"
)

// A mark from kubectl apply --server-side has no second owner until a tool threatens it: see SharePatch.
// But the apply that brings the threat also removes the mark. So the tag holds a copy until then.

// undoers lists the tools that have applied the object, and that remove what only kubectl owns.
func (o *Object) undoers() []Pruning {
	return slices.DeleteFunc(o.Pruners(), func(p Pruning) bool { return !p.UndoesKubectl })
}

// WantMarkCopy makes the tag of an object with these marks have the copy that it needs, or none.
func (p *Patch) WantMarkCopy(marks []Mark) {
	o, best := p.Object, ""
	for _, mark := range marks {
		f := FieldOf(mark)
		// The tool first takes over kubectl's fields, and applies in a second write. The copy has to outlast the first.
		exposed := mark.String() == o.markCopy() || o.writtenBy(f, func(w writer) bool { return w.name == serverSideKubectl })
		if lasting := parsePin(mark.Value).IsZero(); exposed && !o.sharedByKeeper(f) && len(o.undoers()) == 0 && (best == "" || lasting) {
			best = mark.String()
		}
	}
	if !o.Has(MarkCopyField) || o.markCopy() != "" {
		p.Want(MarkCopyField, best)
	}
}

// markCopy is empty for a copy that a program applies, as when the object was exported into Git.
func (o *Object) markCopy() string {
	if o.OnlyBySource(MarkCopyField) {
		return ""
	}
	return o.Get(MarkCopyField)
}

// UndoneMarks gives back the mark in the tag's copy, if a tool's first apply has removed it, overwritten it, or made it a chart's keep.
func (s Settings) UndoneMarks(o *Object) []Mark {
	if !o.Tagged() || o.markCopy() == "" || o.UnkeepPending() || len(o.undoers()) == 0 {
		return nil
	}
	if slices.ContainsFunc(s.MarksInApp(o, true), func(m Mark) bool { return o.ByHand(FieldOf(m)) && parsePin(m.Value).IsZero() }) {
		return nil // it is back, perhaps under another key
	}
	key, value, _ := strings.Cut(o.markCopy(), "=")
	markers := slices.DeleteFunc(s.honoured(o), func(m Marker) bool { return m.Key != key || m.match(value) == "" })
	if len(markers) == 0 || slices.ContainsFunc(markers, func(m Marker) bool { return m.on(o) != "" && counts(m, o, true) }) {
		return nil
	}
	// Only a value of the marker's own is ever written, whatever the tag says.
	return []Mark{{Key: key, Value: markers[0].match(value), Label: markers[0].Label}}
}
