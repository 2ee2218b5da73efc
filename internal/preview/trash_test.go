package preview_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

var byDefault = trash.Rules{On: true, Default: true}

func withPolicies(policies string) trash.Rules {
	return trash.DecodeRules(`{"on": true, "default": true, "policies": ` + policies + `}`)
}

// withDisk has the release db, whose claim is bound to pv/data.
func withDisk(t *testing.T, rules trash.Rules, claim ...string) *sandbox.Sandbox {
	s := sandbox.WithKeeper(t, object.Settings{})
	if rules.Exists() {
		s.StoreHold(rules)
	}
	s.Install("db", sandbox.Claim(claim...))
	s.ProvisionFor("data", nil)
	return s
}

func foresee(s *sandbox.Sandbox, target string, meddlers ...memory.Meddler) (p preview.Preview) {
	s.Helper()
	var err error
	if client := s.Connect(append(meddlers, s.ReadOnly)...); strings.HasPrefix(target, "release/") {
		p, err = preview.OfApp(s.Context(), client, s.Key(strings.TrimPrefix(target, "release/")), nil)
	} else {
		p, err = preview.OfObject(s.Context(), client, s.Ref(target), nil)
	}
	s.Check(err)
	return p
}

// exitCode is that of the command with the check.
func exitCode(p preview.Preview, check preview.Check) int {
	switch found, err := p.Finds(check); {
	case found:
		return 2
	case err != nil:
		return 1
	}
	return 0
}

func says(s *sandbox.Sandbox, text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestWhatBecomesOfADisk(t *testing.T) {
	const (
		mark    = "keeper.dev/keep=true"
		holdKey = "validatingadmissionpolicy/keeper-trash"
		binding = "validatingadmissionpolicybinding/keeper-trash"
		month   = `[{"name": "month", "spec": {"retainFor": "30d"}}]`
	)
	deleteClaim := func(s *sandbox.Sandbox) { s.Check(s.Delete("pvc/data")) }
	for name, c := range map[string]struct {
		rules  trash.Rules
		claim  []string
		story  func(*sandbox.Sandbox)
		target string
		forbid string
		// want is the fate of the volume, what becomes of its disk, and the exit code of --fail-on loss.
		want, says string
		time       time.Duration
	}{
		"ByDefault":           {rules: byDefault, want: "stays trashed 0", says: "Volume data goes to the trash until 2"},
		"ByAPolicy":           {rules: withPolicies(month), want: "stays trashed 0", time: 30 * 24 * time.Hour},
		"NoHold":              {want: "deleted wiped 2", says: "Volume data and its disk are deleted.\n"},
		"NoBinding":           {rules: byDefault, story: func(s *sandbox.Sandbox) { s.Check(s.Delete(binding)) }, want: "deleted wiped 2"},
		"TrashOff":            {rules: trash.Rules{On: true}, want: "deleted wiped 2", says: "because the trash is off"},
		"AFixedPool":          {rules: trash.Rules{On: true, Default: true, Pools: []string{"disk"}}, want: "deleted wiped 2", says: "fixed pool"},
		"AnExcludedNamespace": {rules: trash.Rules{On: true, Default: true, Exclude: []string{"shop"}}, want: "deleted wiped 2", says: "leaves its namespace out"},
		"ATemporaryClaim":     {rules: byDefault, claim: []string{"labels: {volsync.backube/cleanup: x}"}, want: "deleted wiped 2", says: "temporary"},
		"APolicyWithNoTime": {
			rules: withPolicies(`[{"name": "ci", "spec": {"retainFor": "0", "namespaceSelector": {"matchLabels": {"ci": "yes"}}}}]`),
			story: func(s *sandbox.Sandbox) { s.Label("namespace/shop", "ci=yes") }, want: "deleted wiped 2", says: "gives it no time",
		},
		"APolicyForNamespacesThatCannotBeRead": {
			rules:  withPolicies(`[{"name": "ci", "spec": {"retainFor": "0", "namespaceSelector": {"matchLabels": {"ci": "yes"}}}}]`),
			forbid: "list namespaces", want: "unknown unknown 1",
		},
		"LetGoByEarlierRules": {rules: byDefault, want: "deleted wiped 2", story: func(s *sandbox.Sandbox) {
			s.Annotate("pv/data", trash.LetGoKey+"="+string(s.Metadata("pvc/data").UID))
		}},
		"AVolumeOfAChart": {rules: byDefault, want: "deleted wiped 2", says: "own manifests", story: func(s *sandbox.Sandbox) {
			s.Apply("helm", "{apiVersion: v1, kind: PersistentVolume, metadata: {name: data, labels: {chart: db}}}")
		}},
		"TheOwnersRetain": {rules: byDefault, want: "stays stays 0", story: func(s *sandbox.Sandbox) {
			s.Patch("pv/data", "kubectl-patch", map[string]any{"spec": map[string]any{"persistentVolumeReclaimPolicy": "Retain"}})
		}},
		"AMarkedVolumeWithTheTrashOff": {
			rules: trash.Rules{On: true}, story: func(s *sandbox.Sandbox) { s.Annotate("pv/data", mark) }, target: "pvc/data", want: "stays trashed 0", says: "with no time limit",
		},
		"AKeptClaimWhoseNamespaceGoes": {
			rules: trash.Rules{On: true}, story: func(s *sandbox.Sandbox) { s.Annotate("pvc/data", mark) }, target: "namespace/shop", want: "stays trashed 0", says: "with no time limit",
		},
		"TheSameWithNoHold": {story: func(s *sandbox.Sandbox) { s.Annotate("pvc/data", mark) }, target: "namespace/shop", want: "deleted wiped 2"},
		"AVolumeThatGoesWithItsClaim": {
			rules: withPolicies(month), story: func(s *sandbox.Sandbox) { s.Own("namespace/shop", "pv/data") }, target: "namespace/shop",
			want: "deleted trashed 0", says: "stays Terminating, and its disk goes to the trash", time: 30 * 24 * time.Hour,
		},
		"AVolumeInUse":  {rules: byDefault, target: "pv/data", want: "deleted stays 0", says: "stays Terminating while"},
		"AHeldVolume":   {rules: byDefault, story: deleteClaim, target: "pv/data", want: "deleted trashed 0"},
		"TheHoldItself": {rules: byDefault, story: deleteClaim, target: holdKey, want: "deleted wiped 2", says: "only the trash's admission policy keeps its disk"},
		"ItsBinding":    {rules: byDefault, story: deleteClaim, target: binding, want: "deleted wiped 2", says: "does not count on it"},
		"TheHoldTogetherWithAClaim": {
			rules: byDefault, story: func(s *sandbox.Sandbox) { s.Own("namespace/shop", binding) }, target: "namespace/shop", want: "deleted wiped 2",
		},
		"ATrashedVolume": {
			rules: byDefault, story: func(s *sandbox.Sandbox) { s.MoveToTrash("data", time.Now().Add(time.Hour)) }, target: "pv/data",
			want: "refused  0", says: "keeper trash purge pv/data",
		},
		"ATrashedVolumeThatIsCollected": {rules: byDefault, target: "namespace/shop", want: "deleted abandoned 2", story: func(s *sandbox.Sandbox) {
			s.MoveToTrash("data", time.Now().Add(time.Hour))
			s.Own("namespace/shop", "pv/data")
		}},
		"UnreadableVolumes": {rules: byDefault, forbid: "list persistentvolumes", want: "unknown unknown 1", says: "or Keeper puts it in the trash"},
		"AnUnreadableHold":  {rules: byDefault, forbid: "get validatingadmissionpolicies keeper-trash", want: "unknown unknown 1", says: "keeper-trash: access is forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withDisk(t, c.rules, c.claim...)
			if c.story != nil {
				c.story(s)
			}
			if c.target == "" {
				c.target = "release/db"
			}
			var meddlers []memory.Meddler
			if c.forbid != "" {
				meddlers = append(meddlers, sandbox.Forbid(c.forbid))
			}
			p := foresee(s, c.target, meddlers...)
			var fate cascade.Fate
			p.Target.Each(func(n *cascade.Node) {
				if n.Ref == s.Ref("pv/data") {
					fate = n.Fate
				}
			})
			var loss cascade.Loss
			if len(p.DataLoss) > 0 {
				loss = p.DataLoss[0]
				s.Equal("the exit code of --fail-on data", 2, exitCode(p, preview.CheckData))
			}
			text := preview.Text(p.Result, terminal.Screen{})
			s.Equal("the outcome", c.want, fmt.Sprintf("%s %s %d", fate, loss.Disk, exitCode(p, preview.CheckLoss)))
			if says(s, text, c.says); c.time != 0 && (time.Until(loss.PurgeAt)-c.time).Abs() > time.Minute {
				t.Errorf("the purge is at %s", loss.PurgeAt)
			}
			for _, shown := range []string{text, preview.Mermaid(p.Result)} {
				if strings.Contains(shown, "DATA LOSS") != (len(p.DataLoss) > 0 && loss.Disk != cascade.DiskTrashed) {
					t.Errorf("the disk is %q, and the preview is:\n%s", loss.Disk, shown)
				}
			}
		})
	}
}

func TestAHoldWhoseBindingCannotBeSeenIsNotCountedOn(t *testing.T) {
	s := withDisk(t, byDefault)
	p := foresee(s, "release/db", sandbox.Forbid("get validatingadmissionpolicybindings", "list validatingadmissionpolicybindings"))
	s.Equal("the exit code", 1, exitCode(p, preview.CheckLoss))
}

func TestTheTrashAndTheLossAreShownApart(t *testing.T) {
	s := withDisk(t, byDefault)
	s.Create(strings.Replace(sandbox.Claim("labels: {volsync.backube/cleanup: x}"), "name: data", "name: copy", 1))
	s.ProvisionFor("copy", nil)
	s.Create(sandbox.CRD("velero.io", "Restore", "restores"))
	p := foresee(s, "namespace/shop")
	s.Equal("the sizes", []string{"2Gi", "1Gi"}, []string{p.Summary.DataSize, p.Summary.TrashSize})
	says(s, preview.Text(p.Result, terminal.Screen{}), "DATA LOSS: 1Gi\n  PersistentVolumeClaim shop/copy", "To the trash: 1Gi\n  PersistentVolumeClaim shop/data",
		"keeper trash restore pvc/data -n shop --volume data", "Velero's restore")
	says(s, preview.Mermaid(p.Result), `DATA LOSS"]:::data`, `deleted, the disk goes to the trash"]:::trash`)
}

func TestRemovalsOfWhatTheTrashRestsOn(t *testing.T) {
	ceph := func(kind, metadata, spec string) []string {
		return []string{sandbox.CRD("ceph.rook.io", kind, strings.ToLower(kind)+"s"), "{apiVersion: ceph.rook.io/v1, kind: " + kind + ", metadata: {name: main, " + metadata + "}, spec: {" + spec + "}}"}
	}
	csi := func(driver string, attributes map[string]string) map[string]any {
		return map[string]any{"csi": map[string]any{"driver": driver, "volumeAttributes": attributes}}
	}
	block := csi("rook.rbd.csi.ceph.com", map[string]string{"clusterID": "shop", "pool": "main"})
	manager := []string{sandbox.CRD("longhorn.io", "Volume", "volumes")}
	for name, c := range map[string]struct {
		objects []string
		volume  map[string]any
		target  string
		want    cascade.Effect
	}{
		"AClass":                      {[]string{"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}}"}, nil, "sc/disk", cascade.Strands},
		"AnotherClass":                {[]string{"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}"}, nil, "sc/fast", ""},
		"ACephCluster":                {ceph("CephCluster", "", ""), block, "cephcluster/main", cascade.Waits},
		"AnotherCeph":                 {ceph("CephCluster", "", ""), csi("rook.rbd.csi.ceph.com", map[string]string{"clusterID": "other"}), "cephcluster/main", ""},
		"ACephClusterThatDoesNotWait": {ceph("CephCluster", "", "cleanupPolicy: {allowUninstallWithVolumes: true}"), block, "cephcluster/main", cascade.Destroys},
		"APool":                       {ceph("CephBlockPool", "", ""), block, "cephblockpool/main", cascade.Waits},
		"APoolOfAnotherName":          {ceph("CephBlockPool", "", "name: .mgr"), block, "cephblockpool/main", ""},
		"AForcedPool":                 {ceph("CephBlockPool", "annotations: {rook.io/force-deletion: 'true'}", ""), block, "cephblockpool/main", cascade.Destroys},
		"AFileSystem": {
			ceph("CephFilesystem", "", ""), csi("rook.cephfs.csi.ceph.com", map[string]string{"clusterID": "shop", "fsName": "main"}), "cephfilesystem/main", cascade.Waits,
		},
		"Longhorn":              {manager, csi("driver.longhorn.io", nil), "crd/volumes.longhorn.io", cascade.Destroys},
		"LonghornBesideAnother": {manager, nil, "crd/volumes.longhorn.io", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := withDisk(t, byDefault)
			if c.volume != nil {
				s.Patch("pv/data", "provisioner", map[string]any{"spec": c.volume})
			}
			s.MoveToTrash("data", time.Now().Add(time.Hour))
			for _, document := range c.objects {
				s.Create(document)
			}
			p := foresee(s, c.target)
			var got cascade.Effect
			for _, removal := range p.StorageRemovals {
				got += removal.Effect
				says(s, preview.Text(p.Result, terminal.Screen{}), " in the trash: data.", "keeper trash purge")
			}
			s.Equal("the effect", c.want, got)
			s.Equal("--fail-on loss fails", c.want == cascade.Destroys, exitCode(p, preview.CheckLoss) == 2)
		})
	}
}

func TestNoDiskGoesToATrashThatTheSameDeletionDestroys(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.StoreHold(byDefault)
	s.Install("all", sandbox.Claim(), sandbox.CRD("longhorn.io", "Volume", "volumes"))
	s.ProvisionFor("data", map[string]any{"csi": map[string]any{"driver": "driver.longhorn.io"}})
	p := foresee(s, "release/all")
	s.Equal("the disk", cascade.DiskWiped, p.DataLoss[0].Disk)
	if text := preview.Text(p.Result, terminal.Screen{}); strings.Contains(text, "goes to the trash") {
		t.Errorf("the preview is:\n%s", text)
	}
}
