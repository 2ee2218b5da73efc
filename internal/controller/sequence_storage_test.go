package controller

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
)

// storage is a sequence about the trash. It plays Kubernetes' volume controller and a provisioner, and knows what each disk is owed.
type storage struct {
	*sequence
	// disks are by the name of their volume.
	disks map[string]*disk
	made  int
	// inForce is the time that the present rules give, and least the shortest of all since Keeper last came to rest.
	inForce, least time.Duration
}

// disk is one that has not been wiped.
type disk struct {
	// claim is empty while there is none.
	claim string
	// lostClaim is when the last one went, and owed how long the disk has to stay after that.
	lostClaim time.Time
	owed      time.Duration
	// unjudged is true while a change of the rules may still reach Keeper before the claim's deletion does.
	unjudged bool
	// A disk with any of these has to stay for good.
	retained, marked, sharedWith string
	temporary                    bool
}

func (d *disk) stays() string { return d.retained + d.marked + d.sharedWith }

// The disks that the checks have seen go.
const purgedDisk, letGoDisk, heldDisk = "disk that was purged", "disk that got no trash", "refusal by the hold"

func (s *storage) volume(name string) *corev1.PersistentVolume {
	var pv corev1.PersistentVolume
	if !s.Get("pv/"+name, &pv) {
		s.Fatalf("the disk of %s has leaked: no volume names it", name)
	}
	return &pv
}

func (s *storage) setPhase(name string, phase corev1.PersistentVolumePhase) {
	at := s.Address("pv/" + name)
	at.Status = true
	_, err := s.API.Patch(s.Context(), at, types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase), metav1.PatchOptions{FieldManager: object.KubernetesManager})
	s.Check(err)
}

// newClaim is bound to the volume from the start, and returns the claimRef for that.
func (s *storage) newClaim(name, labels, volume string) string {
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, labels: {%s}}, spec: {volumeName: %s}, status: {phase: Bound}}`, name, labels, volume))
	return fmt.Sprintf(`{"namespace": %q, "name": %q, "uid": %q}`, s.Namespace, name, s.Metadata("pvc/"+name).UID)
}

func (s *storage) newVolume(name, folder, annotations, claimRef string, policy corev1.PersistentVolumeReclaimPolicy, phase corev1.PersistentVolumePhase) {
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s, annotations: %s, finalizers: [kubernetes.io/pv-controller]},
  spec: {hostPath: {path: /disks/%s}, claimRef: %s, persistentVolumeReclaimPolicy: %s}, status: {phase: %s}}`, name, annotations, folder, claimRef, policy, phase))
}

// removeVolume gets past the guard in memory, which does not know that a wiped volume may go.
func (s *storage) removeVolume(name string) {
	s.Patch("pv/"+name, object.KubernetesManager, map[string]any{"metadata": map[string]any{"finalizers": nil, "annotations": map[string]string{object.KeepKey: "false"}}})
	s.Check(s.Delete("pv/" + name))
}

// hold returns the rules that the API server has. They are zero if there is no hold.
func (s *storage) hold() trash.Rules {
	if policy := s.Metadata("validatingadmissionpolicy/" + guard.HoldName); policy != nil {
		return trash.DecodeRules(policy.Annotations[guard.ContentKey])
	}
	return trash.Rules{}
}

// reclaim does all that the volume controller and the provisioner can do now.
func (s *storage) reclaim() {
	hold := s.hold()
	for _, name := range slices.Sorted(maps.Keys(s.disks)) {
		d, v := s.disks[name], trash.ReadVolume(object.NewVocabulary(), s.volume(name))
		if d.claim == "" && v.ClaimUID != "" && v.Phase != corev1.VolumeReleased {
			if hold.Holds(object.Settings{}, v) {
				s.tally[heldDisk]++
				continue
			}
			v.Phase = corev1.VolumeReleased
			s.setPhase(name, v.Phase)
		}
		switch {
		case v.Phase == corev1.VolumeReleased && v.Policy == trash.Delete:
			s.wipe(d, v)
		case v.Deleting && v.Phase != corev1.VolumeBound:
			s.Fatalf("the disk of %s has leaked: the volume was deleted, and is set to Retain", name)
		}
	}
}

func (s *storage) wipe(d *disk, v *trash.Volume) {
	s.note("  the provisioner wipes " + v.Name)
	switch waited := time.Since(d.lostClaim); {
	case d.claim != "" || v.ClaimUID == "":
		s.Fatalf("the disk of %s is wiped although it was bound again", v.Name)
	case d.stays() != "":
		s.Fatalf("the disk of %s is wiped although %s", v.Name, d.stays())
	case waited < d.owed:
		s.Fatalf("the disk of %s goes early: after %s of %s", v.Name, waited, d.owed)
	case v.Record == nil:
		s.tally[letGoDisk]++
	case v.Record.Warned.IsZero() || time.Since(v.Record.Warned) < min(d.owed/2, 24*time.Hour):
		s.Fatalf("the disk of %s goes without its warning", v.Name)
	default:
		s.tally[purgedDisk]++
	}
	s.removeVolume(v.Name)
	delete(s.disks, v.Name)
}

// settle returns once Keeper has done all that is due, also what it had put off after a failure.
func (s *storage) settle() {
	s.rest()
	s.sleep(time.Minute)
	s.rest()
	s.reclaim()
	s.rest()
	s.least = s.inForce
	s.judged()
}

func (s *storage) judged() {
	for _, d := range s.disks {
		d.unjudged = false
	}
}

// pass lets a long time go by. Keeper is down meanwhile, since its timers would take long to run through it.
func (s *storage) pass(length time.Duration) {
	s.stopKeeper()
	s.judged()
	s.sleep(length)
}

// end checks that no disk leaks, and that none is left with another reclaim policy than its own.
func (s *storage) end() {
	s.note("* the end")
	for _, length := range []time.Duration{0, 8 * 24 * time.Hour, 25 * time.Hour} {
		s.pass(length)
		s.settle()
	}
	for _, name := range slices.Sorted(maps.Keys(s.disks)) {
		switch d, pv := s.disks[name], s.volume(name); {
		case d.claim != "" && d.retained == "" && pv.Spec.PersistentVolumeReclaimPolicy != trash.Delete:
			s.Fatalf("%s is in use, and has not got its reclaim policy back", name)
		case d.claim == "" && pv.Spec.ClaimRef.UID != "" && d.stays() == "":
			s.Fatalf("the disk of %s has leaked: it is never purged", name)
		}
	}
}
