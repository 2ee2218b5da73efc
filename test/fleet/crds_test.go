package fleet

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// withCRDs installs a CRD that only Fleet stamps, and one whose chart declares keep.
func withCRDs(a *app) (stamped, declared object.Ref) {
	a.Helper()
	a.noClaim = true
	stamped, declared = a.addCRD("Stamp", false), a.addCRD("Pledge", true)
	a.push()
	a.keeps(true, stamped, declared)
	return stamped, declared
}

// released waits until the declared keep is gone, which in a control it is not.
func released(a *app, stamped, declared object.Ref) {
	a.Helper()
	a.Holds(a.release(), v1alpha1.StateReleased, declared)
	a.keeps(false, stamped)
	a.keeps(a.Bare, declared)
}

func TestDeleteCRDResourcesDeletesThem(t *testing.T) {
	world.Shows(t, world.KeeperIsQuiet)
	t.Parallel()
	tell := func(a *app) {
		pinned := a.addCRD("Pin", false)
		stamped, declared := withCRDs(a)
		a.On(pinned, "annotate", object.KeepKey+"=true").OK()
		a.Holds(a.release(), v1alpha1.StateSealed, pinned)
		pin, declaration := a.Note(pinned), a.Note(declared)

		a.git.Options.DeleteCRDResources = true
		a.push()
		released(a, stamped, declared)
		recordCameFirst(a, 2, declared)
		a.settledAt(2)

		// An upgrade brings the chart's keep back, and a rollback must not.
		a.message = "changed"
		a.push()
		released(a, stamped, declared)
		if a.settledAt(3); a.drift {
			a.rollBack()
			released(a, stamped, declared)
			a.settledAt(4)
		}

		a.remove()
		a.Gone(stamped)
		pin.Survive()
		if a.Bare {
			declaration.Remain()
		} else {
			declaration.Lost()
		}
	}
	at(t, local, tell, driftRaw, chart)
	again(t, edge, tell, driftChart, raw)
	at(t, control, tell, chart)
}

// recordCameFirst asserts the order that keeps the bundle from being Modified in between.
func recordCameFirst(a *app, revision int, crd object.Ref) {
	a.Helper()
	if a.Bare {
		return
	}
	writes, err := a.World.Writes(guard.User)
	a.Check(err)
	first := func(name string) int {
		return slices.IndexFunc(writes, func(w testenv.Write) bool { return w.Name == name && w.Code == http.StatusOK })
	}
	if record, live := first(fmt.Sprintf("sh.helm.release.v1.%s.v%d", a.release(), revision)), first(crd.Name); record < 0 || live < record {
		a.Errorf("Keeper's write %d was to the record, and write %d to the CRD", record, live)
	}
}

func TestFlippingBackKeepsTheCRDs(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		stamped, declared := withCRDs(a)
		a.git.Options.DeleteCRDResources = true
		a.push()
		released(a, stamped, declared)

		a.git.Options.DeleteCRDResources = false
		a.push()
		a.NoRetention(a.release())
		a.keeps(true, stamped, declared)
		a.settledAt(3)
		crds := a.Note(stamped, declared)
		a.remove()
		crds.Remain()
	}
	at(t, local, tell, driftChart)
	again(t, edge, tell, chart)
}

func TestAFlipOnAPausedBundleChangesNothing(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		stamped, declared := withCRDs(a)
		a.git.Options.DeleteCRDResources = true
		// A new label comes with each change, and shows that Keeper has seen that.
		unchanged := func(witness object.Ref) {
			a.Helper()
			a.git.Labels = map[string]string{object.ChildrenKey: witness.Kind}
			a.Deploy(a.name, a.bundle())
			if r := a.Holds(a.release(), v1alpha1.StateSealed, witness); r.Status.Revision != 1 || world.StatusOf(r, declared).State != "" {
				a.Fatalf("the flip took effect: %+v", r.Status)
			}
			a.keeps(true, stamped, declared)
		}
		a.git.Paused = true
		unchanged(a.secret())
		a.git.Paused, a.git.PausedLate = false, true
		unchanged(a.config())

		a.git.PausedLate = false
		a.push()
		released(a, stamped, declared)
	}
	at(t, edge, tell, driftRaw)
	again(t, local, tell, chart)
}

func TestTheCRDsFolderIsReported(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.noClaim, a.git.Options.DeleteCRDResources = true, true
		a.git.Files = map[string]string{"crds/folder.yaml": world.CRD(a.Group(), "Folder")}
		a.push()
		a.Contains(a.Notice(a.release(), "CRDsFolder"), "crds/folder.yaml")
		a.settledAt(1)
		crd := a.Note(world.CRDRef(a.Group(), "Folder"))
		a.remove()
		crd.Remain()
		a.NoRetention(a.release())
	}, chart)
}

// optionUnseen is for a Keeper with no access upstream.
func optionUnseen(a *app) {
	declared := a.addCRD("Pledge", true)
	a.git.Options.DeleteCRDResources = true
	marked(a)
	a.Contains(a.Notice(a.release(), "OptionUnseen"), "--adapters")
	a.keeps(true, declared)
	crd := a.Note(declared)
	a.remove()
	crd.Remain()
}

func TestKeepResourcesKeepsEverything(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		declared := a.addCRD("Pledge", true)
		a.git.Options.KeepResources, a.git.Options.DeleteCRDResources = true, true
		marked(a)
		a.settledAt(1)
		a.keeps(true, declared)
		all := a.Note(a.claim(), a.config(), a.secret(), declared)
		a.remove()
		a.Holds(a.release(), v1alpha1.StateOrphaned, a.claim())
		all.Remain()
		a.Untouched(a.config(), declared)
	}, chart)
}
