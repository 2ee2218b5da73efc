package manifest

import (
	"errors"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"

	"keeper.dev/keeper/core"
)

const sealKey = "keeper.dev/seal"

// errSyntax stands in for the parser's errors, which quote their input.
var errSyntax = errors.New("is not a valid Kubernetes object in YAML")

// head is the part of a document that says what it is.
type head struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Metadata   struct {
		Name        string            `yaml:"name"`
		Namespace   string            `yaml:"namespace"`
		Labels      map[string]string `yaml:"labels"`
		Annotations map[string]string `yaml:"annotations"`
	} `yaml:"metadata"`
	// Items makes a document a list, whatever its kind, as in Helm's decoder.
	Items *[]head `yaml:"items"`
}

func readHead(text string) (head, error) {
	var h head
	if yamlv2.Unmarshal([]byte(text), &h) != nil {
		return head{}, errSyntax
	}
	return h, nil
}

// entries lists the objects of a top-level document.
func (h head) entries() []Entry {
	_, spared := h.Metadata.Annotations[core.PolicyKey]
	var entries []Entry
	for _, leaf := range h.leaves() {
		entries = append(entries, Entry{
			APIVersion: leaf.APIVersion, Kind: leaf.Kind,
			Namespace: leaf.Metadata.Namespace, Name: leaf.Metadata.Name,
			Labels: leaf.Metadata.Labels, Annotations: leaf.Metadata.Annotations,
			InList: h.Items != nil, Spared: spared,
		})
	}
	return entries
}

func (h head) leaves() []head {
	if h.Items == nil {
		if h.Kind == "" || strings.HasSuffix(h.Kind, "List") && h.Metadata.Name == "" {
			return nil
		}
		return []head{h}
	}
	var leaves []head
	for _, item := range *h.Items {
		// The items of a typed list, such as a ConfigMapList, may leave their type out.
		if item.Kind == "" && item.APIVersion == "" {
			item.APIVersion, item.Kind = h.APIVersion, strings.TrimSuffix(h.Kind, "List")
		}
		leaves = append(leaves, item.leaves()...)
	}
	return leaves
}
