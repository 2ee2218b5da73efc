package postrender

import (
	"regexp"
	"strings"
)

// slips are what editors and web pages put in a file, and a parser's error does not name.
var slips = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(?m)(^ *|[:-])\x{a0}`), "replace the no-break spaces by plain ones"},
	{regexp.MustCompile(`\r[^\n]`), "end lines with LF or CRLF, not CR alone"},
}

// slipNear returns a hint to append to an error at a line of text, or nothing. A
// parser often trips only on the line after the slip.
func slipNear(text string, line int) string {
	lines := strings.SplitAfterN(text, "\n", line+1)
	lines = lines[:min(line, len(lines))]
	near := strings.Join(lines[max(0, len(lines)-2):], "")
	for _, slip := range slips {
		if slip.pattern.MatchString(near) {
			return "; " + slip.hint
		}
	}
	return ""
}
