package postrender_test

import (
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/postrender"
)

// failer is what tests, properties and fuzz targets have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// installed is an object as Helm's own code sees it.
type installed struct {
	*unstructured.Unstructured
	// spared is true if an uninstall skips it.
	spared bool
}

func (o installed) id() string { return o.GetKind() + "/" + o.GetName() }

func (o installed) annotation(key string) (string, bool) {
	value, found, _ := unstructured.NestedFieldNoCopy(o.Object, "metadata", "annotations", key)
	text, _ := value.(string)
	return text, found
}

// kept is true if both an uninstall and an upgrade that drops the object leave it.
func (o installed) kept() bool {
	policy, _ := o.annotation(object.PolicyKey)
	return o.spared && policy == object.PolicyKeep
}

// install builds a manifest as an install does, and sorts it as an uninstall does.
func install(text string) (all []installed, err error) {
	build := func(text string) ([]*resource.Info, error) {
		return resource.NewLocalBuilder().Unstructured().Stream(strings.NewReader(text), "").Flatten().Do().Infos()
	}
	infos, err := build(text)
	if err != nil {
		return nil, err
	}
	_, documents, err := releaseutil.SortManifests(releaseutil.SplitManifests(text), nil, releaseutil.UninstallOrder)
	if err != nil {
		return nil, err
	}
	doomed := map[string]bool{}
	for _, doc := range documents {
		if doc.Head.Metadata != nil {
			if _, spared := doc.Head.Metadata.Annotations[object.PolicyKey]; spared {
				continue
			}
		}
		deleted, err := build("---\n" + doc.Content)
		if err != nil {
			return nil, err
		}
		for _, info := range deleted {
			doomed[installed{Unstructured: info.Object.(*unstructured.Unstructured)}.id()] = true
		}
	}
	for _, info := range infos {
		o := installed{Unstructured: info.Object.(*unstructured.Unstructured)}
		o.spared = !doomed[o.id()]
		all = append(all, o)
	}
	return all, nil
}

// bodies returns the objects without their policies.
func bodies(objects []installed) (all []map[string]any) {
	for _, o := range objects {
		body := o.DeepCopy().Object
		unstructured.RemoveNestedField(body, "metadata", "annotations", object.PolicyKey)
		for _, path := range [][]string{{"metadata", "annotations"}, {"metadata"}} {
			value, _, _ := unstructured.NestedFieldNoCopy(body, path...)
			if fields, isMap := value.(map[string]any); value == nil || isMap && len(fields) == 0 {
				unstructured.RemoveNestedField(body, path...)
			}
		}
		all = append(all, body)
	}
	return all
}

func filter(t failer, input string, options postrender.Options) postrender.Result {
	t.Helper()
	result, err := postrender.Filter(adapters.All().Vocabulary, strings.NewReader(input), options)
	if err != nil {
		t.Fatalf("Filter: %v\n%q", err, input)
	}
	return result
}

// check filters an input, and asserts what holds for any: Helm builds the same objects
// apart from their policies, and a second pass changes nothing.
func check(t failer, input string, options postrender.Options) (result postrender.Result, after []installed) {
	t.Helper()
	result = filter(t, input, options)
	before, err := install(input)
	if err != nil {
		t.Fatalf("Helm refuses the input: %v\n%q", err, input)
	}
	if after, err = install(result.Manifest); err != nil {
		t.Fatalf("Helm refuses the output: %v\n%q", err, result.Manifest)
	}
	if diff := cmp.Diff(bodies(before), bodies(after)); diff != "" {
		t.Fatalf("objects (-input +output):\n%s\n%q", diff, result.Manifest)
	}
	if diff := cmp.Diff(result.Manifest, filter(t, result.Manifest, options).Manifest); diff != "" {
		t.Fatalf("a second pass (-first +second):\n%s", diff)
	}
	return result, after
}

func wantKept(t failer, objects []installed, want []string) {
	t.Helper()
	var got []string
	for _, o := range objects {
		if o.kept() {
			got = append(got, o.id())
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("kept objects (-want +got):\n%s", diff)
	}
}
