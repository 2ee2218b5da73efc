package preview

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// withLosses is a preview that loses claims of these names, and has a remark on each.
func withLosses(names ...string) Preview {
	r := &cascade.Result{Target: &cascade.Node{Ref: object.Ref{Kind: "release", Namespace: "shop", Name: names[0]}, Fate: cascade.Changed}}
	for _, name := range names {
		ref := object.NewRef(object.ClaimKind, "shop", name)
		r.Target.Children = append(r.Target.Children, &cascade.Node{Ref: ref, Fate: cascade.Deleted, Cause: name})
		r.DataLoss = append(r.DataLoss, cascade.Loss{Ref: ref, Size: "1Gi", Disk: cascade.DiskWiped, Detail: "Volume " + name + " goes.", Command: "run " + name})
		r.Notes = append(r.Notes, cascade.Remark{Ref: ref, Message: name})
		r.Unread = append(r.Unread, cascade.Gap{Kind: name, Name: name, Why: name})
	}
	r.Unmounted, r.Unkept, r.Failures, r.Unbuilt, r.Unpredictable = r.Notes, r.Notes, r.Notes, r.Notes, r.Notes
	return Preview{Result: r, OfChange: true}
}

// outsideCode is what a renderer would read as Markdown: all but the code spans and the fenced block.
func outsideCode(t *testing.T, comment string) string {
	t.Helper()
	before, rest, _ := strings.Cut(comment, "<details><summary>What happens to each object</summary>\n\n```text\n")
	if fence := regexp.MustCompile("(?m)^ *```").FindStringIndex(rest); fence == nil || rest[fence[0]:] != "```\n\n</details>\n" {
		t.Fatalf("the fence ends too soon, or never:\n%s", comment)
	}
	var out strings.Builder
	for line := range strings.Lines(before) {
		open, from := "", 0
		for _, run := range backticks.FindAllStringIndex(line, -1) {
			if fence := line[run[0]:run[1]]; open == "" {
				out.WriteString(line[from:run[0]])
				open = fence
			} else if fence == open {
				open, from = "", run[1]
			}
		}
		if out.WriteString(line[from:]); open != "" {
			t.Fatalf("a code span does not end: %s", line)
		}
	}
	return out.String()
}

func TestUsersNamesAreInertInAComment(t *testing.T) {
	for _, name := range []string{
		"@everyone", "org/repo#1", "!1", "GH-1", "deadbeef", "https://example.com", "www.example.com", "a@example.com", "[a](b)", "![a](b)", "<img src=x>", "</details>", "&lt;",
		"`", "a`` `b", "\n```\n# title", "\r/merge", "**a**", "_a_", "~a~", "$a$", ":smile:", "a|b", "\\", "a\u202eb", "\x1b[31m",
	} {
		comment := Markdown(withLosses(name))
		prose := regexp.MustCompile(`(?m)^(### |- )|^\*\*(.*)\*\*$`).ReplaceAllString(outsideCode(t, comment), "$2")
		if odd := regexp.MustCompile(`[^A-Za-z0-9 \n.,:;]|[.:][A-Za-z]|deadbeef`).FindString(prose); odd != "" || strings.ContainsAny(comment, "\r\x1b\u202e") {
			t.Errorf("%q gets out as %q:\n%s", name, odd, comment)
		}
	}
}

func TestACommentFitsAndKeepsItsVerdict(t *testing.T) {
	var many []string
	for i := range 3000 {
		many = append(many, fmt.Sprint("données-", i))
	}
	for _, names := range [][]string{many, {"db", strings.Repeat("long", 50_000)}} {
		comment := Markdown(withLosses(names...))
		outsideCode(t, comment)
		if len(comment) > 65_536 || !strings.HasPrefix(comment, fmt.Sprintf("### Keeper: this change would destroy %dGi of data\n", len(names))) || !strings.Contains(comment, " more lines") {
			t.Errorf("the comment has %d bytes, and begins:\n%.300s", len(comment), comment)
		}
	}
}

func TestTheHeadlineGivesTheGravestFinding(t *testing.T) {
	loss := func(disk cascade.Disk) []cascade.Loss { return []cascade.Loss{{Size: "2Gi", Disk: disk}} }
	some := []cascade.Remark{{}}
	for want, r := range map[string]cascade.Result{
		"this change deletes no data":                                  {Unbuilt: some},
		"this change would destroy 2Gi of data":                        {DataLoss: loss(cascade.DiskWiped), Unmounted: some},
		"this change can destroy 2Gi of data, in a race":               {DataLoss: []cascade.Loss{{Size: "2Gi", Disk: cascade.DiskWiped, Race: true}}},
		"this change would put 2Gi of data in the trash":               {DataLoss: loss(cascade.DiskTrashed)},
		"this change would delete claims or volumes, but wipe no disk": {DataLoss: loss(cascade.DiskStays)},
		"cannot tell whether this change would destroy data":           {DataLoss: loss(cascade.DiskTrashed), Unread: []cascade.Gap{{MayHideData: true}}},
		"cannot tell whether this change would delete a claim":         {Unbuilt: []cascade.Remark{{Risk: cascade.RiskData}}},
		"cannot tell whether this change would leave a claim behind":   {Unbuilt: []cascade.Remark{{HoldsData: true}}},
		"this change would start an app without its data":              {Unmounted: some, Unkept: some},
		"this change would take a keep away":                           {Unkept: some},
		"this change would be refused or fail":                         {Failures: some},
	} {
		if got := headline(Preview{Result: &r, OfChange: true}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
