package manifest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/adapters/helm/manifest"
)

func TestWithoutLeavesTheRestAsItWas(t *testing.T) {
	item := func(name string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {of: value-%[1]s}}\n", name)
	}
	list := func(metadata string) string {
		return "---\napiVersion: v1\nkind: List\n" + metadata + "items:\n- " + item("a") + "- " + item("b") + "- " + item("c")
	}
	for name, text := range map[string]string{
		"Documents":  "---\n# Source: a\n" + item("a") + "---\n" + item("b") + "---\n" + item("c"),
		"NoLead":     item("a") + "---\r\n" + item("b") + "---\n" + strings.TrimSpace(item("c")),
		"List":       list(""),
		"SparedList": list("metadata: {annotations: {helm.sh/resource-policy: keep}}\n"),
	} {
		for i, gone := range []string{"a", "b", "c"} {
			t.Run(name+"/"+gone, func(t *testing.T) {
				read := func(text string, err error) *manifest.Manifest {
					t.Helper()
					if err != nil {
						t.Fatal(err)
					}
					m, err := manifest.Parse(text)
					if err != nil {
						t.Fatal(err)
					}
					return m
				}
				sealed := read(read(text, nil).Render([]manifest.Edit{{}, {Seal: manifest.SealEarly}, {}}))
				rest, err := sealed.Without(func(e manifest.Entry) bool { return e.Name == gone })
				want := slices.Delete(sealed.Entries(), i, i+1)
				if diff := cmp.Diff(want, read(rest, err).Entries()); diff != "" {
					t.Errorf("entries (-want +got):\n%s", diff)
				}
				if strings.Contains(rest, "value-"+gone) {
					t.Errorf("the object's content is still there:\n%s", rest)
				}
			})
		}
	}
}
