package cascade

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/core/object"
)

// This file holds manifests against live objects. A path is keys with dots between them.

// whole returns a live object, or nil. It never reads a Secret.
func (r *Reading) whole(ref object.Ref, mayHideData bool) object.Mapping {
	if ref.GroupKind() == object.SecretKind {
		return nil
	}
	body, unread := PeekBody[object.Mapping](r, ref)
	if r.Missed(object.NewRef(ref.GroupKind(), ref.Namespace, ""), unread, mayHideData); body == nil {
		return nil
	}
	return *body
}

func at(m object.Mapping, path string) any { return under(m, strings.Split(path, ".")) }

func under(m object.Mapping, keys []string) any {
	for _, key := range keys[:len(keys)-1] {
		m = m.Child(key)
	}
	return m[keys[len(keys)-1]]
}

// next is the value that a field has once the manifest is applied. It gets byDefault if the tool takes it away.
func (m *Manifest) next(live object.Mapping, byDefault any, path string) any {
	switch keys := strings.Split(path, "."); {
	case under(m.Body, keys) != nil:
		return under(m.Body, keys)
	case m.solelyOwns(live, keys):
		return byDefault
	default:
		return under(live, keys)
	}
}

// solelyOwns reports whether the manifest's tool has written a field, and nobody else has.
func (m *Manifest) solelyOwns(live object.Mapping, keys []string) (owns bool) {
	fields := []string{"fieldsV1"}
	for _, key := range keys {
		fields = append(fields, "f:"+key)
	}
	for _, entry := range live.Child("metadata").Children("managedFields") {
		if under(entry, fields) != nil {
			if owns = slices.Contains(m.managers, entry.Text("manager")); !owns {
				return false
			}
		}
	}
	return owns
}

// Alters reports whether a manifest changes a part of a live object, such as its spec. What the API server
// or another writer has added there is no change. It is false if there is no such object.
func (r *Reading) Alters(m *Manifest, part string) bool {
	live := r.whole(m.Ref, true)
	if live == nil {
		return false
	}
	next := m.Body[part]
	if !within(next, live[part], "") {
		return true
	}
	return slices.ContainsFunc(live.Child("metadata").Children("managedFields"), func(entry object.Mapping) bool {
		manager := entry.Text("manager")
		isTool := entry.Text("operation") == "Apply" || r.Tools.IsChartManager(manager) || slices.Contains(m.managers, manager)
		return isTool && omits(next, entry.Child("fieldsV1").Child("f:"+part))
	})
}

// omits reports whether a value lacks one of the keys that a set of managed fields has.
func omits(value any, owned object.Mapping) bool {
	fields, _ := value.(map[string]any)
	for name := range owned {
		if key, isKey := strings.CutPrefix(name, "f:"); isKey && (fields[key] == nil || omits(fields[key], owned.Child(name))) {
			return true
		}
	}
	return false
}

// within reports whether all that a says, b says too. key is the one that they stand under.
func within(a, b any, key string) bool {
	switch a := a.(type) {
	case nil:
		return true
	case map[string]any:
		other, _ := b.(map[string]any)
		for key, value := range a {
			if !within(value, other[key], key) {
				return false
			}
		}
		return true
	case []any:
		other, _ := b.([]any)
		return slices.EqualFunc(a, other, func(a, b any) bool { return within(a, b, "") })
	}
	if b == nil {
		return a == "" || a == false
	}
	if slices.Contains([]string{"storage", "ephemeral-storage", "memory", "cpu"}, key) {
		if x, y := quantity(a), quantity(b); !x.IsZero() && x.Cmp(y) == 0 {
			return true
		}
	}
	return fmt.Sprint(a) == fmt.Sprint(b)
}

// Same reports whether two parts of objects say the same. An empty field is as good as none.
func Same(a, b any) bool { return within(a, b, "") && within(b, a, "") }

// Identical is Same for parts in which an empty field may mean something else than none, as in a chart's values.
func Identical(a, b any) bool {
	text := func(value any) string {
		data, _ := json.Marshal(value) // it has come from JSON
		if empty := []string{"null", "{}", "[]", `""`}; slices.Contains(empty, string(data)) {
			return ""
		}
		return string(data)
	}
	return text(a) == text(b)
}

// quantity is zero for a value that is none, or whose exponent would make it costly to compare.
func quantity(value any) resource.Quantity {
	text := fmt.Sprint(value)
	if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(text) > 32 || len(exponent) > 3 {
		return resource.Quantity{}
	}
	q, _ := resource.ParseQuantity(text)
	return q
}
