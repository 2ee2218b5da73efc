package record_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
)

func TestDrawn(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for name, c := range map[string]struct {
		reason, value, values, defaults, template, file string
		unsealed, want                                  bool
	}{
		"Random":       {reason: "Nothing that the chart was given has the value.", value: "u8Hq2LmZ0xTb", template: "{{ randAlphaNum 12 }}", want: true},
		"InValues":     {reason: "The next install can be given the same values.", value: "hunter2<&>\"", values: "hunter2<&>\""},
		"InDefaults":   {reason: "The chart's own values are the same next time.", value: "changeme", defaults: "changeme"},
		"InTemplate":   {reason: "So is its text.", value: "correct-horse", template: "password: correct-horse\n"},
		"InFile":       {reason: "So are its files.", value: "line one\nline two\n", file: "line one\nline two\n"},
		"InBase64":     {reason: "A chart may take the value encoded.", value: "correct-horse", values: encode("correct-horse")},
		"ReleaseName":  {reason: "The name is what makes it a reinstall.", value: "db"},
		"Empty":        {reason: "There is nothing to lose.", value: ""},
		"ShortWord":    {reason: "A port or a user's name is short and fixed.", value: "5432", template: "x15432 port: 5432"},
		"ShortByLuck":  {reason: "A random PIN may be part of any long number.", value: "5432", template: "sha: 98765432", want: true},
		"Derived":      {reason: "What is made from a value may have a random part too.", value: "admin:$2a$10$N9qo8uLO", values: "admin", want: true},
		"GoesWithHelm": {reason: "A Secret that an uninstall deletes is not worth the search.", value: "u8Hq2LmZ0xTb", unsealed: true},
	} {
		t.Run(name, func(t *testing.T) {
			secret := fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: auth}\ndata: {password: %q}\n", encode(c.value))
			release := must(record.Decode(pack(opening + fmt.Sprintf(
				`,"config":{"a":%s},"chart":{"values":{"b":%s},"templates":[{"data":%q}],"files":[{"data":%q}]},"manifest":%s}`,
				quote(c.values), quote(c.defaults), encode(c.template), encode(c.file), quote(claim+secret)))))
			if !c.unsealed {
				release = must(record.Decode(must(release.Encode([]manifest.Edit{sealed[0], sealed[0]}, record.Disarm{}))))
			}
			if got := release.Drawn(); got[0] || got[1] != c.want {
				t.Errorf("%s\nThe claim and the Secret are drawn: %v", c.reason, got)
			}
		})
	}
}
