package trash

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/restore"
	"keeper.dev/keeper/test/internal/world"
)

// loseClaim deletes the disk's claim once the controller has noted it, and waits until the volume is in the trash.
func loseClaim(s *world.Story, d world.Disk) world.Disk {
	s.Helper()
	d.Annotated(trash.NoteKey)
	s.On(d.Claim, "delete").OK()
	d.Trashed()
	return d
}

func restoring(s *world.Story, args ...string) world.Ran {
	s.Helper()
	return s.Keeper(append([]string{"trash", "restore"}, args...)...)
}

// isBack asserts, with no wait, all that a restore promises when it ends.
func isBack(s *world.Story, d world.Disk, claim object.Ref, policy corev1.PersistentVolumeReclaimPolicy) {
	s.Helper()
	pv := d.PV()
	if got := pv.Spec.PersistentVolumeReclaimPolicy; got != policy || pv.Status.Phase != corev1.VolumeBound || pv.Annotations[trash.RecordKey]+pv.Annotations[trash.RestoreKey] != "" {
		s.Fatalf("%s is %s with %s and %v, want Bound with %s and no record", d.Volume, pv.Status.Phase, got, pv.Annotations, policy)
	}
	d.ReadThrough(claim)
}

func chartWithClaim(s *world.Story, class string) string {
	s.Helper()
	dir := s.TempDir()
	s.Check(os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	s.Check(os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: db, version: 1.0.0}"), 0o600))
	s.Check(os.WriteFile(filepath.Join(dir, "templates", "claim.yaml"), []byte(`apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: db-data
  labels: {helm.sh/chart: db-{{ .Values.version | default 1 }}}
spec: {storageClassName: `+class+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.size | default "1Gi" }}}}}
`), 0o600))
	return dir
}

func TestHelmTakesARestoredClaimOverAndCanUpgradeIt(t *testing.T) {
	world.AlwaysRepeat(t)
	t.Parallel()
	world.EachHelm(t, func(t *testing.T, major int) {
		s := withKeeper(t)
		h, chart := s.Helm(major), chartWithClaim(s, s.DiskClass())
		s.Kubectl("patch", "storageclass", s.DiskClass(), "-p", `{"allowVolumeExpansion":true}`).OK()
		h.Do("install", "db", chart).OK()
		d := s.Fill(s.Claim("db-data"))
		d.Annotated(trash.NoteKey)
		s.Kubectl("delete", "namespace", s.NS, "--wait=false").OK()
		d.Trashed()
		s.Contains(s.Keeper("trash", "list").OK(), "db-data", "release/db", "1Gi", "Trashed", d.Volume.Name)

		// The Namespace is still terminating.
		s.Contains(restoring(s, "release/db").OK(), "Namespace "+s.NS+" is made again", "is restored")
		isBack(s, d, d.Claim, trash.Delete)
		h.Do("install", "db", chart, "--set", "version=2").OK()
		h.Do("upgrade", "db", chart, "--set", "version=3,size=2Gi").OK()
		s.Contains(s.On(d.Claim, "get", "-o", "jsonpath={.metadata.labels}{.spec.resources}").OK(), "db-3", "2Gi")
		d.ReadThrough(d.Claim)

		h.Do("uninstall", "db").OK()
		d.Trashed()
	})
}

func TestRestoreOfAWholeNamespaceSaysWhatItCannotDecide(t *testing.T) {
	s := withKeeper(t)
	older := loseClaim(s, s.NewDisk("twice", ""))
	newer := loseClaim(s, s.NewDisk("twice", ""))
	member := loseClaim(s, s.NewDisk("data-db-0", "labels: {app.kubernetes.io/instance: db}, annotations: {example.com/other: x}"))
	plain := loseClaim(s, s.NewDisk("plain", ""))

	before := plain.PV().ResourceVersion
	s.Contains(restoring(s, "PVC/Plain", "--dry-run").OK(), "would be restored", "Nothing has changed")
	if s.Find(plain.Claim) != nil || plain.PV().ResourceVersion != before {
		s.Fatal("a dry run has written")
	}
	restoring(s, "pvc/plian").Fails("no volume", "plain")
	restoring(s, "release/other").Fails("no volume of release/other")
	restoring(s, "secret/password").Fails("only volumes")
	restoring(s, "pvc/plain", "--volume", older.Volume.Name).Fails("was not the volume of")
	restoring(s, "pvc/plain", "--as", "elsewhere/plain").Fails("--as")
	restoring(s, "--all", "--as", "one").Fails("--as is the name of one claim")

	app := restoring(s, "release/db")
	s.Contains(app.OK()+app.Stderr, "data-db-0 is restored", "name no app", "/plain")
	s.Contains(restoring(s, "pvc/data-db-0").OK(), "already bound")
	isBack(s, member, member.Claim, trash.Delete)
	ran := restoring(s, "--all", "-o", "json")
	ran.Fails("several volumes", older.Volume.Name, newer.Volume.Name, "--volume")
	var result struct{ Claims []restore.Outcome }
	s.Check(json.Unmarshal([]byte(ran.Stdout), &result))
	if got := result.Claims; len(got) != 2 || !got[0].Restored || got[0].Volume != plain.Volume.Name || got[1].Restored || got[1].Error == "" {
		s.Fatalf("the result is %+v", got)
	}
	isBack(s, plain, plain.Claim, trash.Delete)

	restoring(s, "pvc/twice", "--volume", older.Volume.Name).OK()
	isBack(s, older, older.Claim, trash.Delete)
	s.Contains(restoring(s, "pvc/twice", "--volume", older.Volume.Name).OK(), "already bound")
	restoring(s, "pvc/twice").Fails("--replace", "--as")
	newer.Trashed()
}

func TestRestoreElsewhereCarriesNoOwnership(t *testing.T) {
	s := withKeeper(t)
	d := loseClaim(s, s.NewDisk("data", fmt.Sprintf(`labels: {kustomize.toolkit.fluxcd.io/name: db, kustomize.toolkit.fluxcd.io/namespace: %[1]s},
  annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: %[1]s}`, s.NS)))
	move := []string{"pvc/data", "--to-namespace", s.NS + "-new", "--as", "db-data"}
	restoring(s, move...).Fails("kubectl create namespace")
	there := s.Beside("new")
	there.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {persistentvolumeclaims: 0}}}")
	there.Kubectl("patch", "quota/none", "--subresource=status", "-p", `{"status":{"hard":{"persistentvolumeclaims":"0"},"used":{"persistentvolumeclaims":"0"}}}`).OK()
	s.Eventually(func() error {
		if restoring(s, append(move, "--dry-run")...).Code == 0 {
			return fmt.Errorf("the quota of %s is not in force", there.NS)
		}
		return nil
	})
	restoring(s, move...).Fails("exceeded quota")
	d.Trashed()

	there.Kubectl("delete", "quota/none").OK()
	s.Eventually(func() error {
		if ran := restoring(s, append(move, "--dry-run")...); ran.Code != 0 {
			return fmt.Errorf("%s", ran.Stderr)
		}
		return nil
	})
	s.Contains(restoring(s, move...).OK(), "keeper adopt pvc/db-data -n "+there.NS)
	claim := there.Claim("db-data")
	isBack(s, d, claim, trash.Delete)
	if now := there.Get(claim); len(now.GetLabels()) > 0 || now.GetAnnotations()[object.ReleaseNameKey] != "" {
		s.Fatalf("the claim has %v and %v", now.GetLabels(), now.GetAnnotations())
	}
	there.Keeper("adopt", "pvc/db-data", "--to", "release/orders").OK()
	there.Helm(4).Do("install", "orders", chartWithClaim(s, s.DiskClass()), "--set", "version=2").OK()
	d.ReadThrough(claim)
}

func TestRestoreWithNothingInstalled(t *testing.T) {
	t.Parallel()
	s := worlds.Bare.Story(t)
	d := s.NewDisk("data", "")
	s.On(d.Volume, "patch", "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`).OK()
	s.On(d.Claim, "delete").OK()
	listed := s.Keeper("trash", "list")
	s.Contains(listed.OK()+listed.Stderr, "Retained", "never", "Keeper is not installed")
	s.Keeper("trash", "purge", "pvc/data", "--yes").Fails("not purged")

	namesake := s.NewDisk("data", "")
	s.Contains(restoring(s, "pv/"+d.Volume.Name, "--replace").OK(), "is replaced", "keeper trash purge pv/"+namesake.Volume.Name)
	isBack(s, d, d.Claim, trash.Retain)
	namesake.Trashed()
	s.Keeper("trash", "purge", "--all", "--yes").OK()
	namesake.Wiped()
	d.Intact()
}

func TestHeldAndDeletedVolumesNeedNoController(t *testing.T) {
	s := worlds.Kept.Story(t)
	held, deleted, purged, both := s.NewDisk("held", ""), s.NewDisk("deleted", ""), s.NewDisk("purged", ""), s.NewDisk("deleted-and-purged", "")
	s.StopKeeper()
	s.Kubectl("delete", world.Arg(deleted.Volume), world.Arg(both.Volume), "--wait=false").OK()
	s.Kubectl("delete", "pvc", "--all").OK()
	held.Held()
	listed := s.Keeper("trash", "list")
	if s.Contains(listed.Stderr, "controller"); strings.Count(listed.OK(), "Held") != 4 {
		s.Fatalf("want four held volumes:\n%s", listed.Stdout)
	}

	s.Contains(restoring(s, "pvc", "held", "deleted").OK(), "was deleted too")
	isBack(s, held, held.Claim, trash.Delete)
	s.Gone(deleted.Volume)
	deleted.ReadThrough(deleted.Claim)
	renewed := s.On(deleted.Claim, "get", "-o", "jsonpath={.spec.volumeName}").OK()
	s.Contains(s.Kubectl("get", "pv", renewed, "-o", "jsonpath={.spec.persistentVolumeReclaimPolicy}").OK(), "Delete")

	s.Keeper("trash", "purge", "--all", "--yes").OK()
	purged.Wiped()
	both.Wiped()
	if left := s.Keeper("trash", "list").OK(); left != "" {
		s.Fatalf("the trash still has:\n%s", left)
	}
	held.Intact()
	deleted.Intact()
	s.StartKeeper()
}

func TestAClaimThatNamesTheVolumeOnlyNeedsTheBinding(t *testing.T) {
	s := withKeeper(t)
	d := loseClaim(s, s.NewDisk("data", ""))
	s.Apply(strings.Replace(s.DiskClaim("new", ""), "spec: {", "spec: {volumeName: "+d.Volume.Name+", ", 1))
	waiting := s.Get(s.Claim("new")).GetUID()

	_, command, _ := strings.Cut(s.Event(s.Claim("new"), "VolumeInTrash"), "run: keeper ")
	words := strings.Fields(command)
	s.Keeper(words[:slices.Index(words, ".")]...).OK()
	isBack(s, d, s.Claim("new"), trash.Delete)
	if s.Get(s.Claim("new")).GetUID() != waiting {
		s.Fatal("the claim was made anew")
	}
}
