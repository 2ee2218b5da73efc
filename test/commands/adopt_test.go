package commands

import (
	"errors"
	"strings"
	"testing"

	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/test/internal/world"
)

func TestRenameADatabaseByTheManual(t *testing.T) {
	for name, c := range map[string]struct {
		world   *world.World
		helm    int
		heading string
	}{"NothingInstalled": {worlds.Bare, 3, "Helm, with nothing installed"}, "Installed": {worlds.Kept, 4, "Helm"}} {
		t.Run(name, func(t *testing.T) {
			h := begin(t, c.world, c.helm)
			follow := func(heading string) string {
				return h.Shell(strings.ReplaceAll(strings.Join(h.Blocks("rename.md", heading), ""), "./chart", phrase.Command(world.Chart("database")))).OK()
			}
			h.Do("install", "db", world.Chart("database")).OK()
			before := h.Database("db")
			h.Contains(follow("Find the names"), "name: db-auth", "persistentvolumeclaim/data-db-0")
			follow(c.heading)
			if after := h.Database("orders"); after != before {
				t.Error("the new pod has another claim or password")
			}
			h.Sealed("orders", h.Ref("Secret", "db-auth"))
			h.Contains(follow("Check the result"), "Release "+h.NS+"/orders\n", "secret/db-auth", "0 problems")
			h.NoRetention("db")

			noted := h.Note(h.Claim("data-db-0"), h.Ref("Secret", "db-auth"))
			h.Do("uninstall", "orders").OK()
			noted.Remain()
		})
	}
	t.Run("Control", func(t *testing.T) {
		h := begin(t, worlds.Bare, 4)
		h.Do("install", "db", world.Chart("database")).OK()
		before := h.Database("db")
		h.Do("uninstall", "db").OK()
		h.Do("install", "orders", world.Chart("database")).OK()
		if after := h.Database("orders"); after.ClaimUID == before.ClaimUID || after.Password == before.Password {
			t.Error("a plain rename has kept the claim or the password")
		}
	})
}

func TestAdoptWhatAChartHasLeft(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	values := chartKeep()
	values.Fullname = "db"
	h.Deploy("db", values).OK()
	noted := h.Note(h.Claim("db-data"))
	h.Do("uninstall", "db").OK()
	h.Keeper("adopt", "release/bd", "--to", "release/orders").Fails("there is no release")
	h.Keeper("adopt", "release/db", "--to", "pvc/db-data").Fails("drives no app")
	output := h.Keeper("adopt", "release/db", "--to", "release/orders", "--dry-run").OK()
	h.Deploy("orders", values).Fails("invalid ownership metadata")
	output += h.Keeper("adopt", "release/db", "--to", " Release/Orders ").OK()
	output += h.Keeper("adopt", "pvc/db-data", "--to", "release/orders").OK()
	golden(h.Story, "adopt.txt", output)
	h.Deploy("orders", values).OK()
	noted.Remain()
}

func TestTheOldReleaseCannotDeleteWhatWasTakenFromIt(t *testing.T) {
	// Helm 3, because the newest Helm 4 spares another release's objects by itself.
	for name, remove := range map[string]func(world.Helm){
		"Uninstall": func(h world.Helm) { h.Do("uninstall", "db").OK() },
		"Upgrade":   func(h world.Helm) { h.Deploy("db", world.NoClaim()).OK() },
		"Rollback":  func(h world.Helm) { h.Do("rollback", "db", "1").OK(); h.Do("uninstall", "db").OK() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			worlds.Both(t, func(s *world.Story) {
				h, data := s.Helm(3), s.Claim("db-data")
				h.Deploy("db", world.Values{}).OK()
				h.Deploy("db", world.Values{Message: "again"}).OK()
				noted := h.Note(data)
				if h.Bare {
					h.On(data, "annotate", "--overwrite", object.ReleaseNameKey+"=orders").OK()
				} else {
					h.Keeper("keep", "pvc/db-data").OK()
					h.Keeper("adopt", "pvc/db-data", "--to", "release/orders").Fails("which is deployed", "--force")
					h.Keeper("adopt", "pvc/db-data", "--to", "release/orders", "--force").OK()
					h.On(data, "delete", "--dry-run=server").Fails("is kept")
					h.Keeper("unkeep", "pvc/db-data").OK()
					h.Deploy("db", world.Values{}).Fails("invalid ownership metadata")
				}
				remove(h)
				noted.Survive()
			})
		})
	}
}

func TestASecretFollowsItsClaim(t *testing.T) {
	for name, w := range map[string]*world.World{"Installed": worlds.Kept, "NothingInstalled": worlds.Bare} {
		t.Run(name, func(t *testing.T) {
			h := begin(t, w, 4)
			data, auth := h.Claim("db-data"), h.Ref("Secret", "db-auth")
			h.Do("install", "db", world.Chart("lookup")).OK()
			h.Keeper("keep", "pvc/db-data").OK()
			h.Do("uninstall", "db").OK()
			h.Contains(h.Keeper("adopt", "secret/db-auth", "--to", "release/orders", "--dry-run").OK(), "keeper.dev/keep=true", "stays behind")

			// Two commands leave what an interruption between the two objects would.
			ran := h.Keeper("adopt", "pvc/db-data", "--to", "release/orders")
			h.Contains(ran.OK()+ran.Stderr, auth.String()+" is kept for", "adopt it too")
			h.Keeper("adopt", "release/db", "--to", "release/orders").OK()
			h.Holds("orders", v1alpha1.StateOrphaned, data, auth)
			h.NoRetention("db")
			if got := listed(h.Story)[auth]; got.Reason != app.ReasonDependency || got.Release != h.NS+"/orders" {
				t.Errorf("the Secret is listed as %+v", got)
			}
		})
	}
}

func TestAdoptionCancelsTheCountdown(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	data := h.Claim("db-data")
	counting := func(want bool) func(*v1alpha1.Retention) error {
		return func(r *v1alpha1.Retention) error {
			if status := world.StatusOf(r, data); status.State != v1alpha1.StateOrphaned || (status.Until != nil) != want {
				return errors.New("the countdown is not as it should be")
			}
			return nil
		}
	}
	h.Apply(policy("{keep: [{kind: pvc}], retainFor: 48h}"))
	h.Deploy("db", world.Values{}).OK()
	h.Sealed("db", data)
	h.Do("uninstall", "db").OK()
	h.Retention("db", counting(true))
	h.Keeper("adopt", "release/db", "--to", "release/orders").OK()
	h.Retention("orders", counting(false))
	h.NoRetention("db")

	h.Deploy("orders", world.Values{Fullname: "db"}).OK()
	if status := world.StatusOf(h.Holds("orders", v1alpha1.StateSealed, data), data); status.Reason != app.ReasonPolicy {
		t.Errorf("the policy has not taken over: %+v", status)
	}
	h.Do("uninstall", "orders").OK()
	h.Retention("orders", counting(true))
}

func TestAKeepThatStaysBehindBecomesAMark(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	data := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	h.Keeper("keep", "release/db", "--kind", "pvc").OK()
	h.Do("uninstall", "db").OK()
	h.Contains(h.Keeper("adopt", "release/db", "--to", "release/orders").OK(), "keeper keep release/db does not reach the new release")
	h.Deploy("orders", world.Values{Fullname: "db"}).OK()
	if status := world.StatusOf(h.Holds("orders", v1alpha1.StateSealed, data), data); status.Reason != app.ReasonMarked || status.Until != nil {
		t.Errorf("the claim is not kept for good: %+v", status)
	}
}

func TestAdoptIntoAnotherNamespace(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	there := h.Beside("there").Helm(4)
	role, shared := world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", h.NS), h.Ref("ConfigMap", "shared")
	values := extra(document("rbac.authorization.k8s.io/v1", "ClusterRole", "name: "+h.NS, ""), document("v1", "ConfigMap", "name: shared, namespace: "+h.NS, ""))
	h.Deploy("db", values).OK()
	h.Keeper("keep", world.Arg(role), world.Arg(shared)).OK()
	noted := h.Note(role, shared)
	h.Do("uninstall", "db").OK()
	there.Deploy("db", values).Fails("invalid ownership metadata")
	h.Keeper("adopt", "release/db", "--to", "release/db", "--to-namespace", there.NS).OK()
	h.On(shared, "delete", "--dry-run=server").Fails("is kept")
	there.Deploy("db", values).OK()
	there.Sealed("db", role, shared)
	h.NoRetention("db")
	there.Do("uninstall", "db").OK()
	noted.Remain()
}

func TestAdoptFindsAListerInAnotherNamespace(t *testing.T) {
	h := begin(t, worlds.Bare, 3)
	there, role := h.Beside("there").Helm(3), world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", h.NS)
	values := extra(document("rbac.authorization.k8s.io/v1", "ClusterRole", "name: "+h.NS, ""))
	there.Deploy("twin", values).OK()
	h.Deploy("db", values, "--take-ownership").OK()
	noted := h.Note(role)
	h.Keeper("adopt", world.Arg(role), "--to", "release/db").Fails(there.NS+"/twin", "--force")
	h.Keeper("adopt", world.Arg(role), "--to", "release/db", "--force").OK()
	there.Do("uninstall", "twin").OK()
	noted.Remain()
}

func TestANamesakesCorruptRecordCountsOnlyWhereFluxMayHaveStoredIt(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	there, data := h.Beside("there").Helm(4), h.Claim("ledger-data")
	adopt := []string{"adopt", "pvc/ledger-data", "--to", "release/orders"}
	h.Deploy("ledger", chartKeep()).OK()
	h.Do("uninstall", "ledger").OK()
	there.Deploy("ledger", world.Values{}).OK()
	there.On(there.Ref("Secret", "sh.helm.release.v1.ledger.v1"), "patch", "-p", `{"stringData":{"release":"corrupt"}}`).OK()
	there.Keeper(adopt...).Fails("may be part of release "+there.NS+"/ledger", "--force")

	h.On(data, "label", flux.NameLabel+"=ledger", flux.NamespaceLabel+"="+there.NS).OK()
	h.Keeper(adopt...).Fails("may be part of release " + there.NS + "/ledger")
	ran := h.Keeper("list", "--orphaned", "-o", "name")
	if ran.Fails("is incomplete"); ran.Stdout != "" {
		t.Errorf("orphans of a release that may be installed: %s", ran.Stdout)
	}

	h.On(data, "label", flux.NameLabel+"-", flux.NamespaceLabel+"-").OK()
	if orphans := listed(h.Story, "--orphaned"); len(orphans) != 1 {
		t.Errorf("orphans: %v, want the claim", orphans)
	}
	h.Contains(h.Keeper(adopt...).OK(), "now belongs")
}

func TestANamespacesAdminAdoptsOnlyFromWhatIsKnownToBeGone(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	data := h.Claim("db-data")
	h.Deploy("db", chartKeep()).OK()
	h.Do("uninstall", "db").OK()
	h.Kubectl("create", "rolebinding", "owner", "--clusterrole", "admin", "--user", "owner").OK()
	h.On(data, "label", flux.NamespaceLabel+"=flux-system").OK()
	h.Keeper("adopt", "pvc/db-data", "--to", "release/orders", "--force", "--as", "owner").Fails("may still be installed")
	h.On(data, "label", flux.NamespaceLabel+"-").OK()
	h.Contains(h.Keeper("adopt", "pvc/db-data", "--to", "release/orders", "--as", "owner").OK(), "now belongs")
}

func TestUnkeepForgetsALister(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	data := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	h.On(data, "annotate", object.KeepKey+"=true", object.ListedByKey+"="+h.NS+"/gone").OK()
	h.Keeper("unkeep", "pvc/db-data").OK()
	if lister := h.Get(data).GetAnnotations()[object.ListedByKey]; lister != "" {
		t.Errorf("the claim still names %s", lister)
	}
}

func TestAClaimStaysWithItsStatefulSet(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	data := h.Claim("data-db-0")
	h.Do("install", "db", world.Chart("database")).OK()
	h.Get(data)
	h.Keeper("keep", world.Arg(data)).OK()
	h.Keeper("adopt", world.Arg(data), "--to", "release/orders").Fails("--force")
	ran := h.Keeper("adopt", world.Arg(data), "--to", "release/orders", "--force")
	h.Contains(ran.OK()+ran.Stderr, "stays with StatefulSet")

	h.Keeper("adopt", "secret/db-auth", world.Arg(data), "statefulset/db", "--to", "release/orders", "--force").OK()
	noted := h.Note(data, h.Ref("Secret", "db-auth"), h.Ref("StatefulSet.apps", "db"))
	h.Do("uninstall", "db").OK()
	noted.Remain()
	h.Holds("orders", v1alpha1.StateOrphaned, data, h.Ref("Secret", "db-auth"))
	h.NoRetention("db")
}
