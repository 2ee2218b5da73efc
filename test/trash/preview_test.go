package trash

import (
	"encoding/json"
	"testing"
	"time"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/world"
)

// foreseen previews a deletion, asserts the exit code of --fail-on loss, and returns the losses by their claims.
func foreseen(s *world.Story, target object.Ref, code int) map[object.Ref]cascade.Loss {
	s.Helper()
	ran := s.Keeper("preview", world.Arg(target), "-o", "json", "--fail-on", "loss")
	if ran.Code != code {
		s.Fatalf("the preview exits %d, want %d:\n%s%s", ran.Code, code, ran.Stdout, ran.Stderr)
	}
	var result cascade.Result
	s.Check(json.Unmarshal([]byte(ran.Stdout), &result))
	losses := map[object.Ref]cascade.Loss{}
	for _, loss := range result.DataLoss {
		losses[loss.Ref] = loss
	}
	return losses
}

func TestAPreviewTellsWhichDisksGoToTheTrash(t *testing.T) {
	withControl(t, func(s *world.Story) {
		namespace := world.ClusterRef("Namespace", s.NS)
		plain, deleted := s.NewDisk("plain", ""), s.NewDisk("deleted", "")
		temporary := s.NewDisk("volsync-db-src", "labels: {volsync.backube/cleanup: x}")
		s.On(deleted.Volume, "delete", "--wait=false").OK()

		losses := foreseen(s, namespace, 2)
		want := map[world.Disk]cascade.Disk{plain: cascade.DiskTrashed, deleted: cascade.DiskTrashed, temporary: cascade.DiskWiped}
		if s.Bare {
			want[plain], want[deleted] = cascade.DiskWiped, cascade.DiskWiped
		} else {
			foreseen(s, plain.Claim, 0)
			ran := s.Keeper("preview", world.Arg(plain.Claim), "--fail-on", "data")
			if s.Contains(ran.Stdout, "goes to the trash until "); ran.Code != 2 {
				s.Errorf("--fail-on data exits %d", ran.Code)
			}
		}
		for disk, fate := range want {
			if got := losses[disk.Claim].Disk; got != fate {
				s.Errorf("the disk of %s is foreseen as %q, want %q", disk.Claim, got, fate)
			}
		}

		s.On(namespace, "delete", "--wait=false").OK()
		temporary.Wiped()
		if plain.Survives(); s.Bare {
			return
		}
		for _, disk := range []world.Disk{plain, deleted} {
			purgeAt, err := time.Parse(time.RFC3339, disk.Annotated(trash.PurgeAtKey))
			if late := purgeAt.Sub(losses[disk.Claim].PurgeAt); err != nil || late < 0 || late > 10*time.Minute {
				s.Errorf("the purge of %s was foreseen for %s, and is at %s (%v)", disk.Claim, losses[disk.Claim].PurgeAt, purgeAt, err)
			}
			disk.Intact()
		}
		s.Contains(s.Keeper("preview", world.Arg(plain.Volume), "-n", "default").OK(), "refused  PersistentVolume", "keeper trash purge")
		s.On(plain.Volume, "delete").Fails("is in the trash")
	})
}

func TestAPreviewForeseesThatAKeptClaimsDiskOutlastsItsNamespace(t *testing.T) {
	s := withKeeper(t)
	namespace := world.ClusterRef("Namespace", s.NS)
	s.On(namespace, "annotate", object.KeepKey+"=false").OK()
	disk := s.NewDisk("data", `annotations: {keeper.dev/keep: "true"}`)
	if loss := foreseen(s, namespace, 0)[disk.Claim]; loss.Disk != cascade.DiskTrashed || !loss.PurgeAt.IsZero() {
		s.Errorf("the preview has %+v", loss)
	}
	s.On(namespace, "delete", "--wait=false").OK()
	if limit := disk.Trashed(); limit != 0 {
		s.Errorf("the volume has %s in the trash", limit)
	}
}
