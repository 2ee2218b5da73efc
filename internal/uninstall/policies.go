package uninstall

import (
	"context"
	"errors"
	"fmt"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/internal/policy"
)

// disownPolicies takes Ready from the policies, which stay. No controller will, and the tools that have applied them would stay green.
func (r *Removal) disownPolicies(ctx context.Context) error {
	if r.DryRun {
		return nil
	}
	return until(ctx, func() (pending, failed error) {
		err := policy.Disown(ctx, r.Client)
		switch {
		case errors.Is(err, app.ErrStale):
			return err, nil
		case err != nil:
			return nil, fmt.Errorf("say in the status of policies that they no longer hold: %w", err)
		}
		return nil, nil
	})
}
