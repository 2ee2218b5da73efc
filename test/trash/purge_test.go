package trash

import (
	"encoding/json"
	"fmt"
	"testing"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/trashcan"
	"keeper.dev/keeper/test/internal/world"
)

func purging(s *world.Story, args ...string) world.Ran {
	s.Helper()
	return s.Keeper(append([]string{"trash", "purge"}, args...)...)
}

func TestPurgeTakesOnlyWhatItMay(t *testing.T) {
	s := withKeeper(t)
	elsewhere := s.Beside("other")
	others := loseClaim(elsewhere, elsewhere.NewDisk("plain", ""))
	live, retained := s.NewDisk("live", ""), s.NewDisk("retained", "")
	s.On(retained.Volume, "patch", "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`).OK()
	s.On(retained.Claim, "delete").OK()
	var plain, kept, shared, forever world.Disk
	for name, d := range map[string]*world.Disk{"plain": &plain, "kept": &kept, "shared": &shared, "forever": &forever} {
		*d = loseClaim(s, s.NewDisk(name, ""))
	}
	s.On(kept.Volume, "annotate", "keeper.dev/keep=true").OK()
	s.On(forever.Volume, "annotate", "--overwrite", trash.PurgeAtKey+"=never").OK()
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s-twin},
  spec: {storageClassName: none, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: %s}}}`, s.NS, shared.Folder))

	purging(s, "pvc/plain").Fails("--yes")
	s.Contains(purging(s, "pvc/plain", "--dry-run").OK(), plain.Volume.Name, "1 disk would be deleted")
	purging(s, "pvc/live", "--yes").Fails("no volume")
	purging(s, "pvc/plain", "-A", "--yes").Fails("only with --all")
	refused := purging(s, world.Arg(live.Volume), world.Arg(retained.Volume), "--yes")
	refused.Fails("2 volumes not purged")
	s.Contains(refused.Stdout, "uses it", "its owner has set Retain")
	plain.Trashed()

	ran := purging(s, "--all", "--yes", "-o", "json")
	ran.Fails("3 volumes not purged", "it is kept", "names the same disk", "no time limit", "its owner has set Retain")
	if s.Find(plain.Volume) != nil {
		s.Error("the command has not waited for the provisioner")
	}
	plain.Wiped()
	var result struct{ Volumes []trashcan.Purged }
	s.Check(json.Unmarshal([]byte(ran.Stdout), &result))
	for _, v := range result.Volumes {
		if v.Gone != (v.Claim == "plain") || v.Gone == (v.Left != "") {
			s.Errorf("the result has %+v", v)
		}
	}
	for _, d := range []world.Disk{live, retained, kept, shared, forever, others} {
		d.Intact()
	}

	purging(s, "pvc/forever", "--yes").OK()
	forever.Wiped()
}

func TestPurgeOfAllCoversClaimsThatAreStillTerminating(t *testing.T) {
	s := withKeeper(t)
	d := s.NewDisk("data", "")
	runPodOn(s, "db", "data")
	s.On(d.Claim, "delete", "--wait=false").OK()
	restoring(s, "pvc/data").Fails("still terminating")

	ran := purging(s, "--all", "--yes", "--timeout=2s")
	ran.Fails("not purged")
	s.Contains(ran.Stdout, "its claim is still terminating")
	d.Intact()

	s.Kubectl("delete", "namespace", s.NS, "--wait=false").OK()
	ended := make(chan world.Ran)
	go func() { ended <- purging(s, "--all", "--yes") }()
	s.Kubectl("delete", "pod/db", "--force", "--ignore-not-found").OK()
	s.Contains((<-ended).OK(), "is purged")
	d.Wiped()
}
