package install

import (
	"context"
	"fmt"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/graph"
)

// Unmanaged returns an error that names the tool which applies Keeper, if one does.
// That tool would undo a command's changes, or trip over them.
func Unmanaged(ctx context.Context, client cluster.Cluster) error {
	// A sidecar has no Deployment, and people run the command just when the guard is gone.
	refs, reader := []object.Ref{object.GuardPolicy, object.Controller}, graph.New(client, object.Guard{}, nil)
	seen := client.Live().Look(ctx, refs)
	for _, ref := range refs {
		if why := seen[ref].Unreadable; why != "" {
			return fmt.Errorf("cannot tell what manages %s: %s", ref, why)
		}
		o := seen[ref].Object
		if o == nil || ref != object.GuardPolicy && Foreign(ref, o.Labels) {
			continue
		}
		if err := graph.Ask(ctx, reader, func(g *cascade.Graph) error {
			switch manager, gaps := g.AppliedBy(o); {
			case len(gaps) > 0:
				return fmt.Errorf("cannot tell what manages %s: %s cannot be read: %s", ref, gaps[0].Kind, gaps[0].Why)
			case manager != "":
				return fmt.Errorf("this installation of Keeper belongs to %s", manager)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
