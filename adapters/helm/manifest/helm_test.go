package manifest_test

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

// build decodes a manifest with the builder that Helm uses to install and upgrade.
func build(text string) ([]*unstructured.Unstructured, error) {
	infos, err := resource.NewLocalBuilder().ContinueOnError().Flatten().Unstructured().
		Stream(strings.NewReader(text), "").Do().Infos()
	var objects []*unstructured.Unstructured
	for _, info := range infos {
		objects = append(objects, info.Object.(*unstructured.Unstructured))
	}
	return objects, err
}

// uninstall returns the objects that Helm would delete, sorted. Helm does not export
// the filter between sorting and building, which passes what has no policy at all.
func uninstall(text string) ([]string, error) {
	_, documents, err := releaseutil.SortManifests(releaseutil.SplitManifests(text), nil, releaseutil.UninstallOrder)
	if err != nil {
		return nil, err
	}
	var doomed strings.Builder
	for _, doc := range documents {
		if metadata := doc.Head.Metadata; metadata != nil {
			if _, ok := metadata.Annotations[object.PolicyKey]; ok {
				continue
			}
		}
		doomed.WriteString("\n---\n" + doc.Content)
	}
	objects, err := build(doomed.String())
	var ids []string
	for _, obj := range objects {
		ids = append(ids, id(obj))
	}
	slices.Sort(ids)
	return ids, err
}

func id(obj *unstructured.Unstructured) string {
	return strings.Join([]string{obj.GetAPIVersion(), obj.GetKind(), obj.GetNamespace(), obj.GetName()}, " ")
}

// failer is what tests, properties and fuzz targets have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// must turns an error into a panic, for steps that are not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkEdits asserts all that the package promises about a chart's manifest and
// some edits, with Helm as the judge. It returns the edited manifest.
func checkEdits(t failer, chart string, edits []manifest.Edit) string {
	t.Helper()
	parsed, err := manifest.Parse(chart)
	if err != nil {
		t.Fatalf("Parse: %v\n%q", err, chart)
	}
	edited, err := parsed.Render(edits)
	if err != nil {
		t.Fatalf("Render(%v): %v\n%q", edits, err, chart)
	}
	want := parsed.Entries()
	for i, edit := range edits {
		want[i].Edit = manifest.Edit{Seal: edit.Seal, Unkeep: edit.Unkeep && edit.Seal == ""}
	}
	checkUndo(t, chart, edited, want)
	checkHelm(t, chart, edited, want)
	return edited
}

func checkUndo(t failer, chart, edited string, want []manifest.Entry) {
	t.Helper()
	reread, err := manifest.Parse(edited)
	if err != nil {
		t.Fatalf("Parse after the edit: %v\n%q", err, edited)
	}
	if diff := cmp.Diff(want, reread.Entries()); diff != "" {
		t.Fatalf("entries after the edit (-want +got):\n%s\n%q", diff, edited)
	}
	if diff := cmp.Diff(chart, must(reread.Render(nil))); diff != "" {
		t.Fatalf("undoing the edit (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(edited, must(reread.Render(editsOf(want)))); diff != "" {
		t.Fatalf("repeating the edit (-want +got):\n%s", diff)
	}
}

func checkHelm(t failer, chart, edited string, entries []manifest.Entry) {
	t.Helper()
	want := must(build(chart))
	if len(want) != len(entries) {
		t.Fatalf("Helm builds %d objects, Keeper lists %d\n%q", len(want), len(entries), chart)
	}
	var doomed []string
	for i, e := range entries {
		if got := strings.Join([]string{e.APIVersion, e.Kind, e.Namespace, e.Name}, " "); got != id(want[i]) {
			t.Fatalf("Helm builds %q, Keeper lists %q\n%q", id(want[i]), got, chart)
		}
		if e.Edit.Unkeep {
			dropPolicy(want[i])
		}
		if e.Edit.Unkeep || e.Edit.Seal == "" && !e.Spared {
			doomed = append(doomed, id(want[i]))
		}
	}
	got, err := build(edited)
	if err != nil {
		t.Fatalf("an upgrade fails: %v\n%q", err, edited)
	}
	if diff := cmp.Diff(string(must(json.Marshal(want))), string(must(json.Marshal(got)))); diff != "" {
		t.Fatalf("objects of an upgrade (-want +got):\n%s\n%q", diff, edited)
	}
	deleted, err := uninstall(edited)
	if err != nil {
		t.Fatalf("an uninstall fails: %v\n%q", err, edited)
	}
	slices.Sort(doomed)
	if diff := cmp.Diff(doomed, deleted, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("objects that an uninstall deletes (-want +got):\n%s\n%q", diff, edited)
	}
}

func dropPolicy(obj *unstructured.Unstructured) {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if _, ok := annotations[object.PolicyKey]; ok && len(annotations) == 1 {
		metadata["annotations"] = nil
	}
	delete(annotations, object.PolicyKey)
}

func editsOf(entries []manifest.Entry) []manifest.Edit {
	edits := make([]manifest.Edit, len(entries))
	for i, e := range entries {
		edits[i] = e.Edit
	}
	return edits
}
