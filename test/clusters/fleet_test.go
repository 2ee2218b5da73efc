// Package clusters holds a preview from a management cluster against what Fleet's real controllers and agents then delete.
package clusters

import (
	"os"
	"testing"
	"testing/fstest"

	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

func TestWhatDeletingAGitRepoTakesOnEachCluster(t *testing.T) {
	m := fleetrig.StartManager(t)
	// The management cluster is a target too, and has no Keeper, so it is the control.
	hub, edge := m.StoryIn(t, "shop"), world.Fresh(t).StoryIn(t, "shop")
	_, err := edge.Install(t.Context())
	edge.Check(err)
	edge.Controller, err = edge.World.Run(t.Context())
	edge.Check(err)
	m.Register(hub.World, "hub")
	m.Register(edge.World, "edge")
	hub.DiskClass()
	directory := t.TempDir()
	m.Check(os.CopyFS(directory, fstest.MapFS{
		"db/fleet.yaml":    {Data: []byte("defaultNamespace: shop")},
		"db/claim.yaml":    {Data: []byte(edge.DiskClaim("data", `annotations: {keeper.dev/keep: "true"}`))},
		"cache/fleet.yaml": {Data: []byte("defaultNamespace: shop\nhelm: {releaseName: redis}")},
		"cache/claim.yaml": {Data: []byte(edge.DiskClaim("cache", ""))},
	}))
	m.Push("shop", directory)
	lost := []world.Disk{hub.Fill(hub.Claim("data")), hub.Fill(hub.Claim("cache"))}
	kept, trashed := edge.Fill(edge.Claim("data")), edge.Fill(edge.Claim("cache"))
	m.AwaitReady(m.BundleRef("shop", "db"), m.BundleRef("shop", "cache"))
	edge.Sealed("shop-db", edge.Claim("data"))

	contexts := m.Contexts("rancher", map[string]string{"rancher": hub.Kubeconfig, "far": edge.Kubeconfig})
	ran := m.Keeper("preview", "gitrepo/shop", contexts, "--all-contexts", "--fail-on", "loss")
	m.Contains(ran.Stdout, "2 disks (2Gi) DESTROYED", "1 disk (1Gi) to the trash", "data, 1Gi: sealed", "In all:", "2 clusters: 1 protected, 1 not protected.")
	if ran.Code != 2 {
		t.Fatalf("exit %d, want 2:\n%s%s", ran.Code, ran.Stdout, ran.Stderr)
	}
	m.Contains(m.Keeper("preview", "gitrepo/shop", contexts, "--contexts", "rancher").OK(), "Not seen", "cluster fleet-default/edge")
	m.Keeper("keep", "gitrepo/shop", "--dry-run").Fails("keeper keep release/redis -n shop --dry-run", "keeper keep release/shop-db -n shop --dry-run")

	m.On(m.RepoRef("shop"), "delete", "--wait=false").OK()
	for _, disk := range lost {
		disk.Wiped()
	}
	trashed.Trashed()
	edge.NoRecords("shop-db")
	kept.Intact()
	m.Contains(m.Keeper("list", "-A", contexts, "--all-contexts").OK(), "release/shop-db (gone)")
	m.Contains(m.Keeper("trash", "list", "-A", contexts, "--all-contexts").OK(), "release/redis")
}
