package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

var leftovers = []object.Ref{object.NewRef(object.SecretKind, "shop", "db-v1"), object.NewRef(object.SecretKind, "other", "1.5")}

func TestAStubIsForUpgradesAndRollbacksOnly(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			before := must(manifest.Parse(shape.text))
			text := must(before.Render(nil, leftovers...))

			built, chart := must(build(text)), must(build(shape.text))
			if diff := cmp.Diff(chart, built[:len(chart)]); len(chart) > 0 && diff != "" {
				t.Errorf("the chart's objects (-want +got):\n%s", diff)
			}
			if stubs := built[len(chart):]; len(stubs) != 2 || id(stubs[0]) != "v1 Secret shop db-v1" || id(stubs[1]) != "v1 Secret other 1.5" || len(stubs[0].GetAnnotations()) > 0 {
				t.Errorf("Helm builds the stubs as %v", stubs)
			}
			if diff := cmp.Diff(must(uninstall(shape.text)), must(uninstall(text))); diff != "" {
				t.Errorf("what an uninstall deletes (-want +got):\n%s", diff)
			}

			after := must(manifest.Parse(text))
			if !slices.Equal(after.Leftovers(), leftovers) || len(after.Entries()) != len(before.Entries()) {
				t.Errorf("Keeper reads the leftovers %v, and the objects %v", after.Leftovers(), after.Entries())
			}
			if diff := cmp.Diff(shape.text, must(after.Render(nil))); diff != "" {
				t.Errorf("undoing the edit (-want +got):\n%s", diff)
			}
		})
	}
}

func TestTextThatOnlyResemblesAStubIsTheCharts(t *testing.T) {
	stub := must(must(manifest.Parse("")).Render(nil, leftovers[0]))
	for name, text := range map[string]string{
		"WithData": stub + "  stringData: {password: x}\n",
		"Kept":     strings.Replace(stub, "policy: leftover", "policy: keep", 1),
		"NotLast":  stub + "---\n",
	} {
		if parsed := must(manifest.Parse(text)); len(parsed.Leftovers()) > 0 || len(parsed.Entries()) != 1 || must(parsed.Render(nil)) != text {
			t.Errorf("%s: the leftovers are %v, and the objects %v", name, parsed.Leftovers(), parsed.Entries())
		}
	}
}
