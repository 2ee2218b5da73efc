package trash

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/world"
)

const (
	patchToRetain = `{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`
	patchToDelete = `{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`
)

// claimNaming asks for the disk's volume by its name.
func claimNaming(s *world.Story, name string, d world.Disk) string {
	return strings.Replace(s.DiskClaim(name, ""), "spec: {", "spec: {volumeName: "+d.Volume.Name+", ", 1)
}

// These are the writes of each program, in their order, as read in its source.
func TestMoversStillMoveVolumes(t *testing.T) {
	for name, move := range map[string]func(*world.Story, world.Disk){
		"Velero and pvmigrate and CDI's transfer": func(s *world.Story, d world.Disk) {
			s.On(d.Volume, "patch", "-p", patchToRetain).OK()
			s.On(d.Claim, "delete").OK()
			s.Apply(claimNaming(s, "data", d))
			s.On(d.Volume, "patch", "-p", `{"spec": {"claimRef": {"name": "data", "uid": null, "resourceVersion": null}}}`).OK()
			d.ReadThrough(s.Claim("data"))
			s.On(d.Volume, "patch", "-p", patchToDelete).OK()
		},
		"the populators and CDI's clones": func(s *world.Story, d world.Disk) {
			s.Apply(claimNaming(s, "data", d))
			s.On(d.Volume, "patch", "-p", fmt.Sprintf(`{"spec": {"claimRef": {"name": "data", "uid": %q, "resourceVersion": null}}}`, s.Get(s.Claim("data")).GetUID())).OK()
			awaitField(s, d.Claim, "{.status.phase}", "Lost")
			s.On(d.Claim, "delete").OK()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := withKeeper(t)
			d := s.NewDisk("prime-0b1c2d3e-0000-4000-8000-0123456789ab", "")
			d.Annotated(trash.LetGoKey)
			move(s, d)
			d.ReadThrough(s.Claim("data"))
			// What let the volume go with its temporary claim must not do so with the real one.
			s.Kubectl("delete", "pvc/data").OK()
			d.Trashed()
		})
	}
}

func TestVolumeInAChartIsLeftToItsTool(t *testing.T) {
	h := withKeeper(t).Helm(4)
	folder := h.NewDisk("source", "").Folder
	h.Deploy("db", world.Values{Extra: []string{fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s},
  spec: {hostPath: {path: %[2]s/own}, storageClassName: own-%[1]s, persistentVolumeReclaimPolicy: Delete, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}`, h.NS, folder),
		strings.Replace(h.DiskClaim("own", ""), "storageClassName: ", "storageClassName: own-", 1)}}).OK()
	awaitField(h.Story, h.Claim("own"), "{.status.phase}", "Bound")
	h.Do("uninstall", "db", "--wait", "--timeout=2m").OK()
	h.Gone(world.ClusterRef("PersistentVolume", h.NS))
}

func TestVolumeInTheTrashIsProtectedAndCanBeBoundByHand(t *testing.T) {
	s := withKeeper(t)
	d := s.NewDisk("data", "")
	s.On(d.Claim, "delete").OK()
	d.Trashed()

	s.On(d.Volume, "delete").Fails("would leave its disk behind", "keeper trash purge "+"pv/"+d.Volume.Name)
	s.On(d.Volume, "patch", "-p", patchToDelete).Fails("would wipe its disk", "keeper trash restore")
	s.On(d.Volume, "patch", "-p", `{"metadata": {"annotations": null}, "spec": {"persistentVolumeReclaimPolicy": "Delete", "claimRef": {"uid": null}}}`).Fails("would wipe its disk")
	s.Kubectl("create", "clusterrolebinding", s.NS, "--clusterrole=cluster-admin", "--serviceaccount="+s.NS+":storage").OK()
	s.Eventually(func() error {
		if ran := s.On(d.Volume, "delete", "--dry-run=server", "--as=system:serviceaccount:"+s.NS+":storage"); ran.Code != 0 {
			return fmt.Errorf("a storage system may not delete its own volume: %s", ran.Stderr)
		}
		return nil
	})

	s.Apply(claimNaming(s, "rescued", d))
	s.Contains(awaitEventOn(s, s.Claim("rescued"), "VolumeInTrash"), "keeper trash restore pvc/data", "--replace --as rescued", "keeper trash purge")
	s.On(d.Volume, "patch", "-p", `{"spec": {"claimRef": null}}`).OK()
	d.ReadThrough(s.Claim("rescued"))
	awaitField(s, d.Volume, `{.spec.persistentVolumeReclaimPolicy} {.metadata.annotations.keeper\.dev/trashed}`, "Delete ")
	s.Kubectl("delete", "pvc/rescued").OK()
	d.Trashed()

	s.On(d.Volume, "delete", "--as=system:serviceaccount:"+s.NS+":storage").OK()
	s.Contains(awaitEventOn(s, d.Volume, "DiskLeftBehind"), d.Folder)
}
