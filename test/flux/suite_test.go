// Package flux tells users' stories under Flux, on a real control plane. See fluxrig for which helm-controller runs.
package flux

import (
	"context"
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

var (
	worlds world.Pair
	rigs   = map[*world.World]*fluxrig.Rig{}
)

func TestMain(m *testing.M) {
	worlds.Main(m, func(ctx context.Context, w *world.World) (err error) {
		rigs[w], err = fluxrig.Start(ctx, w)
		return err
	})
}

type spec = helmv2.HelmReleaseSpec

// story is a story with Flux in it.
type story struct {
	*world.Story
	flux *fluxrig.Flux
}

func withFlux(s *world.Story) story { return story{s, rigs[s.World].In(s)} }

// withControl tells a story with Keeper and without.
func withControl(t *testing.T, tell func(story)) {
	t.Helper()
	t.Parallel()
	alone(t, tell)
}

// alone is withControl for a story that stops the shared controller, and so runs beside no other.
func alone(t *testing.T, tell func(story)) {
	t.Helper()
	worlds.Both(t, func(s *world.Story) { tell(withFlux(s)) })
}

// withKeeper begins a story that is not about survival.
func withKeeper(t *testing.T) story {
	t.Helper()
	t.Parallel()
	return withFlux(worlds.Kept.Story(t))
}

// pruneDisabled gives the chart's claim the marker that Flux itself honours only in a Kustomization.
func pruneDisabled() world.Values { return world.Annotated(fluxrig.PruneKey, "disabled") }

// claimTemplate is one more claim for the chart, with that marker and with more lines of metadata.
func claimTemplate(name, metadata string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: %s
  annotations: {%s: disabled}
  %s
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
`, name, fluxrig.PruneKey, metadata)
}

// deploy applies a HelmRelease and waits until it is Ready.
func (s story) deploy(name string, values world.Values, change func(*spec)) {
	s.Helper()
	s.flux.Apply(name, values, change)
	s.flux.Ready(name)
}

// annotate is kubectl annotate without the time that a process takes.
func (s story) annotate(ref object.Ref, key, value string) {
	s.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	s.Check(s.Client.Patch(s.Context(), s.Get(ref), client.RawPatch(types.MergePatchType, patch), client.FieldOwner("kubectl-annotate")))
}

// annotated waits until the object's annotation has the value, where empty means none.
func (s story) annotated(ref object.Ref, key, value string) {
	s.Helper()
	s.Eventually(func() error {
		if got := s.Get(ref).GetAnnotations()[key]; got != value {
			return fmt.Errorf("%s has %s=%q, want %q", ref, key, got, value)
		}
		return nil
	})
}

// guarded waits until the keeps hold as they do under Flux, with no seal.
func (s story) guarded(release string, refs ...object.Ref) {
	s.Helper()
	s.Holds(release, v1alpha1.StateGuarded, refs...)
}

// removed waits until the HelmRelease has gone, and with it its records and the ConfigMap that nothing keeps.
func (s story) removed(name string) {
	s.Helper()
	s.Gone(s.flux.Ref(name), s.Ref("ConfigMap", name+"-config"))
	s.NoRecords(name)
}

// remove deletes the HelmRelease db and waits until it is removed.
func (s story) remove() {
	s.Helper()
	s.flux.Delete("db")
	s.removed("db")
}

// settledAt asserts that Flux is Ready and stays at the revision.
func (s story) settledAt(name string, revision int) {
	s.Helper()
	if got := s.flux.Settled(name).Status.History.Latest().Version; got != revision {
		s.Fatalf("HelmRelease %s has settled at revision %d, want %d", name, got, revision)
	}
}
