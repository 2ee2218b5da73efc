package manifest

import (
	"maps"
	"reflect"
	"strings"

	"keeper.dev/keeper/core/object"
)

func textsOf(o object.Mapping) map[string]string {
	if len(o) == 0 {
		return nil
	}
	texts := make(map[string]string, len(o))
	for key := range o {
		texts[key] = o.Text(key)
	}
	return texts
}

// exists is false for a mapping that describes nothing in a cluster.
func exists(o object.Mapping) bool { return o.Text("kind") != "" }

// items flattens a list.
func listItems(o object.Mapping) []object.Mapping {
	items, _ := o["items"].([]any)
	var objects []object.Mapping
	for _, value := range items {
		fields, _ := value.(map[string]any)
		item := object.Mapping(fields)
		// The items of a typed list, such as a ConfigMapList, may leave their type out.
		if item != nil && item.Text("kind") == "" && item.Text("apiVersion") == "" {
			item["apiVersion"], item["kind"] = o.Text("apiVersion"), strings.TrimSuffix(o.Text("kind"), "List")
		}
		if _, nested := item["items"].([]any); nested {
			objects = append(objects, listItems(item)...)
		} else if exists(item) {
			objects = append(objects, item)
		}
	}
	return objects
}

// withoutPolicy returns a copy that has no resource policy. Annotations that
// end up empty are null, as they are in YAML when their only line is gone.
func withoutPolicy(o object.Mapping) object.Mapping {
	metadata := o.Child("metadata")
	annotations := metadata.Child("annotations")
	if _, ok := annotations[object.PolicyKey]; !ok {
		return o
	}
	o, metadata, annotations = maps.Clone(o), maps.Clone(metadata), maps.Clone(annotations)
	delete(annotations, object.PolicyKey)
	o["metadata"], metadata["annotations"] = map[string]any(metadata), map[string]any(annotations)
	if len(annotations) == 0 {
		metadata["annotations"] = nil
	}
	return o
}

// entries lists the objects of a document, with no edits.
func (v view) entries() []Entry {
	entries := make([]Entry, len(v.objects))
	for i, o := range v.objects {
		metadata := o.Child("metadata")
		entries[i] = Entry{
			APIVersion: o.Text("apiVersion"), Kind: o.Text("kind"),
			Namespace: metadata.Text("namespace"), Name: metadata.Text("name"),
			Labels: textsOf(metadata.Child("labels")), Annotations: textsOf(metadata.Child("annotations")),
			InList: v.list, Spared: v.spared, Pods: object.ReadPods(o), Values: valueHashes(o), SecretNames: secretNamesOf(o),
			Expires: o.Text("apiVersion") == "batch/v1" && o.Text("kind") == "Job" && o.Child("spec").Text("ttlSecondsAfterFinished") != "",
		}
	}
	return entries
}

// edited returns the object that Helm should build after an edit, and whether an
// uninstall should then skip it.
func (v view) edited(i int, edit Edit) (obj object.Mapping, spared bool) {
	if edit.Unkeep {
		return withoutPolicy(v.objects[i]), false
	}
	return v.objects[i], v.spared || edit.Seal != ""
}

// shows reports whether v is the chart's i-th object with exactly the given edit.
func (v view) shows(chart view, i int, edit Edit) bool {
	want, spared := chart.edited(i, edit)
	return v.spared == spared && v.seal == edit.Seal && len(v.objects) == 1 && reflect.DeepEqual(v.objects[0], want)
}
