package manifest

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"keeper.dev/keeper/core"
)

// object is a whole object of any kind, or a mapping inside one, as Helm decodes it.
type object map[string]any

// child is the mapping under a key, or nil.
func (o object) child(key string) object {
	child, _ := o[key].(map[string]any)
	return child
}

// text is the scalar under a key as text, or empty.
func (o object) text(key string) string {
	switch value := o[key].(type) {
	case string:
		return value
	case bool, int64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

func (o object) texts() map[string]string {
	if len(o) == 0 {
		return nil
	}
	texts := make(map[string]string, len(o))
	for key := range o {
		texts[key] = o.text(key)
	}
	return texts
}

// exists is false for a mapping that describes nothing in a cluster.
func (o object) exists() bool { return o.text("kind") != "" }

// items flattens a list.
func (o object) items() []object {
	items, _ := o["items"].([]any)
	var objects []object
	for _, value := range items {
		fields, _ := value.(map[string]any)
		item := object(fields)
		// The items of a typed list, such as a ConfigMapList, may leave their type out.
		if item != nil && item.text("kind") == "" && item.text("apiVersion") == "" {
			item["apiVersion"], item["kind"] = o.text("apiVersion"), strings.TrimSuffix(o.text("kind"), "List")
		}
		if _, nested := item["items"].([]any); nested {
			objects = append(objects, item.items()...)
		} else if item.exists() {
			objects = append(objects, item)
		}
	}
	return objects
}

// withoutPolicy returns a copy that has no resource policy. Annotations that
// end up empty are null, as they are in YAML when their only line is gone.
func (o object) withoutPolicy() object {
	metadata := o.child("metadata")
	annotations := metadata.child("annotations")
	if _, ok := annotations[core.PolicyKey]; !ok {
		return o
	}
	o, metadata, annotations = maps.Clone(o), maps.Clone(metadata), maps.Clone(annotations)
	delete(annotations, core.PolicyKey)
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
		metadata := o.child("metadata")
		entries[i] = Entry{
			APIVersion: o.text("apiVersion"), Kind: o.text("kind"),
			Namespace: metadata.text("namespace"), Name: metadata.text("name"),
			Labels: metadata.child("labels").texts(), Annotations: metadata.child("annotations").texts(),
			InList: v.list, Spared: v.spared, Pods: Pods(o), Values: o.valueHashes(), SecretNames: o.secretNames(),
			Expires: o.text("apiVersion") == "batch/v1" && o.text("kind") == "Job" && o.child("spec").text("ttlSecondsAfterFinished") != "",
		}
	}
	return entries
}

// edited returns the object that Helm should build after an edit, and whether an
// uninstall should then skip it.
func (v view) edited(i int, edit core.Edit) (obj object, spared bool) {
	if edit.Release {
		return v.objects[i].withoutPolicy(), false
	}
	return v.objects[i], v.spared || edit.Seal != ""
}

// shows reports whether v is the chart's i-th object with exactly the given edit.
func (v view) shows(chart view, i int, edit core.Edit) bool {
	want, spared := chart.edited(i, edit)
	return v.spared == spared && v.seal == edit.Seal && len(v.objects) == 1 && reflect.DeepEqual(v.objects[0], want)
}
