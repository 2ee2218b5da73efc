package preview

import (
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/internal/terminal"
)

// section is a list of what stands out in a preview, in any format.
type section struct {
	heading string
	style   terminal.Style
	entries []entry
}

// entry is about one object, unless it has no title. Its sentences lead up to its command, if it has one.
type entry struct {
	title     string
	style     terminal.Style
	sentences []string
	command   string
}

// sections lists those that have entries, the gravest first.
func sections(r *cascade.Result) []section {
	trashed, lost := r.Split()
	storage := section{heading: "Storage that volumes depend on", style: terminal.Yellow}
	for _, s := range r.StorageRemovals {
		e := entry{title: s.String(), sentences: []string{s.Message, s.Fix}, command: s.Command}
		if s.Effect == cascade.Destroys {
			e.style = terminal.Alarm
		}
		storage.entries = append(storage.entries, e)
	}
	marks := section{heading: "Marks that would be ignored", style: terminal.Yellow}
	for _, m := range r.IgnoredMarks {
		marks.entries = append(marks.entries, entry{title: fmt.Sprintf("%s (%s)", m.Ref, m.Mark), sentences: []string{m.Why, m.Fix}, command: m.Command})
	}
	gaps := section{heading: "Not read, so more may go than is shown", style: terminal.Yellow}
	for _, sentence := range describeGaps(r.Unread) {
		gaps.entries = append(gaps.entries, entry{sentences: []string{sentence}})
	}
	return slices.DeleteFunc([]section{
		ofLosses(terminal.Alarm, "DATA LOSS", lost), ofLosses(terminal.Yellow, "To the trash", trashed), storage,
		ofRemarks(terminal.Yellow, "No longer mounted", r.Unmounted), marks,
		ofRemarks(terminal.Yellow, "Keeps that are taken away", r.Unkept), ofRemarks(terminal.Yellow, "Would fail", r.Failures),
		ofRemarks(terminal.Yellow, "Not built, so more may go than is shown", r.Unbuilt),
		ofRemarks(terminal.Bold, "Cannot be predicted", r.Unpredictable), ofRemarks(terminal.Bold, "Notes", r.Notes), gaps,
	}, func(s section) bool { return len(s.entries) == 0 })
}

func ofLosses(style terminal.Style, heading string, losses []cascade.Loss) section {
	s := section{heading: strings.TrimSuffix(heading+": "+cascade.TotalSize(losses), ": "), style: style}
	for _, loss := range losses {
		s.entries = append(s.entries, entry{title: withSize(loss.String(), loss.Size), style: style, sentences: []string{detail(loss)}, command: loss.Command})
	}
	return s
}

// detail leads up to the loss's command, if it has one.
func detail(loss cascade.Loss) string {
	text := loss.Detail
	if loss.Race {
		text = "It goes if it loses a race. " + text
	}
	if loss.Command != "" {
		text += " To get it back, run:"
	}
	return text
}

func ofRemarks(style terminal.Style, heading string, remarks []cascade.Remark) section {
	s := section{heading: heading, style: style}
	for _, remark := range remarks {
		s.entries = append(s.entries, entry{title: remark.String(), sentences: []string{remark.Message}, command: remark.Command})
	}
	return s
}
