package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const mark = "keeper.dev/keep=true"

// fixedPassword has a value that the next install gives it again: the name of its release.
var fixedPassword = strings.Replace(sandbox.Password(sandbox.HelmKeep), "hunter2", "db", 1)

// findings audits the whole cluster, and gives the level, the code and the object of each finding.
func findings(s *sandbox.Sandbox, meddlers ...memory.Meddler) (lines, unread []string) {
	inv, err := inventory.Take(s.Context(), s.Connect(append(meddlers, s.ReadOnly)...), "", (*terminal.Progress)(nil))
	s.Check(err)
	for _, f := range audit.Run(s.Context(), inv).Findings {
		about := f.Release
		if f.Object != nil {
			about = f.Object.Name
		}
		if lines = append(lines, fmt.Sprint(f.Level, " ", f.Code, " ", about)); f.Fix == "" || strings.Contains(f.Message+f.Fix+f.Command, "hunter2") {
			s.Errorf("a finding has no fix, or shows a password: %+v", f)
		}
	}
	return lines, inv.Unread
}

type auditCase struct {
	story func(*sandbox.Sandbox)
	want  []string
}

func check(t *testing.T, start func(*testing.T) *sandbox.Sandbox, cases map[string]auditCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			c.story(s)
			lines, unread := findings(s)
			s.Equal("the findings", c.want, lines)
			s.Equal("what is unread", []string{}, unread)
		})
	}
}

func installs(documents ...string) func(*sandbox.Sandbox) {
	return func(s *sandbox.Sandbox) { s.Install("db", documents...) }
}

func TestFindingsWithoutKeeper(t *testing.T) {
	check(t, func(t *testing.T) *sandbox.Sandbox { return sandbox.New(t) }, map[string]auditCase{
		"AllIsWell":       {story: installs(sandbox.Claim(sandbox.HelmKeep), fixedPassword, sandbox.Server)},
		"AnUnkeptClaim":   {installs(sandbox.Claim()), []string{"note ClaimWouldGo data"}},
		"AMisspelledKeep": {installs(sandbox.Config("annotations: {helm.sh/resource-policy: retain}")), []string{"problem PolicyValue config"}},
		"AKeepInAList":    {installs("{apiVersion: v1, kind: List, items: [" + sandbox.Config(sandbox.HelmKeep) + "]}"), []string{"problem MarkIgnored config"}},
		"AnUnkeptPassword": {
			installs(sandbox.Claim(sandbox.HelmKeep), sandbox.Password(), sandbox.Server), []string{"problem PasswordWouldGo password"},
		},
		"AKeepPutOnByHand": {func(s *sandbox.Sandbox) {
			s.Install("db", sandbox.Config())
			s.Annotate("configmap/config", "helm.sh/resource-policy=keep")
		}, []string{"problem MarkIgnored config"}},
		"HelmsKeepUnderArgoCD": {func(s *sandbox.Sandbox) {
			s.Apply("argocd-controller", sandbox.Claim(sandbox.HelmKeep))
		}, []string{"problem MarkIgnored data"}},
		"ArgoCDsOwnMarker": {story: func(s *sandbox.Sandbox) {
			s.Apply("argocd-controller", sandbox.Claim("annotations: {argocd.argoproj.io/sync-options: Prune=false}"))
		}},
		"AClaimThatKappWouldPrune": {func(s *sandbox.Sandbox) {
			s.Create(sandbox.Claim("labels: {kapp.k14s.io/app: one}"))
		}, []string{"note ClaimWouldGo data"}},
		"AKeptHook": {func(s *sandbox.Sandbox) {
			s.Apply("helm", sandbox.Claim("annotations: {helm.sh/hook: pre-install, helm.sh/resource-policy: keep}"))
		}, []string{"problem HookDefeatsKeep data"}},
		"ANamespaceInAChart": {func(s *sandbox.Sandbox) {
			s.Install("base", "{apiVersion: v1, kind: Namespace, metadata: {name: data}}")
			s.In("data").Install("db", sandbox.Claim(sandbox.HelmKeep))
		}, []string{"problem NamespaceDefeatsKeep data"}},
		"ACRDInAChart": {func(s *sandbox.Sandbox) {
			s.Install("operator", sandbox.DatabaseCRD)
			s.Install("db", sandbox.Database(sandbox.HelmKeep))
		}, []string{"problem CRDDefeatsKeep databases.example.com"}},
		"AnOwnedKeep": {func(s *sandbox.Sandbox) {
			s.Install("db", sandbox.Claim(sandbox.HelmKeep), sandbox.Config())
			s.Own("configmap/config", "pvc/data")
		}, []string{"problem OwnerDefeatsKeep data"}},
		"AnObjectInTwoReleases": {func(s *sandbox.Sandbox) {
			s.Install("old", sandbox.Config())
			s.Annotate("configmap/config", "meta.helm.sh/release-name=new")
			s.Install("new", sandbox.Config())
		}, []string{"problem ListedTwice config"}},
		"ALeftover": {func(s *sandbox.Sandbox) {
			s.Check(s.Install("db", sandbox.Claim(sandbox.HelmKeep)).Uninstall())
		}, []string{"problem Leftover data"}},
		"ALeftoverInUse": {story: func(s *sandbox.Sandbox) {
			s.Check(s.Install("db", sandbox.Claim(sandbox.HelmKeep)).Uninstall())
			s.Create(sandbox.Server)
		}},
		"TheClaimOfAStatefulSetThatIsGone": {func(s *sandbox.Sandbox) {
			s.Create(strings.Replace(sandbox.Claim("labels: {app: db}"), "name: data", "name: data-db-0", 1))
		}, []string{"problem LeftoverClaim data-db-0"}},
		"AReleasedVolume": {func(s *sandbox.Sandbox) {
			s.Create("{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {claimRef: {namespace: shop, name: data}}, status: {phase: Released}}")
		}, []string{"problem ReleasedVolume disk"}},
	})
}

func TestFindingsWithKeeper(t *testing.T) {
	marked := func(s *sandbox.Sandbox) *sandbox.Helm {
		h := s.Install("db", sandbox.Claim())
		s.Annotate("pvc/data", mark)
		return h
	}
	check(t, withTrash, map[string]auditCase{
		"AllIsWell":           {story: func(s *sandbox.Sandbox) { marked(s); s.Settle("db") }},
		"TheControllerIsAway": {func(s *sandbox.Sandbox) { marked(s) }, []string{"problem KeepNotSealed data"}},
		"ARefusedUninstall": {func(s *sandbox.Sandbox) {
			s.Equal("the uninstall is refused", true, marked(s).Uninstall() != nil)
		}, []string{"problem StuckUninstalling shop/db"}},
		"AKeptLeftover": {func(s *sandbox.Sandbox) {
			h := marked(s)
			s.Settle("db")
			s.Check(h.Uninstall())
			s.Settle("db")
		}, []string{"note KeptLeftover data"}},
		"APolicyForNoKind": {func(s *sandbox.Sandbox) {
			s.Create(sandbox.Policy("keep: [{kind: volumes}]"))
		}, []string{"problem PolicyNotUnderstood databases"}},
		"AGuardThatAnUninstallWouldTake": {func(s *sandbox.Sandbox) {
			s.Annotate("validatingadmissionpolicy/keeper-guard", "helm.sh/resource-policy-", "meta.helm.sh/release-name=keeper", "meta.helm.sh/release-namespace=keeper-system")
		}, []string{"problem KeeperWouldGo keeper-guard"}},
	})
}

func TestADamagedRecordIsAProblemAndItsObjectsAreNoLeftovers(t *testing.T) {
	s := sandbox.New(t)
	s.Patch(s.Install("db", sandbox.Config()).Record(1), "kubectl-patch", map[string]any{"stringData": map[string]string{"release": "damaged"}})
	lines, unread := findings(s)
	s.Equal("the findings", []string{"problem RecordUnreadable sh.helm.release.v1.db.v1"}, lines)
	s.Equal("how much is unread", 1, len(unread))
}

func TestWhatCannotBeReadIsSaidAndNotOfferedForDeletion(t *testing.T) {
	s := sandbox.New(t)
	s.Check(s.Install("db", sandbox.Claim(sandbox.HelmKeep)).Uninstall())
	lines, unread := findings(s, sandbox.Forbid("list deployments"))
	s.Equal("the findings", []string{}, lines)
	if !slices.Contains(unread, "Deployment.apps: access is forbidden") {
		t.Errorf("what is unread: %q", unread)
	}
}
