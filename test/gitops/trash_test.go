package gitops

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

func (s story) diskClaim(name, size, metadata string) string {
	return s.document("v1", "PersistentVolumeClaim", name, metadata,
		"spec: {storageClassName: "+s.DiskClass()+", accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}}")
}

func TestARenameLeavesTheAppOnAnEmptyVolumeAndTheTrashHasTheOld(t *testing.T) {
	withControls(t, func(s story) {
		a := s.deploy("db", options{}, s.diskClaim("db-data", "1Gi", ""))
		s.Kubectl("patch", "storageclass", s.DiskClass(), "-p", `{"allowVolumeExpansion":true}`).OK()
		old := s.Fill(s.Claim("db-data"))

		s.Commit(paths{"db": {s.diskClaim("orders-data", "1Gi", "labels: {version: one}")}})
		a.Green()
		empty := s.Fill(s.Claim("orders-data"))
		if old.Survives(); s.Bare {
			return
		}

		restore := []string{"trash", "restore", "pvc/db-data", "--as", "orders-data"}
		s.Keeper(restore...).Fails("--replace")
		s.Contains(s.Keeper(append(restore, "--replace")...).OK(), "is replaced", empty.Volume.Name)
		old.ReadThrough(empty.Claim)
		empty.Trashed()

		// The tool takes the claim for its own: it changes it, and prunes it.
		s.Commit(paths{"db": {s.diskClaim("orders-data", "2Gi", "labels: {version: two}")}})
		a.Green()
		s.Contains(s.On(empty.Claim, "get", "-o", "jsonpath={.metadata.labels}{.spec.resources}").OK(), "two", "2Gi")
		old.ReadThrough(empty.Claim)
		s.Commit(paths{"db": {s.configMap("other", "")}})
		a.Green()
		old.Trashed()
	})
}

func TestAWholeAppComesBackFromTheTrash(t *testing.T) {
	eachTool(t, true, func(t *testing.T, tool gitopsrig.Name) {
		s := begin(worlds.Kept.Story(t), tool)
		a := s.deploy("db", options{}, s.diskClaim("first", "1Gi", ""), s.diskClaim("second", "1Gi", ""))
		disks := []world.Disk{s.Fill(s.Claim("first")), s.Fill(s.Claim("second"))}
		stranger := s.NewDisk("stranger", "")
		for _, d := range disks {
			d.Annotated(trash.NoteKey)
		}
		a.Delete()
		s.On(stranger.Claim, "delete").OK()
		for _, d := range append(disks, stranger) {
			d.Trashed()
		}

		if out := s.Keeper("trash", "restore", world.Arg(a.Ref)).OK(); strings.Count(out, "is restored") != len(disks) {
			s.Fatalf("want the app's two claims:\n%s", out)
		}
		s.Create(tool, "db", options{}).Green()
		for _, d := range disks {
			d.ReadThrough(d.Claim)
		}
		stranger.Trashed()
	})
}
