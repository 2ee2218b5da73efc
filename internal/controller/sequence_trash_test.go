package controller

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
)

// trashSteps is how many steps of a sequence about the trash are chosen at random.
const trashSteps = 16

func TestRandomSequencesInMemoryOfTheTrash(t *testing.T) {
	playMany(t, 2, trashAtRandom, failedWrite, conflict, lostAnswer, purgedDisk, letGoDisk, heldDisk)
}

func newStorage(q *sequence) *storage {
	s := &storage{sequence: q, disks: map[string]*disk{}, inForce: time.Hour}
	s.settle()
	return s
}

func trashAtRandom(q *sequence) {
	s := newStorage(q)
	s.provision()
	for range trashSteps {
		s.take(oneOf(q, s.provision, s.provision, s.deleteClaim, s.deleteClaim, s.deleteClaim, s.retain, s.toggleMark, s.deleteVolume, s.rebind, s.rebind,
			s.restoreBackup, s.toggleSharing, s.changePolicy, s.changePolicy, s.wait, s.wait, s.restart, s.misbehave, s.settle))
	}
	s.end()
}

// take lets Keeper work for a moment after the step, or not at all.
func (s *storage) take(step func()) {
	step()
	for s.reclaim(); s.chance(60); s.reclaim() {
		s.work(oneOf(s.sequence, 1, 3, 10, 30))
		s.sleep(oneOf(s.sequence, 0, statusPace, time.Second))
	}
}

// pick chooses a disk that passes the test, and notes the step. It returns no name if there is none.
func (s *storage) pick(step string, test func(*disk, *trash.Volume) bool) (string, *disk) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.disks)), func(name string) bool {
		return !test(s.disks[name], trash.ReadVolume(object.NewVocabulary(), s.volume(name)))
	})
	if len(names) == 0 {
		return "", nil
	}
	name := oneOf(s.sequence, names...)
	s.note("* " + step + " " + name)
	return name, s.disks[name]
}

func (s *storage) nextName(prefix string) string {
	s.made++
	return fmt.Sprint(prefix, "-", s.made)
}

// freeClaimName is mostly one that was used before.
func (s *storage) freeClaimName() string {
	if name := oneOf(s.sequence, "data", "logs"); s.Metadata("pvc/"+name) == nil {
		return name
	}
	return s.nextName("claim")
}

func (s *storage) provision() {
	name, d, labels := s.nextName("volume"), &disk{claim: s.freeClaimName(), temporary: s.chance(15)}, ""
	if d.temporary {
		labels = "volsync.backube/cleanup: x"
	}
	s.note(fmt.Sprintf("* provision %s for %s {%s}", name, d.claim, labels))
	s.newVolume(name, name, "{}", s.newClaim(d.claim, labels, name), trash.Delete, corev1.VolumeBound)
	s.disks[name] = d
}

func (s *storage) deleteClaim() {
	_, d := s.pick("delete the claim of", func(d *disk, _ *trash.Volume) bool { return d.claim != "" && !s.Guarded("pvc/"+d.claim) })
	if d == nil {
		return
	}
	s.Check(s.Delete("pvc/" + d.claim))
	if d.claim, d.lostClaim, d.owed, d.unjudged = "", time.Now(), s.least, s.keeper != nil; d.temporary {
		d.owed = 0
	}
}

func inUseWithDelete(d *disk, v *trash.Volume) bool {
	return d.claim != "" && v.Policy == trash.Delete && !v.Deleting
}

func (s *storage) retain() {
	if name, d := s.pick("set Retain on", inUseWithDelete); d != nil {
		s.Patch("pv/"+name, "kubectl-patch", json.RawMessage(`{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`))
		d.retained = "its owner has set Retain"
	}
}

func (s *storage) toggleMark() {
	name, d := s.pick("mark or unmark", func(_ *disk, v *trash.Volume) bool { return !v.Deleting })
	switch {
	case d == nil:
	case d.marked == "":
		s.Annotate("pv/"+name, object.KeepKey+"=true")
		d.marked = "it is marked"
	default:
		s.Annotate("pv/"+name, object.KeepKey+"=false")
		d.marked = ""
	}
}

func (s *storage) deleteVolume() {
	if name, d := s.pick("delete", func(d *disk, v *trash.Volume) bool { return inUseWithDelete(d, v) && !s.Guarded("pv/"+v.Name) }); d != nil {
		s.Check(s.Delete("pv/" + name))
	}
}

// rebind does half of a rescue by hand: it frees a volume in the trash, or gives a freed one a claim.
func (s *storage) rebind() {
	name, d := s.pick("rebind", func(d *disk, v *trash.Volume) bool {
		return d.claim == "" && v.Record != nil && v.Policy == trash.Retain && d.sharedWith == ""
	})
	switch {
	case d == nil:
	case s.volume(name).Spec.ClaimRef.UID != "":
		s.Patch("pv/"+name, "kubectl-patch", json.RawMessage(`{"spec": {"claimRef": {"uid": null}}}`))
		s.work(oneOf(s.sequence, 0, 10))
		s.reclaim()
		s.setPhase(name, corev1.VolumeAvailable)
	default:
		d.claim, d.temporary = s.freeClaimName(), false
		s.Patch("pv/"+name, object.KubernetesManager, json.RawMessage(`{"spec": {"claimRef": `+s.newClaim(d.claim, "", name)+`}}`))
		s.work(oneOf(s.sequence, 0, 10))
		s.setPhase(name, corev1.VolumeBound)
	}
}

// restoreBackup makes a copy of a volume in the trash, with all its annotations, on a disk of its own.
func (s *storage) restoreBackup() {
	original, d := s.pick("restore a backup of", func(_ *disk, v *trash.Volume) bool { return v.Record != nil && v.ClaimUID == v.Record.Claim })
	if d == nil {
		return
	}
	pv, name := s.volume(original), s.nextName("copy")
	maps.DeleteFunc(pv.Annotations, func(key, _ string) bool { return !slices.Contains(trash.Keys(), key) })
	annotations, _ := json.Marshal(pv.Annotations)
	claimRef, _ := json.Marshal(pv.Spec.ClaimRef)
	s.newVolume(name, name, string(annotations), string(claimRef), trash.Retain, corev1.VolumeReleased)
	s.disks[name] = &disk{retained: "it is a copy from a backup"}
}

// toggleSharing makes a second volume for the disk of one in the trash, or removes it. No precondition can name a volume
// that is yet to be made, so no purge may be under way.
func (s *storage) toggleSharing() {
	s.rest()
	s.reclaim()
	name, d := s.pick("share or unshare the disk of", func(d *disk, v *trash.Volume) bool { return d.claim == "" && v.Record != nil })
	switch {
	case d == nil:
	case d.sharedWith == "":
		s.afflict(oneOf(s.sequence, "", stuckVolumes))
		s.newVolume("beside-"+name, name+oneOf(s.sequence, "", "/", "/inside"), "{}", "null", trash.Retain, corev1.VolumeAvailable)
		d.sharedWith = "another volume names it"
	default:
		s.removeVolume("beside-" + name)
		d.sharedWith = ""
	}
}

func (s *storage) changePolicy() {
	length := oneOf(s.sequence, 0, 40*time.Second, 40*time.Second, 72*time.Hour, -1)
	s.note(fmt.Sprint("* change the policy to ", length))
	if s.inForce = length; length < 0 {
		s.Check(s.Delete("trashpolicy/all"))
		s.inForce = time.Hour
	} else {
		s.Apply("kubectl", fmt.Sprintf("{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: all}, spec: {retainFor: %s}}", length))
	}
	s.least = min(s.least, s.inForce)
	for _, d := range s.disks {
		if d.unjudged {
			d.owed = min(d.owed, s.inForce)
		}
	}
}

func (s *storage) wait() {
	length := oneOf(s.sequence, 15*time.Second, 30*time.Second, 31*time.Minute, time.Hour, 49*time.Hour)
	s.note(fmt.Sprint("* wait for ", length))
	if length < time.Minute {
		s.sleep(length)
		return
	}
	s.pass(length)
	s.startKeeper()
}

func (s *storage) restart() {
	if s.keeper == nil {
		s.note("* start Keeper")
		s.startKeeper()
		return
	}
	s.note("* kill Keeper")
	s.pass(0)
}

// The watches that only the trash has.
const stuckVolumes, stuckClaims, stuckTrashPolicies trouble = "persistentvolumes", "persistentvolumeclaims", "trashpolicies"

func (s *storage) misbehave() {
	t := oneOf(s.sequence, "", refusedPatches, refusedVolumes, slowPatches, failedLists, stuckVolumes, stuckClaims, stuckTrashPolicies)
	s.note("* the trouble is now: " + string(t))
	s.afflict(t)
}

// Only the hold remembers the rules under which a claim was deleted, until its volume has been written to.
func TestAVolumeThatCannotBeWrittenToKeepsTheTimeOfItsDeletion(t *testing.T) {
	for _, keeperSeesIt := range []bool{false, true} {
		play(t, 1, func(q *sequence) {
			s := newStorage(q)
			struggle := func() {
				for range 10 {
					s.work(100)
					s.sleep(time.Second)
				}
			}
			if s.afflict(refusedVolumes); !keeperSeesIt {
				s.stopKeeper()
			}
			s.newVolume("volume", "volume", "{}", s.newClaim("data", "", "volume"), trash.Delete, corev1.VolumeBound)
			s.disks["volume"] = &disk{claim: "data"}
			struggle()
			s.deleteClaim()
			struggle()
			s.Apply("kubectl", "{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: all}, spec: {retainFor: 40s}}")
			s.startKeeper()
			struggle()
			s.stopKeeper()
			s.settle()
			if r := trash.ReadVolume(object.NewVocabulary(), s.volume("volume")).Record; r == nil || r.PurgeAt.Sub(r.Since) < time.Hour {
				s.Fatalf("Keeper has seen the deletion: %t. The volume has the record %+v, want one with the default's hour", keeperSeesIt, r)
			}
			if len(s.hold().Policies) != 1 {
				s.Fatal("the hold has not got the policy afterwards")
			}
		})
	}
}

func TestTheStorageModelNoticesBrokenPromises(t *testing.T) {
	for want, story := range map[string]func(*storage){
		"the disk of volume-1 goes early": func(s *storage) {
			s.Check(s.Delete("validatingadmissionpolicy/" + guard.HoldName))
			s.take(s.deleteClaim)
		},
		"the disk of volume-1 has leaked": func(s *storage) {
			s.Patch("pv/volume-1", "test", json.RawMessage(`{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`))
			s.take(s.deleteClaim)
			s.end()
		},
	} {
		heard := &complaints{}
		play(t, 1, func(q *sequence) {
			s := newStorage(q)
			s.stopKeeper()
			s.provision()
			s.disks["volume-1"].temporary = false
			heard.TB, q.TB = q.TB, heard
			story(s)
		})
		if len(heard.all) == 0 || !strings.HasPrefix(heard.all[0], want) {
			t.Errorf("the model says %q, want %q", heard.all, want)
		}
	}
}
