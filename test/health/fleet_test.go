package health

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

// platform is a Git repository with Keeper and its policies, laid out as the manual says.
type platform struct {
	*fleetrig.Manager
	directory string
}

func (p platform) write(path, text string) {
	p.Helper()
	p.Check(os.MkdirAll(filepath.Dir(filepath.Join(p.directory, path)), 0o700))
	p.Check(os.WriteFile(filepath.Join(p.directory, path), []byte(text), 0o600))
}

// push commits Keeper's fleet.yaml with one more line of values, and more at its end.
func (p platform) push(value, more string) {
	p.Helper()
	p.write("keeper/install/fleet.yaml", sample(p.Story, "fleet/install/fleet.yaml")+"    extraArgs: [--unready-after=20s]\n    "+value+"\n"+more)
	p.Push("platform", p.directory)
}

// says waits until Fleet has an object not ready on the cluster edge, with each of the phrases.
func (p platform) says(ref object.Ref, phrases ...string) {
	p.Helper()
	p.Eventually(func() error {
		said := fmt.Sprint(p.Readiness(ref))
		for _, phrase := range phrases {
			if !strings.Contains(said, phrase) {
				return fmt.Errorf("%q is missing from: %s", phrase, said)
			}
		}
		p.Log(said)
		return nil
	})
}

// listed asserts on the table that the manual has a user print.
func (p platform) listed(row string) {
	p.Helper()
	p.Eventually(func() error {
		if table := p.Helm(4).Shell(p.Blocks("health.md", "Fleet")[0]).OK(); !regexp.MustCompile(row).MatchString(table) {
			return fmt.Errorf("no row is like %s in:\n%s", row, table)
		}
		return nil
	})
}

func TestTheManagementClusterTellsWhichClustersAreProtected(t *testing.T) {
	p := platform{fleetrig.StartManager(t), t.TempDir()}
	edge := world.Fresh(t).Story(t)
	rig := p.Register(edge.World, "edge")
	pods := edge.RunPods()
	keeper, policies := p.BundleRef("platform", "keeper-install"), p.BundleRef("platform", "keeper-policies")
	copyFolder(p.Story, "With Fleet", p.directory)
	p.write("keeper/policies/keep.yaml", "apiVersion: keeper.dev/v1alpha1\nkind: ClusterKeepPolicy\nmetadata: {name: claims}\nspec: {keep: [{kind: pvc}]}")
	p.write("keeper/policies/trash.yaml", sample(p.Story, "trash-month.yaml"))

	t.Log("nothing is ready until a controller runs")
	p.push("replicas: 0", "")
	p.says(keeper, "ControllerStopped")
	p.says(policies, "has not looked at the policy")
	p.push("", "")
	p.AwaitReady(keeper, policies, p.RepoRef("platform"), p.ClusterRef("edge"))
	p.listed(`edge +Ready`)

	t.Log("a new release, its upgrade and a mark change nothing")
	stopKeeper, stopPolicies := p.StayReady(keeper), p.StayReady(policies)
	shop, claim := t.TempDir(), edge.Claim("data")
	for _, label := range []string{"first", "second"} {
		platform{p.Manager, shop}.write("db/fleet.yaml", "defaultNamespace: "+edge.NS)
		platform{p.Manager, shop}.write("db/claim.yaml", strings.Replace(rig.In(edge).ClaimYAML("data"), "\nspec:", "\n  labels: {commit: "+label+"}\nspec:", 1))
		p.Push("shop", shop)
		edge.Get(claim)
		edge.On(claim, "wait", "--for=jsonpath={.metadata.labels.commit}="+label, "--timeout=2m").OK()
	}
	edge.Mark(claim)
	edge.Sealed("shop-db", claim)
	p.AwaitReady(p.RepoRef("shop"))
	stopKeeper()

	t.Log("Fleet shows the rollout of any Deployment, but the conditions stay through a restart")
	stopHealth := edge.StayReady(object.Health)
	edge.Kubectl("rollout", "restart", "deployment/keeper", "-n", object.Namespace).OK()
	edge.Kubectl("rollout", "status", "deployment/keeper", "-n", object.Namespace, "--timeout=2m").OK()
	p.AwaitReady(keeper)
	stopHealth()

	t.Log("the controller crashes, and the policies hold without it")
	pods.Crashing.Store(true)
	p.says(keeper, "deployment.apps keeper-system/keeper", "Available: 0/1")
	pods.Crashing.Store(false)
	p.AwaitReady(keeper)

	t.Log("Keeper loses its way upstream, and the agent does not")
	secret := object.NewRef(object.SecretKind, fleetrig.AgentNamespace, "fleet-agent")
	kubeconfig := edge.On(secret, "get", "-o", "jsonpath={.data.kubeconfig}").OK()
	edge.On(secret, "patch", "-p", `{"data": {"kubeconfig": "ew=="}}`).OK()
	p.says(keeper, "UpstreamUnreadable", "is no kubeconfig")
	edge.On(secret, "patch", "-p", `{"data": {"kubeconfig": "`+kubeconfig+`"}}`).OK()
	p.AwaitReady(keeper)
	stopPolicies()

	t.Log("the guard is off")
	actions := func(list string) {
		edge.On(object.GuardBinding, "patch", "--type=merge", "--field-manager=fleetagent", "-p", `{"spec": {"validationActions": `+list+`}}`).OK()
	}
	actions(`["Audit"]`)
	p.says(keeper, "NotReady(1) [Cluster fleet-default/edge]", "GuardNotEnforced")
	p.says(policies, "does not enforce the policy keeper-guard")
	p.says(p.RepoRef("platform"), "does not enforce the policy keeper-guard")
	p.listed(`edge +NotReady .*GuardNotEnforced`)
	actions(`["Deny", "Audit"]`)
	p.AwaitReady(keeper, policies)

	t.Log("policies of both kinds do not hold")
	for _, name := range []string{guard.ClusterRulesName, guard.HoldName} {
		edge.On(guard.BindingRef(name), "delete").OK()
	}
	p.says(policies, "clusterkeeppolicy.keeper.dev claims", "trashpolicy.keeper.dev month", "its binding is missing")
	edge.On(object.GuardBinding, "delete").OK() // so that the upgrade owns all of it again

	t.Log("audit mode protects nothing, unless fleet.yaml says to overlook it")
	p.push("mode: audit", "")
	p.says(keeper, "AuditMode")
	p.push("mode: audit", p.Blocks("health.md", "Audit mode")[0])
	p.AwaitReady(keeper)
	p.push("", "")
	p.AwaitReady(policies, keeper)

	t.Log("policies outlast Keeper, and say so")
	edge.Keeper("uninstall", "--force").OK()
	p.says(policies, "Keeper has been uninstalled")
	p.says(keeper, "missing")
}
