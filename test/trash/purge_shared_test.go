package trash

import (
	"errors"
	"fmt"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/trashcan"
	"keeper.dev/keeper/test/internal/world"
)

func TestVolumesThatShareADiskArePurgedOnlyTogether(t *testing.T) {
	s := withKeeper(t)
	d := s.NewDisk("data", "")
	twin := world.ClusterRef("PersistentVolume", s.NS+"-twin")
	s.Apply(fmt.Sprintf(`apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s, annotations: {pv.kubernetes.io/provisioned-by: kubernetes.io/host-path}}
spec: {storageClassName: %[2]s, persistentVolumeReclaimPolicy: Delete, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
  hostPath: {path: %[3]s}, claimRef: {namespace: %[2]s, name: twin}}
---
%[4]s`, twin.Name, s.NS, d.Folder, claimNaming(s, "twin", world.Disk{Volume: twin})))
	d.ReadThrough(s.Claim("twin"))
	loseClaim(s, d)
	purging(s, "--all", "--yes").Fails("not purged")
	s.Kubectl("delete", "pvc/twin").OK()
	purging(s, "pvc/data", "--yes").Fails("not purged")
	d.Trashed()

	purging(s, "pvc/data", "pvc/twin", "--yes").OK()
	d.Wiped()
	s.Gone(twin)
}

func TestTheRenewalOfADeletedVolumeCanBeKilledAfterAnyWrite(t *testing.T) {
	t.Parallel()
	for i, write := range []string{"create", "record", "retain"} {
		t.Run(write, func(t *testing.T) {
			if write != "create" {
				world.OnlyInFull(t)
			}
			s := withKeeper(t)
			d := s.NewDisk("data", "")
			s.On(d.Volume, "delete", "--wait=false").OK()
			s.On(d.Claim, "delete").OK()
			due := d.Annotated(trash.PurgeAtKey)

			api, err := cluster.Dial(s.Config)
			s.Check(err)
			writes := 0
			client, err := cluster.New(&hooked{API: api, after: func(string) error {
				if writes++; writes > i {
					return errors.New("killed")
				}
				return nil
			}}, adapters.All())
			s.Check(err)
			c, err := trashcan.Read(s.Context(), client.Listing(""), object.Settings{})
			s.Check(err)
			v := trash.ReadVolume(c.Vocabulary, d.PV())
			if _, err := trashcan.Renew(s.Context(), client, c, trash.Rules{}, v); err == nil {
				s.Fatalf("the renewal has ended after %d writes", writes)
			}
			if write != "create" {
				s.Contains(s.Kubectl("get", "pv", trashcan.RenewedName(v), "-o", "jsonpath={.metadata.annotations}").OK(), due)
			}

			restoring(s, "pvc/data").OK()
			d.ReadThrough(d.Claim)
			s.Gone(d.Volume)
			s.Contains(s.Kubectl("get", "pv", trashcan.RenewedName(v), "-o", "jsonpath={.spec.persistentVolumeReclaimPolicy}").OK(), "Delete")
		})
	}
}
