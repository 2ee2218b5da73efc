package helmop

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/helmoprig"
	"keeper.dev/keeper/test/internal/world"
)

// A way gives an app one more claim, and has it kept.
type way string

const (
	byKubectl  way = "kubectl"
	byMarker   way = "marker"
	byChildren way = "children"
)

var everyWay = []way{byKubectl, byMarker, byChildren}

// A trial is a deployed app with kept claims, whose resource is to be deleted with one propagation.
type trial struct {
	*app
	propagation metav1.DeletionPropagation
	claims      []object.Ref
	// kept has the claims, and unkept two objects that go with the resource.
	kept, unkept world.Noted
}

func newTrial(a *app, propagation metav1.DeletionPropagation, ways ...way) trial {
	a.Helper()
	t := trial{app: a, propagation: propagation}
	var marked []object.Ref
	for _, way := range ways {
		claim, annotations := a.Claim(a.name+"-"+string(way)), "{}"
		switch way {
		case byKubectl:
			marked = append(marked, claim)
		case byMarker:
			annotations = "{argocd.argoproj.io/sync-options: Delete=false}"
		case byChildren:
			a.annotations[object.ChildrenKey] = "pvc/" + claim.Name
		}
		a.addClaim(claim, annotations)
		t.claims = append(t.claims, claim)
	}
	a.deploy()
	a.Mark(marked...)
	t.kept, t.unkept = a.Note(t.claims...), a.Note(a.claim, a.config)
	return t
}

// trials has one trial for each propagation. `make test` makes do with the first.
func trials(s *world.Story, ways ...way) (all []trial) {
	s.Helper()
	propagations := world.Propagations()
	for _, propagation := range propagations[:world.Rounds(1, len(propagations))] {
		all = append(all, newTrial(newApp(s, strings.ToLower(string(propagation))), propagation, ways...))
	}
	return all
}

func (t trial) begin() { t.BeginDeletion(t.ref, t.propagation) }

func (t trial) finish() {
	t.Helper()
	t.awaitRemoval(t.claim, t.config)
	t.kept.SurviveDetached()
	t.Holds(t.name, v1alpha1.StateOrphaned, t.claims...)
	t.comeBack(t.kept, t.claims...)
}

func TestKeptClaimsSurviveTheirResource(t *testing.T) {
	world.Shows(t, world.KeptObjectSurvives)
	eachPropagation(t, world.Propagations(), func(s *world.Story, propagation metav1.DeletionPropagation) {
		trial := newTrial(newApp(s, "db"), propagation, everyWay...)
		trial.guarded(trial.claims...)
		for _, claim := range trial.claims {
			s.OwnedBy(claim, trial.ref)
		}
		trial.begin()
		trial.finish()
	})
}

// deleteUnattended deletes the resources while Keeper is stopped, and starts it afterwards.
func deleteUnattended(s *world.Story, all []trial) {
	s.Helper()
	for _, trial := range all {
		trial.begin()
	}
	for _, trial := range all {
		// They are lost, but namesakes may stay until Keeper is back: see TestAReconcileThatOverlapsAForegroundDeletion.
		trial.unkept.Lost()
		trial.kept.Survive()
	}
	s.StartKeeper()
	for _, trial := range all {
		trial.finish()
	}
}

func TestDeletionWhileKeeperIsStopped(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		all := trials(s, everyWay...)
		for _, trial := range all {
			trial.guarded(trial.claims...)
		}
		s.StopKeeper()
		deleteUnattended(s, all)
	})
}

func TestDeletionOfAReleaseThatKeeperNeverSaw(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		s.StopKeeper()
		deleteUnattended(s, trials(s, byKubectl, byMarker))
	})
}

// reconcile has the operator go over the app again.
func (a *app) reconcile() {
	a.Helper()
	before := a.logged("Reconciled release")
	a.On(a.ref, "annotate", "--overwrite", fmt.Sprint("example.com/poke=", before)).OK()
	a.Eventually(func() error {
		if a.logged("Reconciled release") == before {
			return fmt.Errorf("the operator has not reconciled %s", a.ref)
		}
		return nil
	})
}

// The control shows that the operator does the same without Keeper.
func TestKeeperCausesNoUpgrade(t *testing.T) {
	world.Shows(t, world.KeeperIsQuiet)
	withControl(t, func(s *world.Story) {
		a := newApp(s, "db")
		a.mountClaim()
		a.deploy()
		record := s.Records("db")[0].ResourceVersion

		s.Mark(a.claim)
		r := s.Holds("db", v1alpha1.StateGuarded, a.claim, a.password)
		if !s.Bare && (r.Status.Tool != "helm-operator" || r.Status.Sealing != v1alpha1.SealLate) {
			s.Fatalf("the release is taken for one of %s, to be sealed %s", r.Status.Tool, r.Status.Sealing)
		}
		writes := len(s.Writes())
		for range 3 {
			a.reconcile()
		}
		if later := s.Writes()[writes:]; len(later) > 0 {
			s.Errorf("Keeper answered the operator's reconciles with writes: %+v", later)
		}
		s.OwnedBy(a.claim, a.ref)

		if !s.Bare {
			s.Keeper("unkeep", world.Arg(a.claim)).OK()
		}
		s.Untouched(a.claim, a.password)
		a.reconcile()
		if records := s.Records("db"); a.logged("Upgraded release") > 0 || len(records) != 1 || records[0].ResourceVersion != record {
			s.Fatalf("the record has changed; the release is at revision %d", s.Revision("db"))
		}

		s.BeginDeletion(a.ref, metav1.DeletePropagationBackground)
		a.awaitRemoval(a.claim, a.password)
	})
}

func TestAnOperatorThatIsInstalledLater(t *testing.T) {
	withControl(t, func(s *world.Story) {
		later := newTrial(appOf(ownOperator(s), s, "db"), metav1.DeletePropagationBackground, byChildren)
		later.guarded(later.claims...)
		later.begin()
		later.finish()
	})
}

// ownOperator installs an operator, with a new kind, for one story.
func ownOperator(s *world.Story) *helmoprig.Operator {
	s.Helper()
	o, err := helmoprig.Install(s.Context(), s.World, s.Group())
	s.Check(err)
	s.Cleanup(func() { o.Kill() })
	return o
}

func TestSampleResourceKeepsItsClaim(t *testing.T) {
	withControl(t, func(s *world.Story) {
		a := newApp(s, "db")
		s.Kubectl("apply", "-f", filepath.Join(testenv.RepoRoot(), "config", "samples", "helm-operator-resource.yaml")).OK()
		a.awaitDeployed()
		kept := a.Note(a.claim, a.password)
		a.guarded(a.claim, a.password)

		// Without force, the rollback of a failed upgrade wipes nothing.
		s.On(a.claim, "annotate", witness+"=here").OK()
		s.On(a.ref, "patch", "--type=merge", "-p", `{"spec":{"broken":true}}`).OK()
		a.awaitStatus("failing to upgrade", func(s appStatus) bool { return s.is("ReleaseFailed") })
		if s.Get(a.claim).GetAnnotations()[witness] == "" {
			s.Fatal("the rollback has replaced the claim")
		}
		s.On(a.ref, "delete").OK()
		a.awaitRemoval(a.config)
		kept.SurviveDetached()
	})
}
