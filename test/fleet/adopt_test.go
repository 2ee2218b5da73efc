package fleet

import (
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

func TestAdoptIntoARenamedBundle(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.push()
		a.Keeper("keep", world.Arg(a.claim())).OK()
		claim := a.Note(a.claim())
		a.git.Options.Helm.ReleaseName = "orders"
		a.Deploy(a.name, a.bundle())
		a.Contains(a.Fails(a.name), "ownership")
		a.NoRecords(a.release())

		bundle := a.BundleRef(a.name)
		ran := a.Keeper("adopt", "release/"+a.release(), "--to", world.Arg(bundle), "--to-namespace", bundle.Namespace)
		a.Contains(ran.OK()+ran.Stderr, "now belongs to release "+a.NS+"/orders", "forceSyncGeneration")
		a.git.Options.ForceSyncGeneration++
		a.push()
		a.Sealed("orders", a.claim())
		a.Settled(a.name)
		a.NoRetention(a.release())
		claim.Remain()
	}, chart)
}

func TestTakingFromALiveBundleLeavesItSettled(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.push()
		claim := a.Note(a.claim())
		a.Keeper("adopt", world.Arg(a.claim()), "--to", "release/orders", "--force").OK()
		a.settledAt(1)
		a.remove()
		a.Gone(a.config())
		claim.Remain()
	}, driftChart)
}

func TestAuditFindsStaleAndLeakedKeepsWithoutKeeper(t *testing.T) {
	world.AlwaysRepeat(t) // it runs only on the cluster of the controls
	t.Parallel()
	t.Run("Leaked", func(t *testing.T) {
		at(t, control, func(a *app) {
			_, role, service := withLeaks(a, false)
			a.Contains(a.Keeper("audit").Stdout, "problem: "+leaked+"\n  "+role.String(), "problem: "+leaked+"\n  "+service.String(), "2 problems")
		}, chart)
	})
	t.Run("Stale", func(t *testing.T) {
		at(t, control, func(a *app) {
			declared := a.addCRD("Stale", true)
			a.git.Options.DeleteCRDResources = true
			a.push()
			a.Contains(a.Keeper("audit").Stdout, "problem: StaleKeep\n  "+declared.String(), "1 problem and")
		}, chart)
	})
}
