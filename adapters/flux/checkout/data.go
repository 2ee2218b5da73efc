package checkout

import (
	"context"
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// dataRef takes the kind ConfigMap or Secret.
func dataRef(kind, namespace, name string) object.Ref {
	if kind != object.SecretKind.Kind {
		kind = "ConfigMap"
	}
	return object.NewRef(schema.GroupKind{Kind: kind}, namespace, name)
}

// dataOf returns the keys and values of a ConfigMap or a Secret, and nil for no object.
func dataOf(u *unstructured.Unstructured) map[string]string {
	if u == nil {
		return nil
	}
	data, fields := map[string]string{}, object.Mapping(u.Object)
	for key := range fields.Child("data") {
		data[key] = fields.Child("data").Text(key)
		if decoded, err := base64.StdEncoding.DecodeString(data[key]); err == nil && u.GetKind() == object.SecretKind.Kind {
			data[key] = string(decoded)
		}
	}
	for key := range fields.Child("stringData") {
		data[key] = fields.Child("stringData").Text(key)
	}
	return data
}

// changesData reports whether the commit may change what a ConfigMap or a Secret holds.
func (s *state) changesData(ctx context.Context, ref object.Ref) bool {
	if !s.touches(ref) {
		return false
	}
	next, err := s.get(ctx, ref)
	if err != nil {
		return true
	}
	live, err := s.cluster.get(ctx, ref)
	if err == nil {
		return fingerprint(dataOf(next)) != fingerprint(dataOf(live))
	}
	// What SOPS has encrypted counts as unchanged.
	for _, value := range dataOf(next) {
		if !strings.Contains(value, sopsPrefix) {
			return true
		}
	}
	return false
}
