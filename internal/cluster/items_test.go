package cluster

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

func TestAPageArrivesWholeOrAsAnError(t *testing.T) {
	want := &metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"},
		ListMeta: metav1.ListMeta{ResourceVersion: "9", Continue: "next"},
		Items:    []metav1.PartialObjectMetadata{*claimAt("first", "7", strings.Repeat("a", 5000)), *claimAt("second", "8", "b")},
	}
	for name, encode := range map[string]func(runtime.Object) ([]byte, error){
		"protobuf": func(o runtime.Object) ([]byte, error) { return runtime.Encode(protobuf.NewSerializer(nil, nil), o) },
		"JSON":     func(o runtime.Object) ([]byte, error) { return json.Marshal(o) },
	} {
		t.Run(name, func(t *testing.T) {
			answer, err := encode(want)
			if err != nil {
				t.Fatal(err)
			}
			for length := range len(answer) + 1 {
				got := &metav1.PartialObjectMetadataList{TypeMeta: want.TypeMeta}
				got.ListMeta, err = decodeItems(iotest.DataErrReader(bytes.NewReader(answer[:length])), func(item *metav1.PartialObjectMetadata) {
					got.Items = append(got.Items, *item)
				})
				if err != nil && length < len(answer) {
					continue
				}
				if diff := cmp.Diff(want, got); diff != "" || err != nil {
					t.Fatalf("the first %d of %d bytes give %v and\n%s", length, len(answer), err, diff)
				}
			}

			if answer, err = encode(&metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}}); err != nil {
				t.Fatal(err)
			}
			if _, err := decodeItems(bytes.NewReader(answer), nil); err == nil {
				t.Error("an answer of another kind counts as an empty list")
			}
		})
	}
}
