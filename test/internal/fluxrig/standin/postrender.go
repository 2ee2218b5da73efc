package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// Kustomize keeps its schema in a global.
var kustomizing sync.Mutex

// postRenderer applies the spec's postRenderers and commonMetadata, and labels each
// object with its HelmRelease. Going through Kustomize, as Flux does, gives records
// the shape that Keeper meets there: keys sorted, comments gone and Lists split.
type postRenderer struct{ hr *helmv2.HelmRelease }

func (r postRenderer) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()

	manifest := rendered.Bytes()
	for _, renderer := range r.hr.Spec.PostRenderers {
		if renderer.Kustomize == nil {
			continue
		}
		var err error
		if manifest, err = kustomize(manifest, renderer.Kustomize); err != nil {
			return nil, fmt.Errorf("run Kustomize: %w", err)
		}
	}

	objects, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes(manifest)
	if err != nil {
		return nil, fmt.Errorf("read the rendered chart: %w", err)
	}
	var common helmv2.CommonMetadata
	if r.hr.Spec.CommonMetadata != nil {
		common = *r.hr.Spec.CommonMetadata
	}
	origin := map[string]string{
		helmv2.GroupVersion.Group + "/name":      r.hr.Name,
		helmv2.GroupVersion.Group + "/namespace": r.hr.Namespace,
	}
	for _, object := range objects.Resources() {
		if err := errors.Join(
			object.SetLabels(merged(object.GetLabels(), common.Labels, origin)),
			object.SetAnnotations(merged(object.GetAnnotations(), common.Annotations)),
		); err != nil {
			return nil, fmt.Errorf("label %s: %w", object.CurId(), err)
		}
	}
	manifest, err = objects.AsYaml()
	return bytes.NewBuffer(manifest), err
}

func kustomize(manifest []byte, spec *helmv2.Kustomize) ([]byte, error) {
	// Flux spells patches and images as Kustomize does.
	kustomization, err := yaml.Marshal(map[string]any{"resources": []string{"chart.yaml"}, "patches": spec.Patches, "images": spec.Images})
	if err != nil {
		return nil, err
	}
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile("chart.yaml", manifest), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}

// renderingDigests lets a change to either field cause an upgrade, though the chart and values are the same.
func renderingDigests(hr *helmv2.HelmRelease) (postRenderers, commonMetadata string) {
	if hr.Spec.PostRenderers != nil {
		postRenderers = digest(hr.Spec.PostRenderers)
	}
	if hr.Spec.CommonMetadata != nil {
		commonMetadata = digest(hr.Spec.CommonMetadata)
	}
	return postRenderers, commonMetadata
}

// merged lets later layers win.
func merged(layers ...map[string]string) (all map[string]string) {
	all = map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
