package audit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const (
	class     = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: nfs.csi.k8s.io, parameters: {%s}}"
	inUse     = "finalizers: [kubernetes.io/pvc-protection]"
	temporary = "labels: {volsync.backube/cleanup: x}"
)

// withTrash is a plain installation, whose controller has written the hold.
func withTrash(t *testing.T) *sandbox.Sandbox {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.StoreHold(trash.Rules{On: true, Default: true})
	return s
}

func disk(s *sandbox.Sandbox, name string, metadata ...string) {
	s.Create(strings.Replace(sandbox.Claim(metadata...), "name: data", "name: "+name, 1))
	s.ProvisionFor(name, nil)
}

func trashed(s *sandbox.Sandbox, name string, left time.Duration) {
	disk(s, name)
	s.MoveToTrash(name, time.Now().Add(left))
}

func setSpec(s *sandbox.Sandbox, obj string, spec map[string]any) {
	s.Patch(obj, "kubectl-patch", map[string]any{"spec": spec})
}

func pending(s *sandbox.Sandbox, volume string) {
	s.Create(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: new}, spec: {volumeName: %s}, status: {phase: Pending}}", volume))
}

func TestFindingsAboutTheTrash(t *testing.T) {
	const week = 7 * 24 * time.Hour
	trashOff := func(s *sandbox.Sandbox) { s.StoreHold(trash.Rules{On: true}) }
	policy := func(s *sandbox.Sandbox, status, reason string) {
		s.Create("{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: month}, spec: {retainFor: 30d}}")
		if status != "" {
			s.SetStatus("trashpolicy/month", map[string]any{"observedGeneration": 1, "conditions": []any{map[string]any{"type": "Ready", "status": status, "reason": reason}}})
		}
	}
	ceph := func(s *sandbox.Sandbox) {
		trashed(s, "data", week)
		setSpec(s, "pv/data", map[string]any{"csi": map[string]any{"driver": "rook.rbd.csi.ceph.com", "volumeAttributes": map[string]string{"clusterID": "shop"}}})
		s.Create(sandbox.CRD("ceph.rook.io", "CephCluster", "cephclusters"))
		s.Create("{apiVersion: ceph.rook.io/v1, kind: CephCluster, metadata: {name: ceph, finalizers: [cephcluster.ceph.rook.io]}}")
	}
	check(t, withTrash, map[string]auditCase{
		"AllIsWell": {story: func(s *sandbox.Sandbox) {
			s.Create(fmt.Sprintf(class, ""))
			disk(s, "data")
			disk(s, "copy", temporary)
			disk(s, "going", inUse)
			s.Check(s.Delete("pvc/going"))
			trashed(s, "old", week)
			policy(s, "True", "Applied")
		}},
		"TheTrashIsOff":          {func(s *sandbox.Sandbox) { trashOff(s); disk(s, "data"); disk(s, "copy", temporary) }, []string{"note VolumeUnprotected data"}},
		"AKeptClaimNeedsNoTrash": {story: func(s *sandbox.Sandbox) { trashOff(s); disk(s, "data"); s.Annotate("pvc/data", mark) }},
		"NorDoesRetain": {story: func(s *sandbox.Sandbox) {
			trashOff(s)
			disk(s, "data")
			setSpec(s, "pv/data", map[string]any{"persistentVolumeReclaimPolicy": "Retain"})
		}},
		"TheHoldIsMissing": {func(s *sandbox.Sandbox) {
			disk(s, "data")
			s.Check(s.Delete("validatingadmissionpolicy/keeper-trash"))
		}, []string{"problem HoldMissing keeper-trash"}},
		"ItsBindingIsMissingWithNothingAtStake": {func(s *sandbox.Sandbox) {
			s.Check(s.Delete("validatingadmissionpolicybinding/keeper-trash"))
		}, []string{"note HoldMissing keeper-trash"}},
		"AHeldVolume": {func(s *sandbox.Sandbox) { disk(s, "data"); s.Check(s.Delete("pvc/data")) }, []string{"problem VolumeHeld data"}},
		"ATerminatingClaimWithNoTrash": {func(s *sandbox.Sandbox) {
			trashOff(s)
			disk(s, "data", inUse)
			disk(s, "copy", inUse, temporary)
			s.Check(s.Delete("pvc/data"))
			s.Check(s.Delete("pvc/copy"))
		}, []string{"problem DiskAboutToGo data"}},
		"AClaimThatWasMarkedTooLate": {func(s *sandbox.Sandbox) {
			disk(s, "data", inUse)
			s.Check(s.Delete("pvc/data"))
			s.Annotate("pvc/data", mark)
		}, []string{"problem KeptClaimTerminating data"}},
		"TheSameOnceItsDiskIsSaved": {func(s *sandbox.Sandbox) {
			disk(s, "data", inUse)
			s.Check(s.Delete("pvc/data"))
			s.Annotate("pvc/data", mark)
			s.Annotate("pv/data", trash.KeptClaimKey+"="+string(s.Metadata("pvc/data").UID))
		}, []string{"note KeptClaimTerminating data"}},
		"AClaimThatNamesATrashedVolume": {func(s *sandbox.Sandbox) { trashed(s, "data", week); pending(s, "data") }, []string{"problem VolumeInTrash new"}},
		"NoTimeLimit":                   {func(s *sandbox.Sandbox) { disk(s, "data"); s.MoveToTrash("data", time.Time{}) }, []string{"note PurgeHeldBack data"}},
		"ADiskThatIsInUseAgain": {func(s *sandbox.Sandbox) {
			trashed(s, "old", -time.Hour)
			disk(s, "data")
			setSpec(s, "pv/data", map[string]any{"csi": map[string]any{"volumeHandle": "old"}})
		}, []string{"note PurgeHeldBack old"}},
		"APurgeThatIsDue":     {story: func(s *sandbox.Sandbox) { trashed(s, "data", -time.Minute) }},
		"APurgeThatIsOverdue": {func(s *sandbox.Sandbox) { trashed(s, "data", -time.Hour) }, []string{"problem PurgeOverdue data"}},
		"APurgeThatFails": {func(s *sandbox.Sandbox) {
			trashed(s, "data", -time.Hour)
			setSpec(s, "pv/data", map[string]any{"persistentVolumeReclaimPolicy": "Delete"})
			s.SetStatus("pv/data", map[string]any{"phase": "Failed"})
		}, []string{"problem PurgeUnfinished data"}},
		"APolicyThatNobodyHasSeen": {func(s *sandbox.Sandbox) { policy(s, "", "") }, []string{"problem TrashPolicyNotReady month"}},
		"AnInvalidPolicy":          {func(s *sandbox.Sandbox) { policy(s, "False", "Invalid") }, []string{"problem TrashPolicyNotReady month"}},
		"APolicyOnItsWay":          {func(s *sandbox.Sandbox) { policy(s, "False", "Progressing") }, []string{"note TrashPolicyNotReady month"}},
		"AClassThatGoesByTheClaimsName": {func(s *sandbox.Sandbox) {
			s.Create(fmt.Sprintf(class, "subDir: '${pvc.metadata.name}'"))
			disk(s, "data")
		}, []string{"note NamesakeSharesDisk disk"}},
		"AClassInAChart": {func(s *sandbox.Sandbox) {
			s.Install("storage", fmt.Sprintf(class, ""))
			trashed(s, "data", week)
		}, []string{"note TrashNeedsStorage disk"}},
		"Rook":             {ceph, []string{"note TrashNeedsStorage ceph"}},
		"RookBeingRemoved": {func(s *sandbox.Sandbox) { ceph(s); s.Check(s.Delete("cephcluster/ceph")) }, []string{"problem RemovalWaitsForTrash ceph"}},
		"Velero": {func(s *sandbox.Sandbox) {
			s.Create(sandbox.CRD("velero.io", "Restore", "restores"))
			trashed(s, "data", week)
		}, []string{"note TrashDelaysRestores data"}},
	})
}

func run(s *sandbox.Sandbox, namespace string) []audit.Finding { return report(s, namespace).Findings }

func TestAClusterWithoutKeeperGetsOneLineForAllItsVolumes(t *testing.T) {
	s := sandbox.New(t)
	for i := range 20 {
		disk(s, fmt.Sprint("data", i))
	}
	found := run(s, "")
	s.Equal("the findings", []audit.Finding{{
		Code: "VolumeUnprotected", Level: audit.Note, Fix: found[0].Fix, Command: "keeper install --dry-run", Related: found[0].Related,
		Message: "Nothing protects 20 volumes (20Gi), because Keeper is not installed. A disk is lost as soon as its claim is deleted: shop/data0, shop/data1, shop/data10 and 17 more.",
	}}, found)
	s.Equal("how many claims it names", 20, len(found[0].Related))
}

func TestTheAuditOfANamespaceLeavesOutOthersVolumes(t *testing.T) {
	s := withTrash(t)
	disk(s.In("other"), "data")
	trashed(s.In("other"), "old", -time.Hour)
	s.Equal("the findings", []audit.Finding{}, run(s, "shop"))
	s.Equal("the findings of the other", 1, len(run(s, "other")))
}

func TestATrashThatCannotBeReadIsSaidAndFailsNoAuditThatPassed(t *testing.T) {
	s := withTrash(t)
	trashed(s, "data", time.Hour)
	lines, unread := findings(s, sandbox.Forbid("get validatingadmissionpolicies keeper-trash"))
	s.Equal("the findings", []string{"note TrashUnknown keeper-trash"}, lines)
	s.Equal("what is unread", []string{}, unread)

	for _, kind := range []string{"list persistentvolumes", "list persistentvolumeclaims"} {
		lines, unread = findings(s, sandbox.Forbid(kind))
		s.Equal("the findings", []string{}, lines)
		s.Equal("the last of what is unread", "the trash: volumes or claims cannot be listed", unread[len(unread)-1])
	}
}

func TestAHalfRestoredVolumeGetsTheCommandThatFinishesIt(t *testing.T) {
	s := withTrash(t)
	trashed(s, "data", time.Hour)
	setSpec(s, "pv/data", map[string]any{"claimRef": map[string]any{"uid": nil}})
	found := run(s, "shop")
	s.Equal("the findings", []audit.Finding{{
		Code: "RestoreUnfinished", Level: audit.Problem, Object: new(s.Ref("pv/data")), Message: found[0].Message, Fix: found[0].Fix,
		Command: "keeper trash restore pvc/data -n shop --volume data",
	}}, found)
}
