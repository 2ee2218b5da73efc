package postrender_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/internal/postrender"
)

// password is short because the parser cuts longer values before it quotes them.
const password = "hunter2"

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
		t.Errorf("want an error with %q and no password, got %v", want, err)
	}
}

func TestMalformedInput(t *testing.T) {
	// The faulty text starts on line 12, in the second document.
	const before = "# chart\n---\n" + secret + "metadata: {name: a}\n---\n# Source: b.yaml\n" + secret + "metadata: {name: b}\nstringData:\n"
	for name, c := range map[string]struct{ text, want string }{
		"Indentation":  {"  a: b\n c: " + password, "line 13: malformed YAML: did not find expected key"},
		"Tab":          {"\ta: " + password, "line 12: malformed YAML: found character that cannot start any token; indent with spaces"},
		"Fence":        {"```", "line 12: malformed YAML: found character that cannot start any token; remove the Markdown fence"},
		"NoBreakSpace": {"  a:\u00a0" + password + "\n  b: c", "line 13: malformed YAML: mapping values are not allowed in this context; replace the no-break"},
		"Colon":        {"  a: b\n  c: " + password + ": d", "line 13: malformed YAML: mapping values are not allowed"},
		"OpenQuote":    {"  a: \"" + password + "\n  b: c\n  d: e", "line 12: malformed YAML: found unexpected end of stream"},
		"Star":         {"  a: b\n  c: *" + password, "line 13: malformed YAML: an alias has no anchor"},
		"Template":     {"  a: {{ " + password + " }}", "line 12: malformed YAML: a key is a mapping"},
		"Tag":          {"  a: !!int " + password, "line 12: malformed YAML: a key or a value has no form in JSON"},
		"NullKey":      {"  ~: " + password, "line 12: malformed YAML: a key or a value has no form in JSON"},
		"Control":      {"  a: b\n  c: \x01" + password, "line 13: malformed YAML: control characters"},
		"Latin1":       {"  a: b\n  c: \xe9" + password, "line 13: the text is not UTF-8"},
		"AfterTheEnd":  {"  a: b\n...\nkind: " + password, "line 14: more follows the end of the document"},
	} {
		t.Run(name, func(t *testing.T) {
			input := before + c.text + "\n" + claim
			for _, input := range []string{input, strings.ReplaceAll(input, "\n", "\r\n")} {
				_, err := postrender.Filter(adapters.All().Vocabulary, strings.NewReader(input), postrender.Options{})
				wantError(t, err, "document 2, "+c.want)
			}
		})
	}
}

func TestInputThatIsNoManifest(t *testing.T) {
	for name, c := range map[string]struct{ input, want string }{
		"Text":            {password + "\n", "document 1, line 1: this is neither a Kubernetes object"},
		"Sequence":        {claim + "---\n- " + password + "\n", "document 2, line 7: this is neither a Kubernetes object"},
		"NoKind":          {"apiVersion: v1\nKind: Secret\n", `document 1, line 1: the object has no "kind"`},
		"ItemWithoutKind": {"apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret}, {apiVersion: v1}]\n", `item 2 of the List has no "kind"`},
		"NestedList":      {"kind: List\nitems: [{kind: SecretList, items: [{}]}]\n", "item 1 of the List is a List"},
		"Annotations":     {secret + "metadata:\n  annotations: " + password + "\n", `document 1, line 1: "annotations" is not a mapping`},
		"JSONStream":      {`{"kind": "Secret"}` + "\n" + `{"kind": "Secret"}`, "document 1, line 2: more follows"},
		"LoneCR":          {"kind: Secret\r---\rkind: Secret\r", "end lines with LF or CRLF"},
		"UTF16":           {"\xff\xfea\x00:\x00", "document 1, line 1: the text is not UTF-8"},
		"ForeignAnchor":   {secret + "metadata: &m {name: a}\n---\n" + secret + "metadata: *m\n", "document 2, line 7: malformed YAML: an alias has no anchor"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := postrender.Filter(adapters.All().Vocabulary, strings.NewReader(c.input), postrender.Options{All: true})
			wantError(t, err, c.want)
		})
	}
}

// endless is input that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLimits(t *testing.T) {
	_, err := postrender.Filter(adapters.All().Vocabulary, endless{}, postrender.Options{})
	wantError(t, err, "larger than 32 MiB")

	bomb := secret + "a0: &a0 [x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n", i+1, i)
	}
	deep := strings.Repeat("{a: ", 9000) + strings.Repeat("}", 9000)
	for want, input := range map[string]string{
		"aliases that expand too far": bomb,
		"documents":                   strings.Repeat("---\n", manifest.MaxDocuments+1),
		"objects":                     "kind: SecretList\nitems: [" + strings.Repeat("{},", manifest.MaxObjects+1) + "]",
		"tokens":                      secret + "a: [" + strings.Repeat("a,", manifest.MaxTokens) + "]",
		"levels deep":                 secret + "a: " + strings.Repeat("[", manifest.MaxDepth+1),
		"output would be larger":      "{kind: SecretList, items: [{a: " + deep + ", b: " + deep + "}]}",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := postrender.Filter(adapters.All().Vocabulary, strings.NewReader(input), postrender.Options{All: true})
			wantError(t, err, want)
		})
	}
}
