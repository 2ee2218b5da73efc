package cluster

import (
	"reflect"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
)

func TestCachedObjectsComeBackWhole(t *testing.T) {
	annotated := func(value string) func(*metav1.ObjectMeta) {
		return func(m *metav1.ObjectMeta) { m.Annotations[object.ChildrenKey] = value }
	}
	for name, tc := range map[string]struct {
		reason string
		change func(*metav1.ObjectMeta)
		packs  bool
	}{
		"Plain":      {"This is what most objects look like.", func(*metav1.ObjectMeta) {}, true},
		"Bare":       {"No map differs from an empty pair.", func(m *metav1.ObjectMeta) { m.Namespace, m.Labels, m.Annotations = "", nil, nil }, true},
		"Equals":     {"Only a key cannot have an equals sign.", annotated("a=b"), true},
		"FieldEnd":   {"An annotation can hold any byte.", annotated("a" + fieldEnd + "b"), false},
		"ForgedPair": {"A value must not turn into a mark.", annotated("a" + pairEnd + object.KeepKey + "=false"), false},
		"Owned":      {"Owners decide verdicts.", func(m *metav1.ObjectMeta) { m.OwnerReferences = []metav1.OwnerReference{{Name: "db"}} }, false},
		"Deleting":   {"So does a deletion.", func(m *metav1.ObjectMeta) { m.DeletionTimestamp = new(metav1.Now()) }, false},
		"Written": {"And who wrote a mark.", func(m *metav1.ObjectMeta) {
			m.Annotations[object.KeepKey] = "true"
			m.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "helm", FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{"f:keeper.dev/keep":{}}}}`)}}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			raw := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "auth", UID: "1f", ResourceVersion: "7", CreationTimestamp: metav1.NewTime(time.Unix(1e9, 0)),
				Labels: map[string]string{"app": "db", "empty": ""}, Annotations: map[string]string{object.ReleaseNameKey: "db"},
			}}
			tc.change(&raw.ObjectMeta)
			stored := toStored(tools.Vocabulary, object.SecretKind, nil, raw)
			if _, packs := stored.(*packed); packs != tc.packs {
				t.Errorf("%s\npacked: %t", tc.reason, packs)
			}
			if got, want := entry(stored).Object, tools.Digest(object.SecretKind, raw); !reflect.DeepEqual(got, want) {
				t.Errorf("%s\ngot  %+v\nwant %+v", tc.reason, got, want)
			}
		})
	}
}
