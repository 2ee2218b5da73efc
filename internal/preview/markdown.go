package preview

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/internal/terminal"
)

// GitHub takes 65,536 characters in a comment. These count bytes, and leave room for a line or two of a workflow's own.
const (
	mostInComment = 62_000
	mostInSection = 5_000
)

// Markdown is the preview as a comment on a pull request: the verdict, what stands out, and the tree folded.
func Markdown(r Preview) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Keeper: %s\n\n%s %s\n", headline(r), inert(r.Target.String()+":"), inert(counts(r.Result)))
	for _, s := range sections(r.Result) {
		fmt.Fprintf(&out, "\n**%s**\n\n", s.heading)
		var items []string
		for _, e := range s.entries {
			item := "- " + inert(strings.Join(e.sentences, " "))
			if e.title != "" {
				item = "- " + code(e.title) + "  \n  " + inert(strings.Join(e.sentences, " "))
			}
			if e.command != "" {
				item += " " + code(e.command)
			}
			items = append(items, item+"\n")
		}
		out.WriteString(fit(items, mostInSection, "- and %d more\n"))
	}
	p := &page{Screen: terminal.Screen{}}
	p.tree(r.Target, "", "", "")
	// No line of the tree can close the fence, as each starts with a fate.
	fmt.Fprintf(&out, "\n<details><summary>What happens to each object</summary>\n\n```text\n%s```\n\n</details>\n",
		fit(slices.Collect(strings.Lines(p.out.String())), mostInComment-out.Len(), "and %d more lines; -o text has them all\n"))
	return out.String()
}

// fit joins as many of the first items as the room takes, and counts the rest.
func fit(items []string, room int, more string) string {
	for i, item := range items {
		if room -= len(item); room < 0 {
			return strings.Join(items[:i], "") + fmt.Sprintf(more, len(items)-i)
		}
	}
	return strings.Join(items, "")
}

// headline gives the gravest thing that the preview has found.
func headline(r Preview) string {
	subject := "this deletion"
	if r.OfChange {
		subject = "this change"
	}
	amount := func(losses []cascade.Loss) string {
		if size := cascade.TotalSize(losses); size != "" {
			return size + " of data"
		}
		return "data"
	}
	trashed, rest := r.Split()
	destroyed := slices.DeleteFunc(slices.Clone(rest), func(l cascade.Loss) bool { return l.Disk != cascade.DiskWiped && l.Disk != cascade.DiskAbandoned })
	switch {
	case len(destroyed) > 0 && !slices.ContainsFunc(destroyed, func(l cascade.Loss) bool { return !l.Race }):
		return subject + " can destroy " + amount(destroyed) + ", in a race"
	case r.Takes() == cascade.RiskLoss:
		return subject + " would destroy " + amount(destroyed)
	case r.MayTake() == cascade.RiskLoss:
		return "cannot tell whether " + subject + " would destroy data"
	case len(rest) > 0:
		return subject + " would delete " + "claims or volumes, but wipe no disk"
	case len(trashed) > 0:
		return subject + " would put " + amount(trashed) + " in the trash"
	case r.MayTake() != cascade.RiskNone:
		return "cannot tell whether " + subject + " would delete a claim"
	case len(r.Unmounted) > 0:
		return subject + " would start an app without its data"
	case len(r.IgnoredMarks) > 0:
		return subject + " would delete what is marked to be kept"
	case len(r.Unkept) > 0:
		return subject + " would take a keep away"
	case r.Summary.Refused+len(r.Failures) > 0:
		return subject + " would be refused or fail"
	case slices.ContainsFunc(r.Unbuilt, func(remark cascade.Remark) bool { return remark.HoldsData }):
		return "cannot tell whether " + subject + " would leave a claim behind"
	}
	return subject + " deletes no data"
}

var (
	// harmless matches the words in which neither GitHub nor GitLab finds markup, a mention or a link.
	harmless = regexp.MustCompile(`^\(?([A-Za-z]+('[a-z]+|s')?|[0-9]{1,6}([KMGTP]i)?)\)?$`)
	// commitLike matches those that they would still link to a commit.
	commitLike = regexp.MustCompile(`(?i)^\(?[0-9a-f]{7,}\)?$`)
	backticks  = regexp.MustCompile("`+")
)

// inert makes a sentence safe that has users' names in it. All but its plain words become code.
func inert(sentence string) string {
	words := strings.Fields(terminal.Disarm(sentence))
	for i, word := range words {
		bare := word
		if strings.ContainsAny(word[len(word)-1:], ".,:;") {
			bare = word[:len(word)-1]
		}
		if bare != "" && (!harmless.MatchString(bare) || commitLike.MatchString(bare)) {
			words[i] = code(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}

// code is a code span that nothing in the text can end.
func code(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	if text = terminal.Disarm(text); len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
