package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// SnapshotEtcd saves etcd's files for RestoreEtcd. It stops kube-apiserver and etcd meanwhile.
func (c *Cluster) SnapshotEtcd(ctx context.Context) error {
	return c.copyEtcd(ctx, c.path("etcd"), c.path("snapshot"))
}

// RestoreEtcd takes the cluster back to the last snapshot, with its resource versions, as etcdutl does
// without --bump-revision. kube-controller-manager is not restarted, and may stay blind.
func (c *Cluster) RestoreEtcd(ctx context.Context) error {
	return c.copyEtcd(ctx, c.path("snapshot"), c.path("etcd"))
}

func (c *Cluster) copyEtcd(ctx context.Context, from, to string) error {
	etcd := c.env.ControlPlane.Etcd
	if err := errors.Join(c.StopAPIServer(), etcd.Stop()); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(to), os.CopyFS(to, os.DirFS(from)), etcd.Start()); err != nil {
		return fmt.Errorf("copy etcd's files: %w", err)
	}
	return c.StartAPIServer(ctx)
}
