package trash

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

// Neither needs the controller, which would change the volumes and the hold.
func TestAdmissionPolicies(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	installWith(s)
	t.Run("the confinement", func(t *testing.T) { checkConfinement(s.Story(t)) })
	t.Run("the hold agrees with the Go rules", func(t *testing.T) { checkAgreement(s.Story(t)) })
}

func checkConfinement(s *world.Story) {
	retained, bound := s.NewDisk("retained", ""), s.NewDisk("bound", "")
	s.On(retained.Volume, "patch", "-p", patchToRetain).OK()
	s.On(retained.Claim, "delete").OK()
	awaitField(s, retained.Volume, "{.status.phase}", "Released")
	record := func(d world.Disk, spec string) string {
		pv := d.PV()
		return fmt.Sprintf(`{"metadata": {"annotations": {%q: "%s,%s,cluster"}}, "spec": {%s}}`, trash.RecordKey, pv.UID, pv.Spec.ClaimRef.UID, spec)
	}
	const retain, only, forged = `"persistentVolumeReclaimPolicy": "Retain"`, "may change only", "may record a volume as trashed only"
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = guard.User
	keeper, err := client.New(config, client.Options{Mapper: s.Client.RESTMapper()})
	s.Check(err)
	try := func(d world.Disk, patch, refusal string) {
		s.Helper()
		err := keeper.Patch(s.Context(), d.PV(), client.RawPatch(types.MergePatchType, []byte(patch)))
		if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
			s.Fatalf("%s on the volume of %s: got %v, want the refusal %q", patch, d.Claim, err, refusal)
		}
	}
	try(retained, patchToDelete, only)
	try(retained, record(retained, ""), forged)
	try(bound, record(bound, ""), forged)
	try(bound, patchToRetain, only)
	try(bound, record(bound, retain+`, "claimRef": {"name": "other"}`), only)
	try(bound, record(bound, `"persistentVolumeReclaimPolicy": "Recycle"`), only)
	try(bound, record(bound, retain), "")
	try(bound, patchToDelete, only)
	s.On(bound.Claim, "delete").OK()
	awaitField(s, bound.Volume, "{.status.phase}", "Released")
	try(bound, patchToDelete, "")
	bound.Wiped()
	retained.Intact()
}

func checkAgreement(s *world.Story) {
	dice, tools := rand.New(rand.NewPCG(1, 2)), adapters.All()
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	other := s.Beside("other")
	var volumes []*corev1.PersistentVolume
	for i := range world.Rounds(40, 200) {
		volumes = append(volumes, randomVolume(s, pick(s.NS, other.NS), fmt.Sprint("v", i), pick))
	}
	live, err := cluster.Connect(s.Config, tools)
	s.Check(err)
	policy := func(length string, classes ...string) []*v1alpha1.TrashPolicy {
		return []*v1alpha1.TrashPolicy{{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: v1alpha1.TrashPolicySpec{RetainFor: intstr.FromString(length), StorageClasses: classes}}}
	}
	outcomes := map[bool]int{}
	for i, c := range []trash.Cluster{
		{Pools: []string{"pool"}},
		{Settings: object.Settings{NoTrash: true, Exclude: []string{"?" + other.NS[1:]}}, Policies: policy("1h", "P*", `'"\`)},
		{Settings: object.Settings{Include: []string{other.NS}, Dialects: []object.Dialect{"flux"}}, Policies: policy("0")},
		{Settings: object.Settings{Audit: true}, Volumes: []*trash.Volume{{Record: &trash.Record{}}}},
	} {
		rules, revision := c.Wanted(trash.Rules{}), fmt.Sprint(i)
		hold := guard.CompileHold(rules, tools.Vocabulary, c.Settings, revision)
		s.Check(client.IgnoreNotFound(s.Client.Delete(s.Context(), hold)))
		s.Check(s.Client.Create(s.Context(), hold))
		s.Eventually(func() error {
			if got, err := guard.Probe(s.Context(), live, guard.HoldName); got != revision {
				return fmt.Errorf("revision %q is in force: %w", got, err)
			}
			return nil
		})
		for _, pv := range volumes {
			want := rules.Holds(c.Settings, trash.ReadVolume(tools.Vocabulary, pv))
			err := s.Client.Status().Patch(s.Context(), pv.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Released"}}`)), client.DryRunAll)
			if held := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "waits until Keeper"); held != want || !held && err != nil {
				s.Errorf("Go says %t, and the API server: %v\nrules: %s\nvolume: %v %+v", want, err, rules.Encode(), pv.Annotations, pv.Spec)
			}
			outcomes[want]++
		}
	}
	if min(outcomes[true], outcomes[false]) < len(volumes)/2 {
		s.Errorf("the cases prove little: %v", outcomes)
	}
}

// randomVolume has a claim, so that Kubernetes leaves it alone.
func randomVolume(s *world.Story, namespace, name string, pick func(...string) string) *corev1.PersistentVolume {
	class, size := pick("", "fast", "pool"), corev1.ResourceList{corev1.ResourceStorage: *(&trash.Volume{Bytes: 1 << 30}).Size()}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		VolumeName: name, StorageClassName: &class, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size},
	}}
	s.Check(s.Client.Create(s.Context(), claim))
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: class, AccessModes: modes, Capacity: size, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimPolicy(pick("Delete", "Delete", "Delete", "Retain")),
		ClaimRef:               &corev1.ObjectReference{Namespace: namespace, Name: name, UID: claim.UID},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: name}},
	}}
	s.Check(s.Client.Create(s.Context(), pv))
	before, uid := pv.DeepCopy(), string(claim.UID)
	pv.Annotations = map[string]string{}
	for key, value := range map[string]string{
		trash.LetGoKey: pick("", "", uid, "earlier"), trash.KeptClaimKey: pick("", "", "", uid, "earlier"),
		trash.RecordKey: pick("", "", "", "", string(pv.UID)+","+uid+",cluster", "copy,"+uid+",cluster", string(pv.UID)),
		trash.NoteKey:   pick("", "", "", `{"claim":"`+uid+`"}`, `{"claim":"earlier"}`), trash.NotBeforeKey: pick("", "", "", "", "", "2030-01-01T00:00:00Z"),
		object.KeepKey: pick("", "", "", "", "true", "No"), object.PolicyKey: pick("", "", "", "", "keep"),
		object.TagAnnotation: pick("", "", "", "PersistentVolume/"+name), object.KeptForKey: pick("", object.KeptForDependents),
	} {
		if value != "" {
			pv.Annotations[key] = value
		}
	}
	s.Check(s.Client.Patch(s.Context(), pv, client.MergeFrom(before), client.FieldOwner("kubectl-annotate")))
	return pv
}
