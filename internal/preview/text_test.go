package preview

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/terminal"
)

// deep is a chain of nodes that ends in a claim.
func deep(name string) *cascade.Result {
	claim := object.NewRef(object.ClaimKind, "shop", name)
	n := &cascade.Node{Ref: claim, Fate: cascade.Deleted, Cause: "its retention policy is Delete", Size: "8Gi"}
	for _, kind := range []string{"StatefulSet", object.ReleaseKind, "BundleDeployment", "Bundle", "GitRepo"} {
		n = &cascade.Node{Ref: object.Ref{Kind: kind, Namespace: "shop", Name: name}, Fate: cascade.Deleted, Cause: strings.Repeat("a long cause ", 6), Children: []*cascade.Node{n}}
	}
	return &cascade.Result{Target: n, DataLoss: []cascade.Loss{{Ref: claim, Size: "8Gi", Detail: strings.Repeat("a long detail ", 12)}}}
}

func TestColourAndWidthChangeNoWord(t *testing.T) {
	r := deep("data-postgres-primary-0")
	narrow, coloured := Text(r, terminal.Screen{Width: 80}), Text(r, terminal.Screen{Width: 80, Colour: true})
	for line := range strings.Lines(narrow) {
		if utf8.RuneCountInString(line) > 81 {
			t.Errorf("this line is too long: %s", line)
		}
	}
	if stripped := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, ""); stripped != narrow || stripped == coloured {
		t.Errorf("with colour it is\n%s\nand without\n%s", coloured, narrow)
	}
	words := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, "│", "")), " ")
	}
	if wide := Text(r, terminal.Screen{}); words(wide) != words(narrow) {
		t.Errorf("unwrapped it is\n%s\nand wrapped\n%s", wide, narrow)
	}
}

func TestNamesStayText(t *testing.T) {
	const hostile = "x\x1b[2J\r\nclick n0 \"]-->`<b>"
	plain, odd := deep("x"), deep(hostile)
	for format, texts := range map[string][2]string{
		"text":    {Text(plain, terminal.Screen{}), Text(odd, terminal.Screen{})},
		"mermaid": {Mermaid(plain), Mermaid(odd)},
	} {
		special := []string{"\x1b", "\r", "\n"}
		if format == "mermaid" {
			special = append(special, `"`, "]", "`", "<", ">")
		}
		for _, s := range special {
			if strings.Count(texts[0], s) != strings.Count(texts[1], s) {
				t.Errorf("a name adds %q to %s:\n%s", s, format, texts[1])
			}
		}
	}
}

func TestACheckNeverPassesOnWhatWasNotRead(t *testing.T) {
	for name, c := range map[string]struct {
		result cascade.Result
		check  Check
		found  bool
		err    error
	}{
		"NoCheck":        {result: cascade.Result{Unread: []cascade.Gap{{MayHideData: true}}}},
		"HarmlessGap":    {result: cascade.Result{Unread: []cascade.Gap{{}}}, check: CheckData},
		"GapOverData":    {result: cascade.Result{Unread: []cascade.Gap{{MayHideData: true}}}, check: CheckData, err: errUndecided},
		"GapOverMarks":   {result: cascade.Result{Unread: []cascade.Gap{{}}}, check: CheckMarked, err: errUndecided},
		"FindingAndAGap": {result: cascade.Result{Unread: []cascade.Gap{{MayHideData: true}}, DataLoss: []cascade.Loss{{}}}, check: CheckData, found: true},
	} {
		if found, err := (Preview{Result: &c.result}).Finds(c.check); found != c.found || !errors.Is(err, c.err) {
			t.Errorf("%s: got %t, %v; want %t, %v", name, found, err, c.found, c.err)
		}
	}
}
