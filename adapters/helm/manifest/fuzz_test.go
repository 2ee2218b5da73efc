package manifest_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/adapters/helm/manifest"
)

// chosen reads n edits from the digits of a number.
func chosen(choice uint, n int) []manifest.Edit {
	edits := make([]manifest.Edit, n)
	for i := range edits {
		edits[i] = anyEdit[choice%uint(len(anyEdit))]
		choice /= uint(len(anyEdit))
	}
	return edits
}

// FuzzParse starts from edited manifests. Whatever parses renders as it was, and
// what Keeper then writes it can read.
func FuzzParse(f *testing.F) {
	for _, shape := range shapes {
		parsed := must(manifest.Parse(shape.text))
		for _, choice := range []uint{1, 7} {
			f.Add(must(parsed.Render(chosen(choice, len(parsed.Entries())))), choice+1)
		}
	}
	f.Fuzz(func(t *testing.T, text string, choice uint) {
		parsed, err := manifest.Parse(text)
		if err != nil {
			return
		}
		entries := parsed.Entries()
		if got := must(parsed.Render(editsOf(entries), parsed.Leftovers()...)); got != text && !slices.ContainsFunc(entries, exposed) {
			t.Fatalf("no change of edits gave %q", got)
		}
		edited, err := parsed.Render(chosen(choice, len(entries)))
		if err != nil {
			return
		}
		if got := must(manifest.Parse(edited)).Entries(); len(got) != len(entries) {
			t.Fatalf("%d objects became %d in %q", len(entries), len(got), edited)
		}
	})
}

// FuzzHelm holds Keeper to all its promises for any manifest that Helm could have installed.
func FuzzHelm(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape.text, uint(1))
		f.Add(shape.text, uint(7))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint) {
		objects, err := build(text)
		if err != nil || slices.ContainsFunc(objects, serverRefuses) {
			return
		}
		if _, err := uninstall(text); err != nil {
			return
		}
		// A refusal is safe, and the tables show that real shapes get none.
		parsed, err := manifest.Parse(text)
		if err != nil || len(parsed.Leftovers()) > 0 || slices.ContainsFunc(parsed.Entries(), func(e manifest.Entry) bool { return e.Edit != manifest.Edit{} }) {
			return
		}
		checkEdits(t, text, chosen(choice, len(parsed.Entries())))
	})
}

// serverRefuses covers what the builder lets through in the items of a List.
func serverRefuses(obj *unstructured.Unstructured) bool {
	_, _, err := unstructured.NestedString(obj.Object, "metadata", "namespace")
	return err != nil || obj.GetName() == "" || obj.GetAPIVersion() == ""
}
