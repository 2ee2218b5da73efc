package guard

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// Read tells whether the guard is on, going by its objects. It only reads.
// If the policy cannot be read it returns the error, and beside it what can be assumed.
func Read(ctx context.Context, client cluster.Cluster) (object.Guard, error) {
	settings, err := Installed(ctx, client)
	if err != nil {
		// Keeper's kinds come with its guard, and anyone may see them.
		if kind, _ := client.Kinds().Lookup(cluster.RetentionKind.GroupKind()); kind == nil {
			return object.Guard{}, err
		}
		return object.Guard{Installed: true, Bound: true, Assumed: phrase.Cause(err) + ", so Keeper's default settings are assumed"}, err
	}
	if settings == nil {
		return object.Guard{}, nil
	}
	// Everyone may get the binding, and the controller may list it.
	var binding app.Lookup
	if binding.Object, err = client.Get(ctx, object.GuardBinding); err != nil && !apierrors.IsNotFound(err) {
		binding = cluster.LookAt(ctx, client, object.GuardBinding)
	}
	state := object.Guard{Installed: true, Bound: binding.Object != nil, Settings: *settings}
	if binding.Unreadable != "" {
		state.Bound, state.Assumed = true, "for its binding "+binding.Unreadable+", so it is assumed to be enforced"
	}
	return state, nil
}

// Try is Read for a command that writes, and is about to promise that a keep holds. It also tries the canary, and assumes
// no guard that it cannot see. If Keeper's kinds are there all the same, Assumed says so.
func Try(ctx context.Context, client cluster.Cluster) (object.Guard, error) {
	state, err := Read(ctx, client)
	switch {
	case apierrors.IsForbidden(err) && state.Installed:
		return object.Guard{Assumed: "you may not read it. Either Keeper has been removed, or an administrator has to bind you to the ClusterRole keeper-settings"}, nil
	case apierrors.IsForbidden(err):
		return object.Guard{}, nil
	case err != nil:
		return object.Guard{}, err
	}
	state.Bound = state.Bound && !errors.Is(Check(ctx, client), ErrNotEnforced)
	return state, nil
}
