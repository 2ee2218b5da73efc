package cluster_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/uuid"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func rememberingClaims(count int) (spec v1alpha1.RetentionSpec) {
	for i := range count {
		spec.Kept = append(spec.Kept, v1alpha1.RememberedKeep{
			ObjectReference: object.NewRef(object.ClaimKind, "shop", fmt.Sprint("data-db-", i)), UID: uuid.NewUUID(),
			Marks: []v1alpha1.Mark{{Key: object.KeepKey, Value: "true"}}, ByHand: true,
		})
	}
	return spec
}

func TestARetentionRemembersMoreThanEtcdHasRoomFor(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	client := s.Connect()
	var last *v1alpha1.Retention
	for _, step := range []struct{ claims, plain int }{{1000, 1000}, {10_000, 0}, {3, 3}} {
		spec := rememberingClaims(step.claims)
		written, err := client.Remember(t.Context(), s.Key("db"), last, spec)
		s.Check(err)
		written.Status.Kept = step.claims
		s.Check(client.WriteStatus(t.Context(), written))
		last, err = client.Retention(t.Context(), s.Key("db"))
		s.Check(err)
		if !reflect.DeepEqual(spec, written.Spec) || !reflect.DeepEqual(spec, last.Spec) {
			t.Errorf("of %d claims, the write gives back %d and a read %d, or they differ", step.claims, len(written.Spec.Kept), len(last.Spec.Kept))
		}

		var stored v1alpha1.Retention
		s.Get("retention/db", &stored)
		s.Equal("the claims that stand in plain text", step.plain, len(stored.Spec.Kept))
		text, err := json.Marshal(stored)
		if s.Check(err); len(text) > 512<<10 {
			t.Errorf("%d claims take %d bytes", step.claims, len(text))
		}
	}
}

func TestWhatDoesNotUnfoldIsUnknown(t *testing.T) {
	zipped := func(text string) []byte {
		var out bytes.Buffer
		to := gzip.NewWriter(&out)
		_, err := to.Write([]byte(text))
		if err := errors.Join(err, to.Close()); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	whole := zipped("[]")
	for name, compressed := range map[string][]byte{
		"NoGzip": []byte("[]"), "CutOff": whole[:len(whole)-1], "NoList": zipped("{}"),
		"TooManyValues": zipped("[" + strings.Repeat("{},", 2_000_000) + "{}]"),
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			s.Create("{apiVersion: keeper.dev/v1alpha1, kind: Retention, metadata: {name: db}}")
			s.Patch("retention/db", "kubectl-edit", map[string]any{"spec": v1alpha1.RetentionSpec{Compressed: compressed}})
			if _, err := s.Connect().Retention(t.Context(), s.Key("db")); !errors.Is(err, cluster.ErrMalformed) {
				t.Errorf("got %v", err)
			}
		})
	}
}
