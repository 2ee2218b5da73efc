package request

import (
	"context"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// AwaitedByForce returns a test of whether a Kustomization with force on may be waiting to delete an object and create it anew.
// It reads the Kustomizations once.
func AwaitedByForce(client cluster.Cluster) func(context.Context, *object.Object) bool {
	known := kustomizations{Session: &Session{Client: client}, places: map[string]kustomizationList{}}
	return func(ctx context.Context, o *object.Object) bool { return known.threat(ctx, o) != "" }
}
