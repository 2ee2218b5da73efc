package envtest

import (
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Each story here shows a limit that the manual names, and that the way round it works.

func TestAKeepWithNothingInstalledLastsOneRevision(t *testing.T) {
	t.Parallel()
	world.EachHelm(t, func(t *testing.T, major int) {
		t.Parallel()
		h := worlds.Bare.Story(t).Helm(major)
		h.Deploy("db", world.Values{}).OK()
		repeated, forgotten := h.Note(h.Claim("db-data")), h.Note(h.Ref("ConfigMap", "db-config"))
		h.Keeper("keep", "pvc/db-data").OK()
		h.Deploy("db", world.Values{Message: "second"}).OK()
		h.Keeper("keep", "pvc/db-data").OK()
		h.Do("uninstall", "db").OK()
		repeated.Remain()
		forgotten.Lost()

		h.Deploy("db", world.Values{}).OK()
		h.Keeper("keep", "pvc/db-data").OK()
		h.Deploy("db", world.Values{Message: "second"}).OK()
		h.Do("uninstall", "db").OK()
		repeated.Lost()
	})
}

func TestGoingBackOverADroppedObject(t *testing.T) {
	world.AlwaysRepeat(t) // each Helm does something else
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{}).OK()
		h.Mark(claim) // an upgrade honours this in the control too
		noted := h.Note(claim)
		h.Sealed("db", claim)
		h.Deploy("db", world.NoClaim()).OK()

		// The toolbox has Helm 3.19 or 3.22, and only the first has this limit.
		if rollback := h.Do("rollback", "db", "1"); strings.HasPrefix(h.Do("version", "--short").OK(), "v3.19.") {
			rollback.Fails(`no PersistentVolumeClaim with the name "db-data" found`)
		} else {
			rollback.OK()
		}
		h.Deploy("db", world.Values{}).OK()
		h.Sealed("db", claim)
		noted.Remain()
		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

func TestAnUpgradeThatDropsAnObjectBeforeItIsTagged(t *testing.T) {
	world.AlwaysRepeat(t) // each Helm does something else
	alone(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.StopKeeper()
		h.Deploy("db", world.Annotated(object.KeepKey, "true")).OK()
		noted := h.Note(claim)
		if upgrade := h.Deploy("db", world.NoClaim()); h.Major == 4 {
			refused(h.Story, upgrade)
		} else {
			upgrade.OK()
		}
		noted.Survive()

		h.StartKeeper()
		h.Holds("db", v1alpha1.StateOrphaned, claim)
		h.Deploy("db", world.NoClaim()).OK()
		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

func TestAnnotatingWhatTheChartSaysMakesNoMark(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Annotated(object.PolicyKey, "keep")).OK()
		h.On(claim, "annotate", "--overwrite", "helm.sh/resource-policy=keep").OK()
		h.On(claim, "delete", "--dry-run=server").OK()
		h.Keeper("keep", world.Arg(claim)).OK()
		h.On(claim, "delete", "--dry-run=server").Fails("is kept")
	})
}

func TestAMarkOnAKindThatNoReleaseHas(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	database := s.Ref("Database."+s.Group(), "main")
	s.Serve(s.Group(), "Database")
	s.Apply("apiVersion: " + s.Group() + "/v1\nkind: Database\nmetadata: {name: main}")
	s.On(database, "annotate", "keeper.dev/keep=true").OK()
	s.On(database, "delete").Fails("is kept")

	s.Keeper("keep", world.Arg(database)).OK()
	s.Holds(object.Unmanaged, v1alpha1.StateGuarded, database)
	s.On(database, "annotate", "keeper.dev/keep-").OK()
	s.Untouched(database)
}
