package checkout

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// rendering is all that a HelmRelease's manifests are made from.
type rendering struct {
	hr      *helmv2.HelmRelease
	chart   chart
	values  values
	upgrade bool
	// unpackaged is the HelmRelease as it is now, if Flux goes on with a chart that it has packaged from an earlier commit.
	unpackaged *helmv2.HelmRelease
}

func (b *builder) render(ctx context.Context, r rendering) (app.Manifests, error) {
	location, err := b.helm.fetch(r.chart)
	if err != nil {
		return app.Manifests{}, err
	}
	files, err := readChart(location)
	if err != nil {
		return app.Manifests{}, err
	}
	if r.unpackaged != nil && b.differsFromRecord(ctx, r.unpackaged, files) {
		return app.Manifests{}, unknownf("its chart has been edited without a new version, so Flux renders an older one, which is not in the checkout")
	}
	text, err := b.template(r, location, files)
	if errors.Is(err, errHelmFailed) {
		err = unknownf("helm cannot render its chart with its values; helm template shows why")
	}
	if err != nil {
		return app.Manifests{}, err
	}
	objects, err := b.finish(ctx, r.hr, text)
	if err != nil {
		return app.Manifests{}, err
	}
	return app.Manifests{Objects: objects, Chart: chartNameIn(text)}, b.concealNames(ctx, objects, r.values.secrets)
}

// template fails if the objects that the chart has depend on what it looks up in the cluster.
func (b *builder) template(r rendering, location string, files chartFiles) ([]byte, error) {
	run := func(edits ...func([]byte) []byte) (_ []byte, err error) {
		chart := location
		if len(edits) > 0 {
			if chart, err = b.helm.edited(files, edits...); err != nil {
				return nil, err
			}
		}
		return b.helm.template(b.rules.ReleaseName(r.hr), r.hr.GetReleaseNamespace(), chart, r.values.all, r.upgrade)
	}
	text, err := run()
	if errors.Is(err, errHelmFailed) && files.anyTemplate(lookupCall.Match) {
		text, err = run(withoutFailures)
	}
	if err != nil || !r.upgrade || !files.anyTemplate(func(template []byte) bool { return !bytes.Equal(template, withFindings(template)) }) {
		return text, err
	}
	if other, err := run(withoutFailures, withFindings); err != nil || !haveSameObjects(text, other) {
		return nil, unknownf("which objects its chart has depends on what that looks up in the cluster")
	}
	return text, nil
}

// haveSameObjects ignores Secrets and ConfigMaps, which charts often make only once.
func haveSameObjects(one, other []byte) bool {
	refs := func(text []byte) map[object.Ref]bool {
		objects, _ := decode(text) // text that does not parse has none
		return refsOf(slices.DeleteFunc(objects, func(u *unstructured.Unstructured) bool {
			return refOf(u).GroupKind() == object.SecretKind || refOf(u).GroupKind() == object.ConfigMapKind
		}))
	}
	return maps.Equal(refs(one), refs(other))
}

func isHook(u *unstructured.Unstructured) bool {
	_, hook := object.Mapping(u.Object).Child("metadata").Child("annotations")[object.HookKey]
	return hook
}

// finish does to a chart's output what Flux does. Of the hooks it keeps those whose renewal can take data.
func (b *builder) finish(ctx context.Context, hr *helmv2.HelmRelease, text []byte) ([]*unstructured.Unstructured, error) {
	objects, err := decode(text)
	if err != nil {
		return nil, err
	}
	harmless := func(u *unstructured.Unstructured) bool {
		kind := refOf(u).GroupKind()
		return isHook(u) && kind != object.ClaimKind && kind != object.VolumeKind && kind != object.NamespaceKind
	}
	objects = slices.DeleteFunc(objects, harmless)
	var untouched []*unstructured.Unstructured
	if hr.GetPostRenderStrategy() == helmv2.PostRenderStrategyNoHooks {
		untouched = slices.DeleteFunc(slices.Clone(objects), func(u *unstructured.Unstructured) bool { return !isHook(u) })
		objects = slices.DeleteFunc(objects, isHook)
	}
	for _, renderer := range hr.Spec.PostRenderers {
		if objects, err = postRender(ctx, renderer.Kustomize, objects); err != nil {
			return nil, err
		}
	}
	objects = append(slices.DeleteFunc(objects, harmless), untouched...)
	common := cmp.Or(hr.Spec.CommonMetadata, &helmv2.CommonMetadata{})
	for _, u := range objects {
		b.cluster.place(u, hr.GetReleaseNamespace())
		addMetadata(u, common.Labels, common.Annotations)
		addMetadata(u, ownerLabels(helmv2.GroupVersion.Group, hr.Namespace, hr.Name), nil)
	}
	return objects, nil
}

// chartNameIn reads the comment that Helm puts before each document. It is empty if the chart has rendered none.
func chartNameIn(rendered []byte) string {
	_, source, _ := bytes.Cut(rendered, []byte("# Source: "))
	name, _, _ := bytes.Cut(source, []byte("/"))
	return string(name)
}

// decode reads what a chart has rendered.
func decode(text []byte) ([]*unstructured.Unstructured, error) {
	if err := admit(text); err != nil {
		return nil, unknownf("its chart renders too much: %s", err)
	}
	var objects []*unstructured.Unstructured
	var add func(object.Mapping)
	add = func(fields object.Mapping) {
		if _, list := fields["items"]; list {
			for _, item := range fields.Children("items") {
				// The items of a typed list, such as a ConfigMapList, may leave their type out.
				if item["kind"] == nil {
					item["apiVersion"], item["kind"] = fields["apiVersion"], strings.TrimSuffix(fields.Text("kind"), "List")
				}
				add(item)
			}
		} else if fields.Text("kind") != "" && fields.Child("metadata") != nil {
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
	for documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); len(objects) <= manifest.MaxObjects; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var fields map[string]any
		if err != nil || yaml.Unmarshal(document, &fields) != nil {
			return nil, unknownf("its chart renders something that is not valid YAML")
		}
		add(fields)
	}
	return nil, unknownf("its chart renders too much: %s", manifest.ErrTooManyObjects)
}
