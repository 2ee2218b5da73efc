package trash

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// The audit is of the whole cluster, and Keeper comes only after it, so the story has a cluster of its own.
func TestTheSuggestedPoliciesCloseWhatTheAuditFoundWithNothingInstalled(t *testing.T) {
	t.Parallel()
	w := world.Fresh(t)
	shop := w.StoryIn(t, "shop")
	shop.Kubectl("annotate", "storageclass", shop.DiskClass(), "storageclass.kubernetes.io/is-default-class=true").OK()
	deploy := func(s *world.Story) world.Disk {
		s.Helm(4).Deploy("web", world.Values{}).OK()
		return s.Fill(s.Claim("web-data"))
	}
	// YAML would take the name of this namespace for a number.
	year, control := w.StoryIn(t, "2030"), w.StoryIn(t, "control")
	shop.Helm(4).Do("install", "db", world.Chart("database")).OK()
	year.Apply(shop.DiskClaim("archive", ""))
	disks, doomed := []world.Disk{deploy(shop), shop.Fill(shop.Claim("data-db-0")), year.Fill(year.Claim("archive"))}, deploy(control)

	found := shop.Keeper("audit", "-A").OK()
	t.Log(found)
	shop.Contains(found, "4 claims (4Gi) in the cluster", "control/web-data, 1Gi\n    goes with release control/web\n", "2030/archive, 1Gi\n    goes when it or its Namespace is deleted",
		"ClaimOutlastsPassword\n  Secret shop/db-auth goes with release shop/db", "0 problems and 4 notes in the cluster. Exposed: 4 claims (4Gi).")
	if gate := shop.Keeper("audit", "-A", "--fail-on", "exposed"); gate.Code != 2 {
		t.Errorf("the check for exposed claims exits %d", gate.Code)
	}
	control.Helm(4).Do("uninstall", "web").OK()
	doomed.Wiped()

	policies := shop.Keeper("audit", "-A", "--suggest").OK()
	t.Log(policies)
	if strings.Count(policies, "\nkind: ") != 1 || strings.Contains(policies, "No policy closes") {
		t.Errorf("one policy should close it all")
	}
	_, err := w.Install(t.Context())
	shop.Check(err)
	shop.StartKeeper()
	shop.Apply(policies)
	shop.Kubectl("wait", "--for=condition=Ready", "clusterkeeppolicies", "--all", "--timeout=2m").OK()
	shop.Eventually(func() error {
		if ran := shop.Keeper("audit", "-A", "--fail-on", "exposed"); ran.Code != 0 || !strings.HasSuffix(ran.Stdout, "0 problems and 0 notes in the cluster.\n") || !strings.Contains(ran.Stdout, "kept        3") {
			return fmt.Errorf("the audit exits %d, and says:\n%s%s", ran.Code, ran.Stdout, ran.Stderr)
		}
		return nil
	})
	shop.Contains(shop.Keeper("audit", "-A", "--suggest").OK(), "nothing that needs a policy")

	kept := shop.Note(shop.Claim("web-data"), shop.Claim("data-db-0"), shop.Ref("Secret", "db-auth"), year.Claim("archive"))
	shop.Helm(4).Do("uninstall", "web", "db").OK()
	shop.Gone(shop.Ref("ConfigMap", "web-config"))
	year.On(object.NewRef(object.NamespaceKind, "", year.NS), "delete").Fails("is kept")
	kept.Remain()
	for _, disk := range disks {
		disk.ReadThrough(disk.Claim)
	}
}
