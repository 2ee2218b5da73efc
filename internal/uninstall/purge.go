package uninstall

import (
	"context"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/trashcan"
)

// PlanPurge says which disks PurgeTrash would delete, and which it would leave. It writes nothing.
func (r *Removal) PlanPurge(ctx context.Context) (*trashcan.Purge, error) {
	d, err := r.openDisks(ctx)
	if err != nil {
		return nil, err
	}
	return d.planPurge(ctx)
}

func (d *disks) planPurge(ctx context.Context) (*trashcan.Purge, error) {
	c, err := d.read(ctx)
	if err != nil {
		return nil, err
	}
	volumes := trashcan.Purgeable(c, "")
	for _, v := range volumes {
		// With the controller away, nothing has noted that on the volume.
		v.KeptClaim = v.KeptClaim || d.keptClaim(ctx, c, v) != nil
	}
	return trashcan.PlanPurge(c, volumes, false), nil
}

// purge returns once the provisioners have deleted the disks that may go. It tells of the others.
func (d *disks) purge(ctx context.Context) error {
	plan, err := d.planPurge(ctx)
	if err != nil {
		return err
	}
	going := plan.Going()
	if !d.DryRun {
		err = plan.Run(ctx, d.Client, d.guard.Settings)
	}
	for _, v := range plan.Volumes {
		step := Step{Action: actionLeft, Ref: object.NewRef(object.VolumeKind, "", v.Volume), Because: v.Left}
		if v.Left == "" {
			step.Action = actionPurged
			d.pretend(step)
		}
		d.Did(step)
	}
	if slices.ContainsFunc(going, func(v *trashcan.Purged) bool { return v.Left != "" }) {
		return fmt.Errorf("the trash's admission policy stays, since the trash is not empty: %w", err)
	}
	return nil
}
