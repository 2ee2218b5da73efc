package record_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"pgregory.net/rapid"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
)

// TestMain fixes the seed. RAPID_SEED=0 or -rapid.seed=0 draws a new one.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// slot is a cluster with room for one record.
type slot struct {
	typedv1.SecretInterface
	value []byte
}

func (s *slot) Create(_ context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (*corev1.Secret, error) {
	s.value = secret.Data["release"]
	return secret, nil
}

func (s *slot) Get(context.Context, string, metav1.GetOptions) (*corev1.Secret, error) {
	return &corev1.Secret{Data: map[string][]byte{"release": s.value}}, nil
}

func helmWrites(release *helm.Release) []byte {
	var s slot
	must(0, driver.NewSecrets(&s).Create("record", release))
	return s.value
}

func helmReads(stored []byte) (*helm.Release, error) {
	got, err := driver.NewSecrets(&slot{value: stored}).Get("record")
	release, _ := got.(*helm.Release)
	return release, err
}

// expect changes Helm's view of a release as an edit should.
func expect(release *helm.Release, edits []manifest.Edit, disarm bool) {
	release.Manifest = must(must(manifest.Parse(release.Manifest)).Render(edits))
	from, to := helm.HookEvent("keeper.dev/pre-delete"), helm.HookPreDelete
	if disarm {
		from, to = to, from
	}
	for _, hook := range release.Hooks {
		for hook != nil && slices.Contains(hook.Events, from) {
			hook.Events[slices.Index(hook.Events, from)] = to
		}
	}
}

func diffReleases(want, got *helm.Release) string {
	return cmp.Diff(string(must(json.Marshal(want))), string(must(json.Marshal(got))))
}

func TestHelmReadsEdits(t *testing.T) {
	events := rapid.SampledFrom([]helm.HookEvent{helm.HookPreDelete, helm.HookPostDelete, helm.HookPreInstall})
	anyEdit := rapid.SampledFrom([]manifest.Edit{{}, {Seal: manifest.SealEarly}, {Seal: manifest.SealDenied}, {Unkeep: true}})
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SampledFrom([]string{"Helm3", "Helm4"}).Draw(t, "shape")
		release := must(helmReads(pack(fill(shapes[shape].json, "", "test"))))
		release.Config = map[string]any{rapid.String().Draw(t, "key"): rapid.String().Draw(t, "value")}
		edits := rapid.SliceOfN(anyEdit, 0, 4).Draw(t, "edits")
		for range edits {
			release.Manifest += claim + fmt.Sprintf("spec: %+q\n", rapid.String().Draw(t, "spec"))
		}
		for _, on := range rapid.SliceOfN(rapid.SliceOfN(events, 0, 3), 0, 3).Draw(t, "hooks") {
			release.Hooks = append(release.Hooks, &helm.Hook{Manifest: rapid.String().Draw(t, "hook"), Events: on})
		}
		disarm := rapid.Bool().Draw(t, "disarm")

		original := helmWrites(release)
		got := must(helmReads(must(must(record.Decode(original)).Encode(edits, record.Disarm{Pre: disarm}))))
		expect(release, edits, disarm)
		if diff := diffReleases(release, got); diff != "" {
			t.Fatalf("what Helm reads (-want +got):\n%s", diff)
		}

		// Helm rewrites a record from memory, and the edits can still be undone after that.
		undone := must(must(record.Decode(helmWrites(got))).Encode(nil, record.Disarm{}))
		if diff := cmp.Diff(original, undone); diff != "" {
			t.Fatalf("undoing the edits (-want +got):\n%s", diff)
		}
	})
}

// FuzzRecord varies the JSON, since hardly any change to gzip gets past its checksum.
func FuzzRecord(f *testing.F) {
	for _, shape := range shapes {
		f.Add(fill(shape.json, claim, "pre-delete"), true)
		f.Add(fill(shape.json, claim, "keeper.dev/pre-delete"), false)
	}
	f.Fuzz(func(t *testing.T, data string, disarm bool) {
		// As a stored value it must just not panic.
		_, _ = record.Decode([]byte(data))

		original := pack(data)
		decoded, err := record.Decode(original)
		if err != nil {
			return
		}
		edits := slices.Repeat(sealed, len(decoded.Manifest.Entries()))
		stored, err := decoded.Encode(edits, record.Disarm{Pre: disarm})
		if err != nil {
			return
		}
		must(record.Decode(stored))
		want, err := helmReads(original)
		if err != nil {
			return
		}
		expect(want, edits, disarm)
		if diff := diffReleases(want, must(helmReads(stored))); diff != "" {
			t.Fatalf("what Helm reads (-want +got):\n%s", diff)
		}
	})
}
