package checkout

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm/manifest"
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
	return object.DataOf(u.Object)
}

// openData is dataOf with all that comes from a Secret hidden.
func (c *cluster) openData(u *unstructured.Unstructured) map[string]string {
	data := dataOf(c.masked(u))
	for key := range data {
		if u.GetKind() == object.SecretKind.Kind {
			data[key] = hidden
		}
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
	if s.isNewlyEncrypted(next) {
		return true
	}
	// Whatever else SOPS has encrypted counts as unchanged.
	for _, value := range dataOf(next) {
		if !strings.Contains(value, manifest.SOPSPrefix) {
			return true
		}
	}
	return false
}
