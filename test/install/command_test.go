package install

import (
	"sync/atomic"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/uninstall"
	"keeper.dev/keeper/test/internal/world"
)

func TestABrokenGuardIsNoticedAndMended(t *testing.T) {
	s := begin(t)
	byCommand(s, "--exclude-namespaces=a,b", "--dialects=helm", "--dependencies=none", "--adapters=flux",
		"--lapse-after=2h", "--clear-leaks", "--fleet-upstream-secret=a/b", "--sealing=late").OK()
	want := s.Get(policy).GetAnnotations()[guard.SettingsKey]
	for _, damage := range [][]string{{"delete"}, {"annotate", "--overwrite", guard.SettingsKey + "={"}} {
		s.On(policy, damage[0], damage[1:]...).OK()
		s.Keeper("install").OK()
		if got := s.Get(policy).GetAnnotations()[guard.SettingsKey]; got != want {
			t.Errorf("after %s the settings are %s, want %s", damage[0], got, want)
		}
	}

	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: {keeper.dev/keep: "true"}}}`)
	s.Contains(s.Keeper("list").OK(), "Pending") // no controller runs
	s.Kubectl("delete", "validatingadmissionpolicybinding", object.GuardName).OK()
	s.Contains(s.Keeper("list").OK(), "Unprotected")
}

func TestAnotherProductsRoleIsLeftAlone(t *testing.T) {
	s := begin(t)
	role := world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", "keeper")
	s.Kubectl("create", "clusterrole", role.Name, "--verb=get", "--resource=pods").OK()
	noted := s.Note(role)
	byCommand(s, "--force").Fails(role.String(), "not Keeper's to overwrite")
	ran := s.Keeper("uninstall")
	s.Contains(ran.OK()+ran.Stderr, "left "+role.String())
	noted.Remain()

	s.On(role, "delete").OK()
	s.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + object.Namespace + "}}")
	byCommand(s).OK()
}

type steps struct{ total, done atomic.Int64 }

func (s *steps) Add(n int) { s.total.Add(int64(n)) }
func (s *steps) Step()     { s.done.Add(1) }

func TestASurveyTellsOfItsProgress(t *testing.T) {
	s := begin(t)
	client, err := cluster.Connect(s.Config, adapters.All())
	s.Check(err)
	var told steps
	_, _, err = uninstall.Survey(t.Context(), client, false, &told)
	s.Check(err)
	if done, total := told.done.Load(), told.total.Load(); done == 0 || done != total {
		t.Errorf("the bar ends at %d of %d", done, total)
	}
}

func TestTheCommandLeavesAReleaseThatHasLostItsGuard(t *testing.T) {
	s := begin(t)
	h, chart := atHome(s).Helm(4), inRepo("charts/keeper")
	h.Do("install", "keeper", chart, "--create-namespace").OK()
	s.On(policy, "delete").OK()
	s.Keeper("install").Fails("belongs to Helm release")
	h.Do("upgrade", "keeper", chart).OK()
	guards(s, object.Canary)
	if world.Full() {
		works(s, s.Binary())
	}
}

func TestFromTheCommandToHelm(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	works(s, s.Binary())
	lasting := s.Note(s.Claim("db-data"), s.Ref("Retention.keeper.dev", "db"))

	h := atHome(s).Helm(4)
	h.Shell("cd " + phrase.Command(inRepo(".")) + "\nIMAGE=registry.invalid/keeper:v1\n" + s.Blocks("install.md", "From the command to Helm")[0]).OK()
	s.Keeper("install").Fails("belongs to Helm release")
	works(s.Beside("next"), s.Binary())
	s.On(s.Claim("db-data"), "delete", "--dry-run=server").Fails("is kept")
	lasting.Remain()
}
