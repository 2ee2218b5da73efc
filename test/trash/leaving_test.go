package trash

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// atStake has a disk in each state in which Keeper may be removed.
type atStake struct {
	// The volume of deletedToo has been deleted with its claim.
	trashed, deletedToo, held, inUse world.Disk
	// The claim of waiting is marked, in a terminating Namespace.
	waiting world.Disk
}

// putDisksAtStake stops the controller for good.
func putDisksAtStake(s *world.Story) (d atStake) {
	s.Helper()
	d.trashed, d.deletedToo, d.held, d.inUse = s.NewDisk("trashed", ""), s.NewDisk("deleted-too", ""), s.NewDisk("held", ""), s.NewDisk("in-use", "")
	d.inUse.Annotated(trash.NoteKey)
	s.On(d.deletedToo.Volume, "delete", "--wait=false").OK()
	s.Kubectl("delete", "pvc", "trashed", "deleted-too").OK()
	d.trashed.Trashed()
	d.deletedToo.Annotated(trash.RecordKey)

	s.Check(s.Controller.Stop())
	s.On(d.held.Claim, "delete").OK()
	d.held.Held()
	terminating := s.Beside("terminating")
	d.waiting = terminating.NewDisk("waiting", markedAtBirth)
	deleteNamespaces(terminating)
	refusalIn(terminating)
	return d
}

// holdIsGone waits until Kubernetes wipes a disk as it does without Keeper. That is the control for the disks that stay.
func holdIsGone(s *world.Story, inUse world.Disk) {
	s.Helper()
	s.Gone(guard.PolicyRef(guard.HoldName), guard.BindingRef(guard.HoldName))
	s.On(inUse.Claim, "delete").OK()
	inUse.Wiped()
}

func TestUninstallReleasesNoDisk(t *testing.T) {
	s := onItsOwn(t)
	s.Apply("{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: month}, spec: {retainFor: 30d}}")
	byPolicy := s.Beside("policy")
	keepClaimsByPolicy(byPolicy)
	d := putDisksAtStake(s)
	selected := byPolicy.NewDisk("selected", "")
	deleteNamespaces(byPolicy)
	mounted, podEnds := heldByAPod(s, "mounted")
	s.Contains(s.Keeper("install", "--trash=false", "--dry-run").OK(), "The trash is off", "until their time is up", d.trashed.Volume.Name)

	var dry struct{ Trash []struct{ Volume string } }
	s.Check(json.Unmarshal([]byte(s.Keeper("uninstall", "--dry-run", "-o", "json").OK()), &dry))
	s.Keeper("uninstall", "--purge-trash", "--yes").Fails("pv/"+d.waiting.Volume.Name+" cannot be purged", "pv/"+selected.Volume.Name+" cannot be purged", "Nothing has changed")
	s.Keeper("uninstall", "--purge-trash", "--force").Fails("nothing has changed", "--yes")
	d.held.Held()
	ran := s.Keeper("uninstall")
	stay := []world.Disk{d.trashed, d.held, d.waiting, selected, mounted}
	for _, disk := range stay {
		s.Contains(fmt.Sprint(dry.Trash), disk.Volume.Name)
		s.Contains(ran.OK(), "--volume "+disk.Volume.Name, "keeper trash purge pv/"+disk.Volume.Name)
	}
	s.Contains(ran.Stderr, "left CustomResourceDefinition trashpolicies.keeper.dev, because TrashPolicy month")
	if notes := d.inUse.PV().Annotations[trash.NoteKey]; notes != "" || len(dry.Trash) != len(stay)+1 {
		s.Errorf("the volume in use has the note %q, and the dry run has listed %v", notes, dry.Trash)
	}

	podEnds()
	s.Gone(d.deletedToo.Volume)
	holdIsGone(s, d.inUse)
	for _, disk := range stay {
		disk.Trashed()
	}
	withNoLimit(s, d.waiting, selected)
	for _, command := range regexp.MustCompile(`keeper trash (restore pvc/deleted-too|purge pv/`+d.held.Volume.Name+`).*`).FindAllString(ran.Stdout, -1) {
		s.Helm(4).Shell(strings.Replace(command, "purge", "purge --yes", 1)).OK()
	}
	d.deletedToo.ReadThrough(d.deletedToo.Claim)
	d.held.Wiped()
}

func TestTheWayOutWithKubectlReleasesNoDisk(t *testing.T) {
	s := onItsOwn(t)
	d := putDisksAtStake(s)
	blocks := s.Blocks("leaving.md", "With kubectl alone")
	s.Contains(s.Helm(4).Shell("cd "+s.TempDir()+"\n"+blocks[1]+blocks[2]+"cat volumes.yaml").OK(), d.deletedToo.Folder)
	holdIsGone(s, d.inUse)
	s.Gone(d.waiting.Claim, d.deletedToo.Volume)
	retainedByOwner(s, d.held)
	retainedByOwner(s, d.waiting)
	d.trashed.Trashed()
	d.deletedToo.Intact()
}

// This is also the control for the two above: the hold goes, and nothing has saved what it held.
func TestAChartThatGoesWithItsReleaseWipesWhatIsHeld(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	s.Bare = false
	own := (&world.Story{T: t, World: s.World, NS: object.Namespace}).Helm(4)
	notes := own.Do("install", "keeper", testenv.RepoRoot()+"/charts/keeper", "--create-namespace", "--set", "keepOnUninstall=false").OK()
	s.Contains(notes, "The trash is on", "set the value trash to false", "wipes the disks of deleted claims")
	s.StartKeeper()
	d := putDisksAtStake(s)
	own.Do("uninstall", "keeper").OK()
	holdIsGone(s, d.inUse)
	d.held.Wiped()
	d.waiting.Wiped()
	d.deletedToo.WipedIfFinalized()
	d.trashed.Trashed()
}

// tearsDown runs a recipe of the manual, and asserts that no disk is left when it returns, but those that were never the trash's.
func tearsDown(s *world.Story, heading string, controllerRuns bool) {
	elsewhere := s.Beside("elsewhere")
	trashed, deletedToo, last := s.NewDisk("trashed", ""), s.NewDisk("deleted-too", ""), s.NewDisk("last", "")
	retained, inUse := s.NewDisk("retained", ""), elsewhere.NewDisk("in-use", "")
	s.On(retained.Volume, "patch", "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`).OK()
	s.On(deletedToo.Volume, "delete", "--wait=false").OK()
	s.Kubectl("delete", "pvc", "trashed", "deleted-too").OK()
	trashed.Trashed()
	deletedToo.Annotated(trash.RecordKey)
	if !controllerRuns {
		s.Check(s.Controller.Stop())
	}

	s.Helm(4).Shell(strings.ReplaceAll(s.Blocks("leaving.md", heading)[0], "namespace shop", "namespace "+s.NS)).OK()
	for _, d := range []world.Disk{trashed, deletedToo, last} {
		mayStay := d == deletedToo && !d.Finalized && strings.Contains(heading, "kubectl") // as the manual says
		if d.Read() == nil && !mayStay || s.Find(d.Volume) != nil {
			s.Errorf("the recipe has returned, and %s or its disk is still there", d.Volume)
		}
	}
	if left := strings.Fields(s.Kubectl("get", "pv", "-o", "name").OK()); len(left) != 2 {
		s.Errorf("the cluster has %v, want only %s and %s", left, retained.Volume, inUse.Volume)
	}
	retainedByOwner(s, retained)
	inUse.ReadThrough(inUse.Claim)
}

func TestATeardownLeavesNoDisk(t *testing.T) {
	t.Parallel()
	for name, heading := range map[string]string{"keeper": "Tearing a cluster down", "kubectl": "Tearing down with kubectl alone"} {
		for _, controllerRuns := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/controller runs=%t", name, controllerRuns), func(t *testing.T) {
				if controllerRuns != (name == "keeper") {
					world.OnlyInFull(t)
				}
				tearsDown(onItsOwn(t), heading, controllerRuns)
			})
		}
	}
}
