package trash

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

const markedAtBirth = `annotations: {keeper.dev/keep: "true"}`

func namespaceOf(s *world.Story) object.Ref { return world.ClusterRef("Namespace", s.NS) }

func deleteNamespaces(stories ...*world.Story) {
	args := []string{"delete", "namespace", "--wait=false"}
	for _, s := range stories {
		args = append(args, s.NS)
	}
	stories[0].Kubectl(args...).OK()
}

// refusalIn waits until the story's Namespace says why its teardown has stopped.
func refusalIn(s *world.Story) (message string) {
	s.Helper()
	s.Eventually(func() error {
		var namespace corev1.Namespace
		s.Check(s.Client.Get(s.Context(), client.ObjectKey{Name: s.NS}, &namespace))
		for _, condition := range namespace.Status.Conditions {
			if message = condition.Message; condition.Type == corev1.NamespaceDeletionContentFailure && condition.Status == corev1.ConditionTrue {
				return nil
			}
		}
		return fmt.Errorf("the teardown of %s has met no refusal", s.NS)
	})
	return message
}

// keepClaimsByPolicy returns once the API server enforces the policy. The control has no such kind.
func keepClaimsByPolicy(s *world.Story) {
	s.Helper()
	if !s.Bare {
		s.Apply("{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: claims}, spec: {keep: [{kind: pvc}]}}")
		s.On(s.Ref("KeepPolicy.keeper.dev", "claims"), "wait", "--for=condition=Ready", "--timeout=2m").OK()
	}
}

func withNoLimit(s *world.Story, disks ...world.Disk) {
	s.Helper()
	for _, d := range disks {
		if s.Bare {
			d.Wiped()
		} else if length := d.Trashed(); length != 0 {
			s.Errorf("the disk of the kept %s has only %s in the trash", d.Claim, length)
		}
	}
}

// retainedByOwner waits until the volume is Released, and asserts that it has its disk and that Keeper can never purge it.
func retainedByOwner(s *world.Story, d world.Disk) {
	s.Helper()
	s.On(d.Volume, "wait", "--for=jsonpath={.status.phase}=Released", "--timeout=2m").OK()
	if pv := d.PV(); pv.Spec.PersistentVolumeReclaimPolicy != trash.Retain || pv.Annotations[trash.RecordKey] != "" {
		s.Errorf("%s has %s and %v", d.Volume, pv.Spec.PersistentVolumeReclaimPolicy, pv.Annotations)
	}
	d.Intact()
}

// lastHoles deletes Namespaces while Keeper is down, so that it has tagged nothing in them, and then starts it.
func lastHoles(s *world.Story, trashIsOn bool) {
	byPolicy, onlyVolume := s.Beside("policy"), s.Beside("volume")
	keepClaimsByPolicy(byPolicy)
	s.StopKeeper()
	marked, both, retained := s.NewDisk("marked", markedAtBirth), s.NewDisk("marked-with-volume", markedAtBirth), s.NewDisk("retained", markedAtBirth)
	neighbour, selected, volume := s.NewDisk("unmarked", ""), byPolicy.NewDisk("selected", ""), onlyVolume.NewDisk("data", "")
	s.Kubectl("annotate", world.Arg(both.Volume), world.Arg(volume.Volume), object.KeepKey+"=true").OK()
	s.On(retained.Volume, "patch", "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`).OK()

	deleteNamespaces(s, byPolicy, onlyVolume)
	if !s.Bare {
		s.Contains(refusalIn(s), "persistentvolumeclaim/marked is kept, and its Namespace is being deleted")
		s.Contains(refusalIn(byPolicy), "persistentvolumeclaim/selected is kept, and its Namespace is being deleted")
		volume.Held()
	}
	s.StartKeeper()
	s.Gone(namespaceOf(s), namespaceOf(byPolicy), namespaceOf(onlyVolume))
	withNoLimit(s, marked, both, selected)
	retainedByOwner(s, retained)
	volume.Survives()
	if s.Bare || !trashIsOn {
		neighbour.Wiped()
	} else if length := neighbour.Trashed(); length != time.Hour {
		s.Errorf("the disk that nobody marked has %s in the trash, want an hour", length)
	}
}

func TestKeptDisksOutlastANamespaceThatWentWhileKeeperWasDown(t *testing.T) {
	t.Parallel()
	t.Run("keeper", func(t *testing.T) { lastHoles(onItsOwn(t), true) })
	t.Run("no trash", func(t *testing.T) { lastHoles(onItsOwn(t, "--trash=false"), false) })
	t.Run("control", func(t *testing.T) {
		t.Parallel()
		lastHoles(worlds.Bare.Story(t), false)
	})
}

// With no dependencies the Namespace can be deleted while Keeper runs. The policy and the Retention go with it, and must not take the tag along.
func TestATaggedClaimKeepsItsDiskWhenItsPolicyGoesWithTheNamespace(t *testing.T) {
	world.OnlyInFull(t)
	s := onItsOwn(t, "--dependencies=none", "--trash=false", "--lapse-after=0")
	whileDown := s.Beside("down")
	var disks []world.Disk
	for _, in := range []*world.Story{s, whileDown} {
		keepClaimsByPolicy(in)
		d := in.NewDisk("data", "")
		in.On(d.Claim, "wait", `--for=jsonpath={.metadata.labels.keeper\.dev/guard}=true`, "--timeout=2m").OK()
		disks = append(disks, d)
	}
	deleteNamespaces(s)
	s.Gone(namespaceOf(s))
	s.StopKeeper()
	deleteNamespaces(whileDown)
	refusalIn(whileDown)
	s.StartKeeper()
	s.Gone(namespaceOf(whileDown))
	withNoLimit(s, disks...)
}

// The policy goes with its Namespace. Its rule is then all that holds a claim with no tag, for as long as the volume cannot be written.
func TestTheRuleOfAPolicyStaysUntilTheDiskIsSaved(t *testing.T) {
	s := worlds.Kept.Story(t)
	empty := s.Beside("empty")
	keepClaimsByPolicy(s)
	keepClaimsByPolicy(empty)
	s.StopKeeper()
	d := s.NewDisk("data", "")
	s.Apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [persistentvolumes], resourceNames: [%[2]s]}]},
  validations: [{expression: "false", message: not now}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`,
		s.NS, d.Volume.Name))
	deleteNamespaces(s, empty)
	refusalIn(s)
	s.Gone(namespaceOf(empty))
	s.StartKeeper()
	s.Eventually(func() error {
		if strings.Contains(compiledRules(s), empty.NS+"/") {
			return errors.New("the rule that guards nothing is still there")
		}
		return nil
	})
	s.Contains(compiledRules(s), s.NS+"/claims")
	s.On(guard.BindingRef(s.NS), "delete").OK()
	s.Gone(namespaceOf(s))
	withNoLimit(s, d)
}

func compiledRules(s *world.Story) string {
	if policy := s.Find(guard.PolicyRef(guard.NamespaceRulesName)); policy != nil {
		return policy.GetAnnotations()[guard.ContentKey]
	}
	return ""
}

// heldByAPod makes a disk whose claim stays Terminating, as while a pod mounts it, until the function is called.
func heldByAPod(s *world.Story, name string) (world.Disk, func()) {
	s.Helper()
	d := s.NewDisk(name, "finalizers: [test.invalid/pod]")
	s.On(d.Claim, "delete", "--wait=false").OK()
	return d, func() {
		s.On(d.Claim, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`).OK()
	}
}

// asTenant gives a user all rights in the story's namespace, and returns the flag that acts as them.
func asTenant(s *world.Story) string {
	s.Helper()
	s.Kubectl("create", "rolebinding", "tenant", "--clusterrole=cluster-admin", "--user=tenant").OK()
	s.Eventually(func() error {
		if s.Kubectl("auth", "can-i", "patch", "pvc", "--as=tenant").Code != 0 {
			return errors.New("the tenant has no rights yet")
		}
		return nil
	})
	return "--as=tenant"
}

func TestKeepSavesTheDiskOfATerminatingClaim(t *testing.T) {
	t.Parallel()
	t.Run("by the controller", func(t *testing.T) {
		s := withKeeper(t)
		d, podEnds := heldByAPod(s, "data")
		s.Contains(s.Keeper("keep", "pvc/data", asTenant(s)).OK(), "its disk is saved", "keeper trash restore pvc/data -n "+s.NS+" --volume "+d.Volume.Name)
		podEnds()
		withNoLimit(s, d)
	})
	t.Run("with nothing installed", func(t *testing.T) {
		t.Parallel()
		s := worlds.Bare.Story(t)
		saved, podEnds := heldByAPod(s, "saved")
		control, controlEnds := heldByAPod(s, "control")
		s.Keeper("keep", "pvc/control", asTenant(s)).Fails("not known to be saved", "has no Keeper")
		s.Keeper("keep", "pvc/control", "--dry-run").OK()
		s.Contains(s.Keeper("keep", "pvc/saved").OK(), "its disk is saved", "--volume "+saved.Volume.Name)
		podEnds()
		controlEnds()
		control.Wiped()
		if length := saved.Trashed(); length != 0 {
			s.Errorf("the saved disk has only %s in the trash", length)
		}
	})
}

// One cluster shows what works for a Keeper of one namespace, and then with its controller gone.
func TestTheWaysOutNeedNoController(t *testing.T) {
	s := onItsOwn(t, "--include-namespaces=story-1,story-1-waits,story-1-kept")
	trashed := s.NewDisk("trashed", "")
	s.On(trashed.Claim, "delete").OK()
	trashed.Trashed()
	keepAndUnkeep(s, trashed)

	s.StopKeeper()
	waits, kept := s.Beside("waits"), s.Beside("kept")
	byHand, byCommand := waits.NewDisk("data", markedAtBirth), kept.NewDisk("data", markedAtBirth)
	deleteNamespaces(waits, kept)
	heldByAPod(s, "unanswered")
	s.Keeper("keep", "pvc/unanswered", "--timeout=5s", asTenant(s)).Fails("not known to be saved", "has not answered")

	commands := regexp.MustCompile(`if Keeper is not running: (.*?)\)`).FindStringSubmatch(refusalIn(waits))
	if commands == nil {
		s.Fatalf("the refusal has no way out: %s", refusalIn(waits))
	}
	s.Helm(4).Shell(commands[1]).OK()
	s.Contains(kept.Keeper("keep", "pvc/data").OK(), "its disk is saved")
	s.Gone(namespaceOf(waits), namespaceOf(kept))
	retainedByOwner(s, byHand)
	withNoLimit(s, byCommand)
	s.Contains(s.Keeper("unkeep", world.Arg(byCommand.Volume)).OK(), "is not kept", "no time limit", "keeper trash purge")
}

// keepAndUnkeep shows that a mark stops the purge of a volume whose time is up, and that the purge goes ahead without it.
func keepAndUnkeep(s *world.Story, d world.Disk) {
	s.Helper()
	s.Contains(s.Keeper("keep", world.Arg(d.Volume)).OK(), "stays in the trash", "keeper trash restore")
	past := trash.Stamp(time.Now().Add(-time.Minute))
	s.On(d.Volume, "annotate", "--overwrite", trash.SinceKey+"="+past, trash.PurgeAtKey+"="+past).OK()
	// The round that puts this one in the trash has seen the other too.
	later := s.NewDisk("later", "")
	s.On(later.Claim, "delete").OK()
	later.Trashed()
	if d.Intact(); d.PV().Annotations[trash.WarnedKey] != "" {
		s.Error("the purge of a kept volume has been announced")
	}
	s.On(d.Volume, "annotate", "--overwrite", trash.SinceKey+"="+trash.Stamp(time.Now().Add(-time.Minute-10*time.Second)), trash.PurgeAtKey+"="+past).OK()
	if out := s.Keeper("unkeep", world.Arg(d.Volume)).OK(); !strings.Contains(out, "no longer kept. It is in the trash, and Keeper's controller deletes its disk at") {
		s.Errorf("unkeep does not say that the disk will go: %s", out)
	}
	d.Wiped()
}

func TestAKeptVolumeStaysInTheTrash(t *testing.T) {
	s := withKeeper(t)
	d := s.NewDisk("data", "")
	s.On(d.Claim, "delete").OK()
	d.Trashed()
	keepAndUnkeep(s, d)
}
