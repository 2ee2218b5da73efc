// Package helmop tells users' stories under operator-sdk's real helm-operator.
package helmop

import (
	"context"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/test/internal/helmoprig"
	"keeper.dev/keeper/test/internal/world"
)

var (
	worlds world.Pair
	// operators has the operator that each world's stories share.
	operators = map[*world.World]*helmoprig.Operator{}
)

func TestMain(m *testing.M) {
	worlds.Main(m, func(ctx context.Context, w *world.World) (err error) {
		operators[w], err = helmoprig.Install(ctx, w, "charts.example.com")
		return err
	})
}

var (
	background = []metav1.DeletionPropagation{metav1.DeletePropagationBackground}
	foreground = []metav1.DeletionPropagation{metav1.DeletePropagationForeground}
)

// withControl tells a story with Keeper and without.
func withControl(t *testing.T, tell func(*world.Story)) {
	t.Helper()
	t.Parallel()
	worlds.Both(t, tell)
}

// eachPropagation is withControl for each way to delete a resource.
// `make test` runs only the usual ones, as the operator's every pass is slow.
func eachPropagation(t *testing.T, usual []metav1.DeletionPropagation, tell func(*world.Story, metav1.DeletionPropagation)) {
	t.Helper()
	t.Parallel()
	for _, propagation := range world.Propagations() {
		t.Run(string(propagation), func(t *testing.T) {
			if !slices.Contains(usual, propagation) {
				world.OnlyInFull(t)
			}
			withControl(t, func(s *world.Story) { tell(s, propagation) })
		})
	}
}
