package sandbox

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// parsed has the *unstructured.Unstructured of each document so far, since random sequences use a few over and over.
var parsed sync.Map

// documentsOf returns the top-level documents of a YAML stream. They are shared, and must not be changed.
func (s *Sandbox) documentsOf(stream string) (documents []*unstructured.Unstructured) {
	for _, text := range split(stream) {
		document, known := parsed.Load(text)
		if !known {
			document = &unstructured.Unstructured{}
			s.Check(yaml.Unmarshal([]byte(text), document))
			parsed.Store(text, document)
		}
		documents = append(documents, document.(*unstructured.Unstructured))
	}
	return documents
}

func split(stream string) (texts []string) {
	for text := range strings.SplitSeq("\n"+stream, "\n---\n") {
		if strings.TrimSpace(text) != "" {
			texts = append(texts, strings.Trim(text, "\n"))
		}
	}
	return texts
}

// objectsOf returns copies of the documents, with the items of a List in its place.
func (s *Sandbox) objectsOf(stream string) (objects []*unstructured.Unstructured) {
	for _, document := range s.documentsOf(stream) {
		objects = append(objects, flatten(document)...)
	}
	return objects
}

func flatten(document *unstructured.Unstructured) (objects []*unstructured.Unstructured) {
	items, isList := document.Object["items"].([]any)
	if !isList {
		return []*unstructured.Unstructured{document.DeepCopy()}
	}
	for _, item := range items {
		objects = append(objects, (&unstructured.Unstructured{Object: item.(map[string]any)}).DeepCopy())
	}
	return objects
}
