package manifest_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"keeper.dev/keeper/adapters/helm/manifest"
)

// TestMain fixes the seed. RAPID_SEED=0 or -rapid.seed=0 draws a new one.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
	m.Run()
}

var anyEdit = []manifest.Edit{{}, seal, release, {Seal: manifest.SealDenied}, {Seal: manifest.SealUnserved, Unkeep: true}}

func pick(t *rapid.T, label string, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func drawObject(t *rapid.T, name string) string {
	text := pick(t, "kind", configMap(name), secret(name))
	for range rapid.IntRange(0, 2).Draw(t, "annotation keys") {
		text += pick(t, "annotations", keeps, keeps+"    team: shop\n", "  annotations:\n", "  annotations: {team: shop}\n",
			"  annotations: {helm.sh/resource-policy: keep}\n", "  annotations:\n    note: |\n      x\n"+policy)
	}
	text += "data:\n"
	for i := range rapid.IntRange(0, 3).Draw(t, "values") {
		text += fmt.Sprintf("  k%d: ", i)
		if rapid.Bool().Draw(t, "quoted") {
			text += fmt.Sprintf("%+q\n", rapid.String().Draw(t, "value"))
			continue
		}
		text += pick(t, "style", "|", "|-", "|+", ">", ">+", "|2") + "\n    x\n"
		for range rapid.IntRange(0, 4).Draw(t, "lines") {
			text += pick(t, "line", "\n", "  \n", "       \n", "    ---\n", "    # x\n", "    \tx\n", "      x \n", policy)
		}
	}
	return text
}

func drawManifest(t *rapid.T) string {
	var text string
	for i := range rapid.IntRange(1, 4).Draw(t, "documents") {
		doc := pick(t, "lead", source, "---\n", "--- # x\n\n", "---\n---\n")
		if head := pick(t, "list", "", "", list, list+"metadata:\n"+keeps); head == "" {
			doc += drawObject(t, fmt.Sprint("o", i))
		} else {
			doc += head + "items:\n"
			for j := range rapid.IntRange(0, 3).Draw(t, "items") {
				doc += item(drawObject(t, fmt.Sprint("o", i, "-", j)))
			}
		}
		doc += pick(t, "end", "", "\n", "# x\n", "...\n")
		text += strings.ReplaceAll(doc, "\n", pick(t, "line end", "\n", "\n", "\r\n"))
	}
	return strings.TrimSuffix(text, pick(t, "cut", "", "\n"))
}

// The result depends on the chart and the last edits alone, not on the edits before.
func TestEditsInTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chart := drawManifest(t)
		n := len(must(manifest.Parse(chart)).Entries())
		stored := chart
		for range 3 {
			edits := rapid.SliceOfN(rapid.SampledFrom(anyEdit), n, n).Draw(t, "edits")
			stored = must(must(manifest.Parse(stored)).Render(edits))
			if diff := cmp.Diff(checkEdits(t, chart, edits), stored); diff != "" {
				t.Fatalf("editing an edited manifest (-want +got):\n%s", diff)
			}
		}
	})
}
