package uninstall

import (
	"context"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
)

// LeftVolume is a volume in the trash.
type LeftVolume struct {
	Volume string     `json:"volume"`
	Claim  object.Ref `json:"claim"`
	Size   string     `json:"size"`
	// Restore and Purge are commands, which need no installation.
	Restore string `json:"restore"`
	Purge   string `json:"purge"`
}

// InTrash lists the volumes in the trash.
func InTrash(ctx context.Context, client cluster.Cluster) ([]LeftVolume, error) {
	return (&disks{Removal: &Removal{Client: client}}).left(ctx)
}

// left lists the volumes in the trash, or in a dry run those that would be.
func (d *disks) left(ctx context.Context) (volumes []LeftVolume, err error) {
	c, err := d.read(ctx)
	if err != nil {
		return nil, err
	}
	for _, v := range c.Volumes {
		if d.inTrash(c, v) {
			volumes = append(volumes, LeftVolume{v.Name, v.Claim, v.Size().String(), v.RestoreCommand(), v.PurgeCommand()})
		}
	}
	return volumes, nil
}

func (d *disks) inTrash(c *trash.Cluster, v *trash.Volume) bool {
	if action := d.pretended[v.Name]; action != "" {
		return action == actionTrashed
	}
	return v.Record != nil && c.Stage(v) != trash.Purging
}
