package manifest_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"keeper.dev/keeper/adapters/helm/manifest"
)

func TestReadPrinted(t *testing.T) {
	const (
		a    = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
		b    = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: b\n  annotations: {none: null, yes: true}\nstringData: {password: hunter2}\n"
		both = "ConfigMap/a Secret/b"
	)
	item := func(document string) string {
		return "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + a + "---\n" + b)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	bomb := "x: &a [" + strings.Repeat("aaaaaaaaaa, ", 1000) + "]\ny: [" + strings.Repeat("*a, ", 1000) + "]\n"
	for name, c := range map[string]struct{ text, want string }{
		"Kustomize":       {a + "---\n" + b, both},
		"Flux":            {a + "---\n" + b + "---\n", both},
		"Helm":            {"---\n# Source: db/templates/a.yaml\n" + a + "---\n# Source: db/templates/none.yaml\n\n---\n# Source: db/charts/x/templates/b.yaml\n" + b, both + " of db"},
		"HelmFromOCI":     {"Pulled: registry.example.com/db:1\nDigest: sha256:00\n---\n# Source: db/templates/a.yaml\n" + a, "ConfigMap/a of db"},
		"HelmWithItsCRDs": {"---\n# Source: db/crds/two.yaml\n" + b + "---\n" + b + "---\n# Source: db/templates/crds/a.yaml\n" + a, "ConfigMap/a of db"},
		"ArgoCD":          {"---\n" + a + "\n---\nnull\n\n---\n" + b + "\n", both},
		"Fleet":           {item(a) + item(b) + "\n", both},
		"AnOlderFleet":    {"defaultNamespace: shop\nid: shop/db:1\nobjects:\n" + item(a) + item(b), both},
		"AList":           {"apiVersion: v1\nkind: List\nitems:\n" + item(a) + item("apiVersion: v1\nkind: List\nitems:\n"+item(b)), both},
		"ATypedList":      {"apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}}]\n", "ConfigMap/a"},
		"JSON":            {`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`, "ConfigMap/a"},
		"Windows":         {"\ufeff" + strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n"), both},
		"JoinedFiles":     {a + "\ufeff---\n" + b, both},
		"PowerShell":      {string(wide), both},
		"OnlyComments":    {"# nothing\n---\n---\n", ""},

		"BadSyntax":        {a + "---\n# note\n" + a + "data:\n\tpassword: hunter2\n", "line 12: the document is not a valid Kubernetes object in YAML"},
		"AToolsError":      {"Error: hunter2 is wrong\n", "line 1: the document is no Kubernetes object: it lacks apiVersion or kind"},
		"PlainText":        {a + "---\nhunter2\n", "line 6: the document is no Kubernetes object: it lacks apiVersion or kind"},
		"NoName":           {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "line 1: the document has an object with no metadata.name"},
		"NoSeparator":      {a + b, "line 1: the document has several objects with no separator between them"},
		"AStreamOfJSON":    {`{"kind": "a"}{"kind": "b"}`, "line 1: the document has several JSON objects with no separator between them"},
		"AnArchive":        {"\x1f\x8b\x08\xff", "it is not text in UTF-8 or UTF-16"},
		"Aliases":          {a + bomb, "line 1: the document has YAML aliases that expand too far"},
		"TooManyDocuments": {strings.Repeat("\n---", manifest.MaxDocuments), manifest.ErrTooManyDocuments.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			read, err := manifest.ReadPrinted([]byte(c.text))
			var words []string
			for _, u := range read.Objects {
				words = append(words, u.GetKind()+"/"+u.GetName())
				if strings.Contains(fmt.Sprint(u.Object), "hunter2") || u.GetKind() == "Secret" && len(u.GetAnnotations()) != 2 {
					t.Errorf("the Secret is read as %v", u.Object)
				}
			}
			if read.Chart != "" {
				words = append(words, "of", read.Chart)
			}
			if err != nil {
				words = append(words, err.Error())
			}
			if got := strings.Join(words, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
