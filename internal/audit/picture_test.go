package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const (
	statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {%s
  volumeClaimTemplates: [{metadata: {name: data}}], template: {spec: {containers: [{name: db, image: db, envFrom: [{secretRef: {name: password}}]}]}}}}`
	chartsVolume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: data}}"
	hook         = "annotations: {helm.sh/hook: 'pre-install, pre-upgrade'}"
)

func report(s *sandbox.Sandbox, namespace string, meddlers ...memory.Meddler) *audit.Report {
	inv, err := inventory.Take(s.Context(), s.Connect(append(meddlers, s.ReadOnly)...), namespace, (*terminal.Progress)(nil))
	s.Check(err)
	return audit.Run(s.Context(), inv)
}

// standings gives each claim's standing and its threats.
func standings(r *audit.Report) (lines []string) {
	for _, claim := range r.Claims {
		line := fmt.Sprint(claim.Standing, " ", claim.Name)
		for _, threat := range claim.Threats {
			line += "; " + strings.Join(append([]string{threat.When}, phrase.Names(threat.Chain[min(1, len(threat.Chain)):])...), " > ")
		}
		lines = append(lines, line)
	}
	return lines
}

// bindToChartsVolume binds pvc/data to the volume that a release has made.
func bindToChartsVolume(s *sandbox.Sandbox) {
	setSpec(s, "pv/data", map[string]any{
		"capacity": map[string]string{"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Retain",
		"claimRef": map[string]any{"namespace": s.Namespace, "name": "data", "uid": s.Metadata("pvc/data").UID},
	})
	s.SetStatus("pv/data", map[string]any{"phase": "Bound"})
	setSpec(s, "pvc/data", map[string]any{"volumeName": "data"})
}

func TestThePicture(t *testing.T) {
	bare := func(t *testing.T) *sandbox.Sandbox { return sandbox.New(t) }
	inChart := func(metadata ...string) func(*sandbox.Sandbox) {
		return func(s *sandbox.Sandbox) { s.Install("db", sandbox.Claim(metadata...)); s.ProvisionFor("data", nil) }
	}
	kept := func(s *sandbox.Sandbox) { inChart()(s); s.Annotate("pvc/data", mark); s.Settle("db") }
	for name, c := range map[string]struct {
		start          func(*testing.T) *sandbox.Sandbox
		story          func(*sandbox.Sandbox)
		want, findings []string
	}{
		"NothingIsMarked":            {bare, inChart(), []string{"exposed data; with release shop/db"}, []string{"note ClaimWouldGo data", "note VolumeUnprotected data"}},
		"AChartsKeepStopsNoKubectl":  {bare, inChart(sandbox.HelmKeep), []string{"exposed data"}, []string{"note VolumeUnprotected data"}},
		"AMarkThatNothingEnforces":   {bare, func(s *sandbox.Sandbox) { disk(s, "data"); s.Annotate("pvc/data", mark) }, []string{"exposed data"}, []string{"problem MarkIgnored data", "note VolumeUnprotected data"}},
		"TheTrash":                   {withTrash, inChart(), []string{"covered data; with release shop/db"}, []string{"note ClaimWouldGo data"}},
		"AKeep":                      {withTrash, kept, []string{"kept data"}, nil},
		"AKeepWhoseNamespaceIsLoose": {withTrash, func(s *sandbox.Sandbox) { disk(s, "data"); s.Annotate("pvc/data", mark) }, []string{"covered data; with Namespace shop"}, nil},
		"ClaimsWithNothingToLose": {bare, func(s *sandbox.Sandbox) {
			disk(s, "copy", temporary)
			disk(s, "cache", "annotations: {keeper.dev/keep: 'false'}")
			disk(s, "safe")
			setSpec(s, "pv/safe", map[string]any{"persistentVolumeReclaimPolicy": "Retain"})
			s.Create(sandbox.Claim())
		}, []string{"retained safe", "disposable cache", "disposable copy", "unbound data"}, nil},
		"Recycle": {withTrash, func(s *sandbox.Sandbox) {
			disk(s, "data")
			setSpec(s, "pv/data", map[string]any{"persistentVolumeReclaimPolicy": "Recycle"})
		}, []string{"exposed data"}, []string{"note VolumeUnprotected data"}},
		"AFixedPool": {withTrash, func(s *sandbox.Sandbox) {
			s.StoreHold(trash.Rules{On: true, Default: true, Pools: []string{"disk"}})
			disk(s, "data")
		}, []string{"exposed data"}, []string{"note VolumeUnprotected data"}},
		"AnOperatorsClaim": {withTrash, func(s *sandbox.Sandbox) {
			s.In("operators").Install("operator", sandbox.DatabaseCRD)
			s.Create(sandbox.Database())
			disk(s, "data")
			s.Own("database/main", "pvc/data")
		}, []string{"covered data; with release operators/operator > CustomResourceDefinition databases.example.com > Database shop/main; with Database shop/main"}, []string{"note ClaimWouldGo data"}},
		"AClaimThatAnOperatorMakesAndDoesNotOwn": {withTrash, func(s *sandbox.Sandbox) {
			s.Create(sandbox.Chart(sandbox.DatabaseCRD, strings.Replace(fmt.Sprintf(statefulSet, ""), "{name: db}", "{name: main}", 1)))
			s.Install("db", sandbox.Database())
			disk(s, "data-main-0")
		}, []string{"covered data-main-0; with release shop/db, if the operator of Database shop/main deletes what it has made"}, []string{"note ClaimWouldGo data-main-0"}},
		"AClaimThatIsAHook": {withTrash, func(s *sandbox.Sandbox) { disk(s, "data", hook) },
			[]string{"covered data; at the next install or upgrade, as it is a Helm hook"}, []string{"note ClaimWouldGo data"}},
		"AStatefulSetThatDeletesWhenScaled": {withTrash, func(s *sandbox.Sandbox) {
			s.Create(fmt.Sprintf(statefulSet, "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},"))
			disk(s, "data-db-0")
		}, []string{"covered data-db-0; when StatefulSet shop/db is scaled down, by whenScaled: Delete"}, []string{"note ClaimWouldGo data-db-0"}},
		"TheVolumeOfAClaimThatAChartKeeps": {bare, func(s *sandbox.Sandbox) {
			s.Install("db", sandbox.Claim(sandbox.HelmKeep), chartsVolume)
			bindToChartsVolume(s)
		}, []string{"retained data; with release shop/db > PersistentVolume data"}, []string{"problem VolumeWouldGo data"}},
		"AStorageSystemThatDestroysItsDisks": {withTrash, func(s *sandbox.Sandbox) {
			kept(s)
			setSpec(s, "pv/data", map[string]any{"csi": map[string]any{"driver": "driver.longhorn.io"}})
			s.In("longhorn-system").Install("longhorn", sandbox.CRD("longhorn.io", "Volume", "volumes"))
		}, []string{"exposed data; with release longhorn-system/longhorn > CustomResourceDefinition volumes.longhorn.io"}, []string{"note StorageWouldDestroy volumes.longhorn.io"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.start(t)
			c.story(s)
			lines, _ := findings(s)
			s.Equal("the findings", c.findings, lines)
			s.Equal("the picture of the cluster", c.want, standings(report(s, "")))
			s.Equal("the picture of the namespace", c.want, standings(report(s, "shop")))
		})
	}
}

func TestAKeepDoesNotCountWhereOneRemovalTakesKeeperToo(t *testing.T) {
	s := withTrash(t)
	disk(s, "data")
	s.Annotate("pvc/data", mark)
	s.Settle(object.Unmanaged, "pvc/data")
	s.Equal("the picture before", []string{"kept data"}, standings(report(s, "")))

	s.Install("all", sandbox.Config(), sandbox.CRD("example.com", "Root", "roots"))
	s.Own("crd/roots.example.com", "validatingadmissionpolicy/keeper-guard")
	s.Own("crd/roots.example.com", "validatingadmissionpolicy/keeper-trash")
	s.Own("configmap/config", "pvc/data")
	r := report(s, "")
	s.Equal("the picture", []string{"exposed data; with release shop/all > ConfigMap shop/config"}, standings(r))
	s.Equal("whether a finding says so", true, foretells(r, s.Ref("pvc/data")))
	s.Equal("the policies that would help", 0, len(r.Suggest().Policies))
}

func TestPasswordsThatTheNextInstallLoses(t *testing.T) {
	database := func(retention string, password ...string) func(*sandbox.Sandbox) {
		return func(s *sandbox.Sandbox) {
			s.Install("db", append(password, fmt.Sprintf(statefulSet, retention))...)
			disk(s, "data-db-0")
			disk(s, "data-db-1")
		}
	}
	check(t, withTrash, map[string]auditCase{
		"TheClaimsOfAStatefulSetOutlastIt": {database("", sandbox.Password()), []string{"note ClaimOutlastsPassword password"}},
		"AKeptSecretIsOverwritten":         {database("", sandbox.Password(sandbox.HelmKeep)), []string{"note PasswordWouldChange password"}},
		"AHookIsMadeAnew":                  {func(s *sandbox.Sandbox) { database("")(s); s.Create(sandbox.Password(hook)) }, []string{"note PasswordWouldChange password"}},
		"ASecretOfOnesOwnIsSafe":           {story: func(s *sandbox.Sandbox) { database("")(s); s.Create(sandbox.Password()) }},
		"AKeptClaimKeepsIt": {story: func(s *sandbox.Sandbox) {
			database("", sandbox.Password())(s)
			s.Annotate("pvc/data-db-0", mark)
			s.Settle("db")
		}},
	})

	s := withTrash(t)
	s.Install("db", sandbox.Claim(), sandbox.Password(), sandbox.Server)
	s.ProvisionFor("data", nil)
	found := run(s, "")
	if len(found) != 1 || !strings.HasSuffix(found[0].Message, "the trash, which does not bring back Secret shop/password.") {
		t.Errorf("the findings of a claim that goes with its password: %+v", found)
	}
}

func TestWhatCannotBeReadIsNeitherKeptNorCovered(t *testing.T) {
	s := withTrash(t)
	disk(s, "data")
	disk(s, "marked")
	s.Annotate("pvc/marked", mark)
	s.Settle(object.Unmanaged, "pvc/marked")
	for forbidden, want := range map[string][]string{
		"patch":                          {"covered data", "kept marked"},
		"list persistentvolumes ":        {"unknown data", "kept marked"},
		"list namespaces":                {"covered data", "kept marked"},
		"list namespaces,get namespaces": {"unknown marked", "covered data"},
		"get validatingadmissionpolicies keeper-trash": {"unknown data", "kept marked"},
		"get validatingadmissionpolicies":              {"unknown data", "unknown marked"},
	} {
		s.Equal("the picture without "+forbidden, want, standings(report(s, "", sandbox.Forbid(strings.Split(strings.TrimSpace(forbidden), ",")...))))
	}
	if r := report(s, "", sandbox.Forbid("list persistentvolumeclaims")); r.Summary != nil {
		t.Errorf("claims that cannot be listed are counted: %v", r.Summary)
	}
}
