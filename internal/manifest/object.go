package manifest

import (
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core"
)

// object is a whole object of any kind, as Helm decodes it.
type object map[string]any

// flatten decodes a document into its objects.
func flatten(text string) ([]object, error) {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, errSyntax
	}
	var top map[string]any
	if json.Unmarshal(data, &top) != nil {
		return nil, errSyntax
	}
	return object(top).leaves(), nil
}

func (o object) leaves() []object {
	kind, _ := o["kind"].(string)
	items, isList := o["items"].([]any)
	if !isList {
		if kind == "" {
			return nil
		}
		return []object{o}
	}
	var leaves []object
	for _, item := range items {
		child, ok := item.(map[string]any)
		if !ok {
			continue
		}
		if child["kind"] == nil && child["apiVersion"] == nil {
			child["apiVersion"], child["kind"] = o["apiVersion"], strings.TrimSuffix(kind, "List")
		}
		leaves = append(leaves, object(child).leaves()...)
	}
	return leaves
}

// withoutPolicy returns a copy that has no resource policy. Annotations that
// end up empty are null, as they are in YAML when their only line is gone.
func (o object) withoutPolicy() object {
	metadata, _ := o["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if _, ok := annotations[core.PolicyKey]; !ok {
		return o
	}
	o, metadata, annotations = maps.Clone(o), maps.Clone(metadata), maps.Clone(annotations)
	delete(annotations, core.PolicyKey)
	o["metadata"], metadata["annotations"] = metadata, annotations
	if len(annotations) == 0 {
		metadata["annotations"] = nil
	}
	return o
}

// builds reports whether text decodes to exactly the given object.
func builds(text string, want object) bool {
	got, err := flatten(text)
	return err == nil && len(got) == 1 && reflect.DeepEqual(got[0], want)
}
