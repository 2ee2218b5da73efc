package fleetrig

import (
	"os"
	"testing"
	"testing/fstest"

	"keeper.dev/keeper/test/internal/world"
)

func TestAGitRepoReachesADownstreamClusterAndLeavesIt(t *testing.T) {
	m := StartManager(t)
	edge := world.Fresh(t).Story(t)
	m.Register(edge.World, "edge")
	push := func(name string) {
		directory := t.TempDir()
		m.Check(os.CopyFS(directory, fstest.MapFS{
			"db/fleet.yaml":  {Data: []byte("defaultNamespace: " + edge.NS)},
			"db/config.yaml": {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}")},
		}))
		m.Push("shop", directory)
		edge.Get(edge.Ref("ConfigMap", name))
		m.AwaitReady(m.BundleRef("shop", "db"), m.RepoRef("shop"), m.ClusterRef("edge"))
	}
	push("first")
	push("second")
	edge.Gone(edge.Ref("ConfigMap", "first"))

	m.On(m.RepoRef("shop"), "delete", "--wait=false").OK()
	edge.Gone(edge.Ref("ConfigMap", "second"))
	m.Gone(m.BundleRef("shop", "db"), m.RepoRef("shop"))
}
