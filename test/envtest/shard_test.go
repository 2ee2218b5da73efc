package envtest

import (
	"fmt"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// It replaces the shared controller, so it runs beside no other.
func TestTwoShardsSplitTheReleases(t *testing.T) {
	west := worlds.Kept.Story(t).Helm(4)
	east := west.Beside("east").Helm(4)
	west.StopKeeper()
	shard := func(flag string) *world.Controller {
		c, err := west.World.Run(t.Context(), "--enable-leader-election", flag+"="+west.NS)
		west.Check(err)
		t.Cleanup(func() { west.Check(c.Stop()) })
		return c
	}
	abroad := east.Ref("ConfigMap", "abroad")
	west.Deploy("db", world.Values{Extra: []string{"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: abroad, namespace: " + east.NS + "}"}}).OK()
	east.Deploy("db", world.Values{}).OK()
	west.Mark(west.Claim("db-data"), abroad, east.Claim("db-data"))

	first := shard("--shard-namespaces")
	west.Sealed("db", west.Claim("db-data"), abroad)
	west.Check(first.Rest(t.Context()))
	east.Untouched(east.Claim("db-data"))

	second := shard("--shard-except")
	east.Sealed("db", east.Claim("db-data"))
	west.Check(second.Rest(t.Context()))
	west.Check(first.Rest(t.Context()))
	if strings.Contains(second.Log(), `"release":"`+west.NS+"/") {
		t.Errorf("the second shard has worked on the first one's release:\n%s", second.Log())
	}
	west.Eventually(func() error {
		var leases coordinationv1.LeaseList
		west.Check(west.Client.List(t.Context(), &leases, client.InNamespace(object.Namespace)))
		held := 0
		for _, lease := range leases.Items {
			if holder := lease.Spec.HolderIdentity; holder != nil && *holder != "" {
				held++
			}
		}
		if held != 2 {
			return fmt.Errorf("%d leases are held, not two", held)
		}
		return nil
	})

	kept := west.Note(west.Claim("db-data"), abroad, east.Claim("db-data"))
	west.Do("uninstall", "db").OK()
	east.Do("uninstall", "db").OK()
	kept.Remain()
}
