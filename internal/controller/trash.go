package controller

import (
	"context"
	"net/http"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/guard"
)

// tendsTrash is true in the one shard that looks after all volumes.
func (r *reconciler) tendsTrash() bool { return r.index.shard.has(object.Namespace) }

// Event implements reclaim.Controller.
func (r *reconciler) Event(event engine.Event) { r.reporter.Event(event) }

// FreshSettings implements reclaim.Controller.
func (r *reconciler) FreshSettings(ctx context.Context) (object.Settings, error) {
	settings := r.Settings()
	installed, err := guard.Installed(ctx, r.client)
	if installed != nil {
		settings = *installed
		r.guard.override(&settings)
	}
	return settings, err
}

// holdsVolumes is a check behind /readyz. Only the leader makes the hold, so a standby that waited for it would stop the
// rollout that replaces a release with none.
func (r *reconciler) holdsVolumes(*http.Request) error {
	if !r.started.Load() || !r.tendsTrash() {
		return nil
	}
	return r.trash.Ready()
}
