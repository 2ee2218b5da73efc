package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

// Await returns once Keeper's kinds are served and the guard denies, or in audit mode does not.
func Await(ctx context.Context, client cluster.Cluster, settings object.Settings) error {
	var pending error
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		switch err := guard.Check(ctx, client); {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case !settings.Audit:
			pending = err
		case errors.Is(err, guard.ErrNotEnforced):
			pending = nil
		default:
			pending = errors.Join(errors.New("the guard does not yet merely warn"), err)
		}
		for _, name := range []string{cluster.RetentionKind.Kind, "KeepPolicy", "ClusterKeepPolicy", "TrashPolicy"} {
			if kind, _ := client.Live().Kind(schema.GroupKind{Group: cluster.RetentionKind.Group, Kind: name}); kind == nil {
				pending = fmt.Errorf("the cluster does not serve %s yet", name)
			}
		}
		return pending == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for the installation: %w", errors.Join(pending, err))
	}
	return nil
}
