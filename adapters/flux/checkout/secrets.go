package checkout

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
)

// A variable or a chart can put the value of a Secret anywhere. The names of objects and most of a Flux object's spec
// are shown in the result, or sent to a chart's repository. There, such a value is taken only if the cluster has it in that place already.

// hidden stands in for what comes from a Secret.
const hidden = "hidden"

// masked returns an object as it would be if every variable from a Secret were hidden.
func (c *cluster) masked(u *unstructured.Unstructured) *unstructured.Unstructured {
	if twin, ok := c.twins.Load(u); ok {
		return twin.(*unstructured.Unstructured)
	}
	return u
}

// conceal takes an object, and its twin that was made with hidden variables. It gives a new object the name of the twin, and fails where that is not enough.
func (b *builder) conceal(ctx context.Context, u, twin *unstructured.Unstructured) error {
	b.cluster.twins.Store(u, twin)
	ref, shown := refOf(u), refOf(twin)
	steers := isParent(ref, kustomizev1.KustomizationKind) || isParent(ref, helmv2.HelmReleaseKind) || ref.Group == sourceRef("", "", "").Group
	if ref == shown && !steers {
		return nil
	}
	live, err := b.cluster.get(ctx, ref)
	switch {
	case err != nil && ref != shown:
		return unknownf("it names %s by a variable from a Secret, and that object cannot be read", shown)
	case live == nil && ref != shown && steers:
		return unknownf("it names the new %s by a variable from a Secret, whose value Keeper does not show", shown)
	case live == nil && ref != shown:
		u.SetGroupVersionKind(twin.GroupVersionKind())
		u.SetNamespace(twin.GetNamespace())
		u.SetName(twin.GetName())
	}
	if !steers {
		return nil
	}
	var liveSpec any
	if live != nil {
		liveSpec = live.Object["spec"]
	}
	if field := newSecretIn("spec", u.Object["spec"], twin.Object["spec"], liveSpec); field != "" {
		return unknownf("it puts a variable from a Secret into %s of %s, and Keeper neither shows nor fetches that", field, shown)
	}
	return nil
}

// newSecretIn names a field that differs from that of the twin, and from the live one. Values and variables may: they are followed.
func newSecretIn(field string, value, twin, live any) string {
	if field == "spec.values" || field == "spec.postBuild.substitute" || reflect.DeepEqual(value, twin) || reflect.DeepEqual(value, live) {
		return ""
	}
	fields, twins, lives := partsOf(value), partsOf(twin), partsOf(live)
	if len(fields) == 0 || !slices.Equal(slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(twins))) {
		return field
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if found := newSecretIn(field+"."+key, fields[key], twins[key], lives[key]); found != "" {
			return found
		}
	}
	return ""
}

// partsOf returns the fields of a mapping, or the items of a list by their index.
func partsOf(value any) map[string]any {
	parts, _ := value.(map[string]any)
	if items, ok := value.([]any); ok {
		parts = map[string]any{}
		for i, item := range items {
			parts[strconv.Itoa(i)] = item
		}
	}
	return parts
}

// shortestSecret is the length from which a text in a name is no accident.
const shortestSecret = 6

// textsOnlyIn lists the texts in a value that its twin, which may be nil, does not have in the same place.
func textsOnlyIn(value, twin any) (texts []string) {
	if text, ok := value.(string); ok && text != twin && len(text) >= shortestSecret {
		return []string{text}
	}
	twins := partsOf(twin)
	for key, part := range partsOf(value) {
		texts = append(texts, textsOnlyIn(part, twins[key])...)
	}
	return texts
}

// concealNames renames the new objects that a chart has named after one of its secret values.
func (b *builder) concealNames(ctx context.Context, objects []*unstructured.Unstructured, secrets []string) error {
	var pairs []string
	for _, secret := range slices.Backward(slices.Sorted(slices.Values(secrets))) {
		pairs = append(pairs, secret, hidden)
	}
	hide, names := strings.NewReplacer(pairs...).Replace, map[string]string{}
	for _, u := range objects {
		ref := refOf(u)
		shown := object.Ref{Group: hide(ref.Group), Kind: hide(ref.Kind), Namespace: hide(ref.Namespace), Name: hide(ref.Name)}
		if shown == ref {
			continue
		}
		live, err := b.cluster.get(ctx, ref)
		if err != nil {
			return unknownf("its chart names %s by a value from a Secret, and that object cannot be read", shown)
		}
		if live == nil {
			names[ref.Name] = shown.Name
			u.SetGroupVersionKind(shown.GroupKind().WithVersion(u.GroupVersionKind().Version))
			u.SetNamespace(shown.Namespace)
		}
	}
	if len(names) > 0 {
		for _, u := range objects {
			rename(u.Object, names)
		}
	}
	return nil
}
