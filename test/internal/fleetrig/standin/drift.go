package main

import (
	"encoding/base64"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// drift returns the fields of a manifest's object that the live one lacks or
// has otherwise. What others have added, such as a mark, is not drift.
func drift(want, have *unstructured.Unstructured) map[string]any {
	fields := want.DeepCopy().Object
	delete(fields, "status")
	if plain, ok := fields["stringData"].(map[string]any); ok && want.GetKind() == "Secret" {
		delete(fields, "stringData")
		for key, value := range plain {
			text, _ := value.(string)
			// This fails only if data is not a map, which the API server has ruled out.
			_ = unstructured.SetNestedField(fields, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
		}
	}
	return lacking(fields, have.Object)
}

func lacking(want, have map[string]any) map[string]any {
	patch := map[string]any{}
	for key, value := range want {
		if inner, ok := value.(map[string]any); ok {
			live, _ := have[key].(map[string]any)
			if rest := lacking(inner, live); len(rest) > 0 {
				patch[key] = rest
			}
		} else if !covers(have[key], value) {
			patch[key] = value
		}
	}
	return patch
}

func covers(have, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		live, _ := have.(map[string]any)
		return len(lacking(want, live)) == 0
	case []any:
		live, _ := have.([]any)
		return slices.EqualFunc(live, want, covers)
	default:
		// The API server leaves out most fields that are empty.
		return have == want || have == nil && reflect.ValueOf(want).IsZero()
	}
}
