package install

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

const (
	wouldGo  = "KeeperWouldGo"
	argoKey  = "argocd.argoproj.io/sync-options"
	noKeeper = "keepOnUninstall=false"
)

// audited returns what an audit finds, whatever its exit code.
func audited(s *world.Story, flags ...string) string {
	s.Helper()
	out := s.Keeper(append([]string{"audit", "-o", "json"}, flags...)...).Stdout
	s.Contains(out, `"findings"`)
	return out
}

func cannotBePruned(s *world.Story) {
	s.Helper()
	if out := audited(s, "-A"); strings.Contains(out, wouldGo) {
		s.Fatalf("the audit says that Keeper could be pruned:\n%s", out)
	}
}

func TestTheClaimIsLostWithoutKeeper(t *testing.T) {
	s := begin(t)
	s.Bare = true
	claimSurvives(s)
}

// TestKeeperAndAnAppAreUninstalledTogether has no controller, as when its pod is not running yet.
func TestKeeperAndAnAppAreUninstalledTogether(t *testing.T) {
	s := begin(t)
	own, h, claim := atHome(s).Helm(4), s.Helm(4), s.Claim("db-data")
	accident := func(flags ...string) (printed string) {
		own.Do(append([]string{"install", "keeper", inRepo("charts/keeper"), "--create-namespace"}, flags...)...).OK()
		guards(s, object.Canary)
		if len(flags) > 0 {
			s.Contains(audited(s), wouldGo, "An uninstall of release keeper-system/keeper would delete Keeper's "+policy.String())
		}
		return own.Do("uninstall", "keeper").OK()
	}
	h.Deploy("db", world.Values{}).OK()
	s.Mark(claim)

	s.Contains(accident(), signpost.Name)
	noted := s.Note(claim)
	h.Do("uninstall", "db").Fails()
	noted.Remain()
	// Keeper's own objects name a release that is gone. Nothing advises to delete them for that.
	if out := audited(s, "-A") + s.Keeper("list", "-A", "--orphaned").OK(); strings.Contains(out, policy.Name) {
		t.Errorf("the guard is taken for a leftover:\n%s", out)
	}

	// The control, which also shows that the chart takes over what it had left.
	// A policy that the controller has compiled is in no manifest, and has to go too.
	s.Apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: ` + guard.RegisterName + `}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]}, validations: [{expression: "true"}]}}`)
	accident("--set", noKeeper)
	s.Gone(policy, deployment, object.Canary, guard.PolicyRef(guard.RegisterName))
	s.Get(retentionCRD)
	deletable(s, claim)
	h.Do("uninstall", "db").OK()
	noted.Lost()
}

// kustomizationOf makes the Kustomization root, and labels the object as kustomize-controller would. The function writes its status.
func kustomizationOf(s *world.Story, ref object.Ref) func(status string) {
	const group = "kustomize.toolkit.fluxcd.io"
	s.Serve(group, "Kustomization")
	s.Apply("{apiVersion: " + group + "/v1, kind: Kustomization, metadata: {name: root}, spec: {prune: true}}")
	s.On(ref, "label", group+"/name=root", group+"/namespace="+s.NS).OK()
	return func(status string) {
		s.On(s.Ref("Kustomization."+group, "root"), "patch", "--subresource=status", "--type=merge", "-p", "status: "+status).OK()
	}
}

func TestAKustomizationOfKeeper(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	report := kustomizationOf(s, policy)
	report("{inventory: {entries: [{id: _keeper-guard_admissionregistration.k8s.io_ValidatingAdmissionPolicy, v: v1}]}}")
	s.On(deployment, "annotate", "argocd.argoproj.io/tracking-id=keeper:apps/Deployment:keeper-system/keeper").OK()
	cannotBePruned(s)
	s.Keeper("uninstall").Fails("belongs to Kustomization " + s.NS + "/root")

	// As the first release's manifests had it.
	s.On(policy, "annotate", fluxrig.PruneKey+"-").OK()
	s.On(deployment, "annotate", argoKey+"-").OK()
	s.Contains(audited(s), "its Kustomization would delete Keeper's "+policy.String(), "Argo CD would delete Keeper's "+deployment.String())

	// A prune has skipped it.
	report("{inventory: {entries: []}}")
	s.Keeper("uninstall").OK()
	s.Gone(policy)
}
