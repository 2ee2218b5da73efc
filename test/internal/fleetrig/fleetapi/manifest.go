package fleetapi

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Objects parses a stream of documents. Lists are flattened, which is why the agent overlooks a seal.
func Objects(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("parse a document: %w", err)
		}
		if len(document.Raw) == 0 {
			continue
		}
		decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, document.Raw)
		if err != nil {
			return nil, fmt.Errorf("parse a document: %w", err)
		}
		switch decoded := decoded.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
}

// Manifest writes objects out as the agent does: comments are lost, and keys are sorted.
func Manifest(objects []*unstructured.Unstructured) (string, error) {
	var documents []string
	for _, u := range objects {
		text, err := yaml.Marshal(u.Object)
		if err != nil {
			return "", fmt.Errorf("encode %s %s: %w", u.GetKind(), u.GetName(), err)
		}
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "\n---\n"), nil
}

// PostRender returns the rendered objects, then those of the chart's raw YAML, stamped as the agent stamps them.
func (d *Deployment) PostRender(rendered string, chart Files) ([]*unstructured.Unstructured, error) {
	for _, file := range chart.Sorted() {
		if strings.HasPrefix(file.Name, rawFolder) {
			rendered += "\n---\n" + file.Content
		}
	}
	objects, err := Objects(rendered)
	if err != nil {
		return nil, err
	}
	id, hash := ObjectSet(d.Name)
	for _, u := range objects {
		u.SetLabels(labels.Merge(u.GetLabels(), labels.Set{HashLabel: hash}))
		Annotate(u, idAnnotation, id)
		if d.StampsKeep(u) {
			Annotate(u, KeepAnnotation, "keep")
		}
		if namespace := d.Spec.Options.Namespace; namespace != "" {
			u.SetNamespace(namespace)
		}
	}
	return objects, nil
}

// StampsKeep tells whether the agent means to put keep on an object of the manifest.
func (d *Deployment) StampsKeep(u *unstructured.Unstructured) bool {
	return u.GetKind() == "CustomResourceDefinition" && !d.Spec.Options.DeleteCRDResources
}

// Annotate sets one annotation.
func Annotate(u *unstructured.Unstructured, key, value string) {
	u.SetAnnotations(labels.Merge(u.GetAnnotations(), labels.Set{key: value}))
}
