package checkout

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// releaseRecipe has the fields of a HelmRelease that shape its objects, but for its chart.
func releaseRecipe(hr *helmv2.HelmRelease) string {
	values := hr.GetValues()
	if len(values) == 0 {
		values = nil
	}
	from := slices.Clone(hr.Spec.ValuesFrom)
	for i := range from {
		from[i].ValuesKey = from[i].GetValuesKey()
	}
	return fingerprint(hr.Namespace, hr.Name, hr.GetReleaseName(), hr.GetReleaseNamespace(), hr.GetStorageNamespace(), values, from, hr.Spec.PostRenderers, hr.Spec.CommonMetadata)
}

// release renders a HelmRelease, if it is new or the commit may change what it renders.
func (b *builder) release(ctx context.Context, s *state, ref object.Ref) (app.Manifests, error) {
	hr, err := parent[helmv2.HelmRelease](ctx, s, ref)
	if err != nil {
		return app.Manifests{}, err
	}
	if s.pruned[ref] || hr.DeletionTimestamp != nil {
		return app.Manifests{}, errUnaffected
	}
	c, err := b.chartOf(ctx, s, hr)
	upgrade := false
	if b.cluster.parents[ref] != nil {
		live, liveErr := parent[helmv2.HelmRelease](ctx, b.cluster.now(), ref)
		if liveErr != nil {
			return app.Manifests{}, liveErr
		}
		sameChart := b.keepsChart(ctx, s, live, hr, &c)
		if sameChart && releaseRecipe(live) == releaseRecipe(hr) && !s.changesValues(ctx, hr) {
			return app.Manifests{}, errUnaffected
		}
		upgrade = live.Status.History.Latest() != nil && live.GetReleaseName() == hr.GetReleaseName() && live.GetReleaseNamespace() == hr.GetReleaseNamespace()
	}
	if err != nil {
		return app.Manifests{}, err
	}
	if hr.GetUpgrade().PreserveValues && upgrade {
		return app.Manifests{}, unknownf("spec.upgrade.preserveValues has it reuse the values of its last release")
	}
	if hr.Spec.KubeConfig != nil {
		return app.Manifests{}, unknownf("it installs into the cluster that spec.kubeConfig names")
	}
	values, err := s.values(ctx, hr)
	if err != nil {
		return app.Manifests{}, err
	}
	return b.built.get(fingerprint([]byte(releaseRecipe(hr)), c, values), func() (app.Manifests, error) { return b.render(ctx, hr, c, values, upgrade) })
}

func (b *builder) render(ctx context.Context, hr *helmv2.HelmRelease, c chart, values map[string]any, upgrade bool) (app.Manifests, error) {
	location, err := b.helm.fetch(c)
	if err != nil {
		return app.Manifests{}, err
	}
	text, err := b.helm.template(b.rules.ReleaseName(hr), hr.GetReleaseNamespace(), location, values, upgrade)
	if err != nil {
		return app.Manifests{}, err
	}
	objects, err := decode(text)
	if err != nil {
		return app.Manifests{}, err
	}
	for _, renderer := range hr.Spec.PostRenderers {
		if objects, err = postRender(ctx, renderer.Kustomize, objects); err != nil {
			return app.Manifests{}, err
		}
	}
	objects = slices.DeleteFunc(objects, func(u *unstructured.Unstructured) bool {
		_, hook := object.Mapping(u.Object).Child("metadata").Child("annotations")[object.HookKey]
		return hook
	})
	common := cmp.Or(hr.Spec.CommonMetadata, &helmv2.CommonMetadata{})
	for _, u := range objects {
		b.cluster.place(u, hr.GetReleaseNamespace())
		addMetadata(u, common.Labels, common.Annotations)
		addMetadata(u, ownerLabels(helmv2.GroupVersion.Group, hr.Namespace, hr.Name), nil)
	}
	return app.Manifests{Objects: objects, Chart: chartNameIn(text)}, nil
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
