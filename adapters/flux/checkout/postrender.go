package checkout

import (
	"context"
	"encoding/json"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"
)

// postRender applies the patches and images of one post-renderer, which may be nil.
func postRender(ctx context.Context, renderer *helmv2.Kustomize, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if renderer == nil || len(objects) == 0 {
		return objects, nil
	}
	const rendered = "rendered.yaml"
	files := newOverlay(&artifact{folders: map[string]bool{".": true}})
	for _, u := range objects {
		document, err := yaml.Marshal(u.Object)
		if err != nil {
			return nil, err
		}
		files.written[rendered] = append(append(files.written[rendered], "---\n"...), document...)
	}
	// Flux's patches and images have the fields of kustomize's.
	kustomization, err := json.Marshal(map[string]any{"resources": []string{rendered}, "patches": renderer.Patches, "images": renderer.Images})
	if err != nil {
		return nil, err
	}
	files.written[konfig.DefaultKustomizationFileName()] = kustomization
	if built, err := files.kustomize(ctx, "."); err == nil {
		if text, err := built.AsYaml(); err == nil {
			return decode(text)
		}
	}
	return nil, unknownf("one of its post-renderers fails on what the chart renders")
}
