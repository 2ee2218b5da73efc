package trash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// applyTrashPolicy makes one for the story's class, and waits until it is Ready. spec is its other fields.
func applyTrashPolicy(s *world.Story, suffix, spec string) object.Ref {
	s.Helper()
	ref := world.ClusterRef("TrashPolicy.keeper.dev", s.NS+suffix)
	s.Apply(fmt.Sprintf("{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: %s}, spec: {storageClasses: [%s], %s}}", ref.Name, s.NS, spec))
	s.On(ref, "wait", "--for=condition=Ready", "--timeout=2m").OK()
	return ref
}

// awaitField waits until kubectl prints that for a JSONPath template.
func awaitField(s *world.Story, ref object.Ref, template, want string) {
	s.Helper()
	s.Eventually(func() error {
		if got := s.On(ref, "get", "-o", "jsonpath="+template).OK(); got != want {
			return fmt.Errorf("%s has %q at %s, want %q", ref, got, template, want)
		}
		return nil
	})
}

// awaitEventOn returns the message.
func awaitEventOn(s *world.Story, on object.Ref, reason string) (message string) {
	s.Helper()
	s.Eventually(func() error {
		var events corev1.EventList
		s.Check(s.Client.List(s.Context(), &events, client.MatchingFields{"involvedObject.name": on.Name, "involvedObject.namespace": on.Namespace, "reason": reason}))
		if len(events.Items) == 0 {
			return fmt.Errorf("%s has no event %s", on, reason)
		}
		message = events.Items[0].Message
		return nil
	})
	return message
}

func TestPoliciesGiveTheLongestTime(t *testing.T) {
	s := withKeeper(t)
	data, cache, late := s.NewDisk("data", ""), s.NewDisk("web-cache", ""), s.NewDisk("late", "")
	s.Kubectl("label", "namespace", s.NS, "environment=production").OK()
	short := applyTrashPolicy(s, "-short", "retainFor: 2h, except: [{name: '*-cache'}]")
	// The sample is narrowed to this story's class.
	sample, err := os.ReadFile(filepath.Join(testenv.RepoRoot(), "config/samples/trash-month.yaml"))
	s.Check(err)
	s.Apply(string(sample) + "  storageClasses: [" + s.NS + "]\n")
	month := world.ClusterRef("TrashPolicy.keeper.dev", "month")
	s.On(month, "wait", "--for=condition=Ready", "--timeout=2m").OK()
	const counts = "{.status.covered} {.status.trashed} {.status.storage}"
	awaitField(s, month, counts, "2 0 0")

	s.Kubectl("delete", "pvc", "data", "web-cache").OK()
	cache.Wiped()
	s.Contains(awaitEventOn(s, data.Volume, "Trashed"), "keeper trash restore pvc/data -n "+s.NS, "1Gi")
	awaitField(s, month, counts, "1 1 1Gi")
	awaitField(s, short, counts, "1 0 0")

	// One commit removes the policy and a claim.
	s.Kubectl("delete", world.Arg(month), world.Arg(late.Claim)).OK()
	for _, d := range []world.Disk{data, late} {
		if got := d.Trashed(); got != 30*24*time.Hour {
			t.Errorf("%s has %s in the trash, want 30 days", d.Claim, got)
		}
	}
}

func TestPolicyThatIsNotUnderstoodSaysSo(t *testing.T) {
	s := withKeeper(t)
	policy := func(spec string) string {
		return fmt.Sprintf("{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: %s}, spec: {storageClasses: [%[1]s, \"'\\\"\\\\\"], %s}}", s.NS, spec)
	}
	for _, length := range []string{"30", "1M", "-1h", "a month"} {
		s.Kubectl("apply", "-f", s.File(policy("retainFor: "+length))).Fails("such as 12h, 30d or 2w")
	}
	s.Apply(policy("retainFor: 0, namespaceSelector: {matchExpressions: [{key: a, operator: Is}]}"))
	awaitField(s, world.ClusterRef("TrashPolicy.keeper.dev", s.NS), `{.status.conditions[?(@.type=="Stalled")].reason}`, "Invalid")
	d := s.NewDisk("data", "")
	s.On(d.Claim, "delete").OK()
	d.Trashed()
}

// secondVolume names the disk, or a path inside it, as after a rescue by hand.
func secondVolume(s *world.Story, name, folder, metadata string) object.Ref {
	s.Helper()
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s-%s, %s},
  spec: {hostPath: {path: %s}, storageClassName: by-hand, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}`, s.NS, name, metadata, folder))
	return world.ClusterRef("PersistentVolume", s.NS+"-"+name)
}

func TestPurgeComesAfterItsWarningAndOnlyWhenNothingStandsInTheWay(t *testing.T) {
	s := withKeeper(t)
	applyTrashPolicy(s, "", "retainFor: 4s")
	plain, marked, shared, retained, deleted := s.NewDisk("plain", ""), s.NewDisk("marked", ""), s.NewDisk("shared", ""), s.NewDisk("retained", ""), s.NewDisk("deleted", "")
	second := secondVolume(s, "second", shared.Folder+"/inside", "")
	s.On(retained.Volume, "patch", "-p", `{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`).OK()
	s.On(deleted.Volume, "delete", "--wait=false").OK()
	// The claim of a marked volume is kept, unless it says no.
	s.On(marked.Claim, "annotate", object.KeepKey+"=false").OK()
	s.On(marked.Volume, "annotate", object.KeepKey+"=true").OK()

	s.Kubectl("delete", "pvc", "marked", "shared", "retained").OK()
	marked.Trashed()
	shared.Trashed()
	began := time.Now()
	s.Kubectl("delete", "pvc", "plain", "deleted").OK()
	plain.Wiped()
	if waited := time.Since(began); waited < 4*time.Second {
		t.Errorf("a disk went after %s", waited)
	}
	deleted.WipedIfFinalized()
	s.Contains(awaitEventOn(s, plain.Volume, "PurgeSoon"), "will be deleted at", "keeper trash restore pvc/plain")
	awaitEventOn(s, deleted.Volume, "Trashed")
	// Their time was up before the others'.
	marked.Intact()
	shared.Intact()
	retained.Intact()

	s.On(second, "delete").OK()
	s.Keeper("unkeep", world.Arg(marked.Volume)).OK()
	shared.Wiped()
	marked.Wiped()
	awaitEventOn(s, marked.Volume, "PurgeSoon")
	retained.Intact()
	if annotations := retained.PV().Annotations; annotations[trash.RecordKey] != "" || strings.Contains(fmt.Sprint(annotations), trash.PurgeAtKey) {
		t.Errorf("a volume that its owner retains is in the trash: %v", annotations)
	}
}
