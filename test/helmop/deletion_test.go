package helmop

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// ways deploy an app and ask to keep its claim.
var ways = map[string]func(*app){
	"kubectl": func(a *app) {
		a.deploy()
		a.Mark(a.claim)
	},
	"marker": func(a *app) {
		a.values.Claim.Annotations = map[string]string{"argocd.argoproj.io/sync-options": "Delete=false"}
		a.deploy()
	},
	"children": func(a *app) {
		a.annotations[core.ChildrenKey] = "pvc"
		a.deploy()
	},
}

// A trial is an app whose claim is kept, and whose resource is to be deleted in one way.
type trial struct {
	*app
	propagation metav1.DeletionPropagation
	kept        world.Noted
}

// trials deploys one app for each way to keep, and each of the propagations.
func trials(s *world.Story, propagations ...metav1.DeletionPropagation) (all []trial) {
	s.Helper()
	for _, propagation := range propagations {
		for _, way := range slices.Sorted(maps.Keys(ways)) {
			a := newApp(s, way+"-"+strings.ToLower(string(propagation)))
			ways[way](a)
			all = append(all, trial{a, propagation, a.Note(a.claim)})
		}
	}
	return all
}

func (t trial) begin() { t.BeginDeletion(t.ref, t.propagation) }

func (t trial) finish() {
	t.Helper()
	t.awaitRemoval(t.config, t.password)
	t.kept.SurviveDetached()
	t.Holds(t.name, v1alpha1.StateOrphaned, t.claim)
	t.comeBack(t.kept, t.claim)
}

func TestAKeptClaimSurvivesItsResource(t *testing.T) {
	eachPropagation(t, func(s *world.Story, propagation metav1.DeletionPropagation) {
		for _, trial := range trials(s, propagation) {
			trial.guarded(trial.claim)
			trial.OwnedBy(trial.claim, trial.ref)
			trial.begin()
			trial.finish()
		}
	})
}

func TestDeletionWhileKeeperIsStopped(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		all := trials(s, world.Propagations()...)
		for _, trial := range all {
			trial.guarded(trial.claim)
		}
		s.StopKeeper()
		for _, trial := range all {
			trial.begin()
		}
		for _, trial := range all {
			trial.Gone(trial.config, trial.password)
			trial.kept.Survive()
		}
		s.StartKeeper()
		for _, trial := range all {
			trial.finish()
		}
	})
}

func TestDeletionOfAReleaseThatKeeperNeverSaw(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		s.StopKeeper()
		var all []trial
		for _, propagation := range world.Propagations() {
			a := newApp(s, strings.ToLower(string(propagation)))
			ways["kubectl"](a)
			all = append(all, trial{a, propagation, a.Note(a.claim)})
		}
		for _, trial := range all {
			trial.begin()
			trial.Gone(trial.config, trial.password)
			trial.kept.Survive()
		}
		s.StartKeeper()
		for _, trial := range all {
			trial.finish()
		}
	})
}

func TestKeeperCausesNoUpgrade(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	a := newApp(s, "db")
	a.mountClaim()
	a.deploy()
	record := s.Records("db")[0].ResourceVersion
	reconcile := func(times int) {
		for range times {
			before := a.logged("Reconciled release")
			s.On(a.ref, "annotate", "--overwrite", fmt.Sprint("example.com/poke=", before)).OK()
			s.Eventually(func() error {
				if a.logged("Reconciled release") == before {
					return fmt.Errorf("the operator has not reconciled %s", a.ref)
				}
				return nil
			})
		}
	}
	s.Mark(a.claim)
	if r := s.Holds("db", v1alpha1.StateGuarded, a.claim, a.password); r.Status.Tool != "helm-operator" || r.Status.Sealing != v1alpha1.SealLate {
		t.Fatalf("the release is taken for one of %s, to be sealed %s", r.Status.Tool, r.Status.Sealing)
	}
	writes := len(s.Writes())
	reconcile(3)
	if later := s.Writes()[writes:]; len(later) > 0 {
		t.Errorf("Keeper answered the operator's reconciles with writes: %+v", later)
	}
	s.OwnedBy(a.claim, a.ref)

	s.Keeper("unkeep", world.Arg(a.claim)).OK()
	s.Untouched(a.claim, a.password)
	reconcile(1)
	if records := s.Records("db"); a.logged("Upgraded release") > 0 || len(records) != 1 || records[0].ResourceVersion != record {
		t.Fatalf("the record has changed; the release is at revision %d", s.Revision("db"))
	}
	s.BeginDeletion(a.ref, metav1.DeletePropagationBackground)
	a.awaitRemoval(a.claim, a.password)
}

func TestAnOperatorThatIsInstalledLater(t *testing.T) {
	withControl(t, func(s *world.Story) {
		a := ownOperator(s).app(s, "db")
		ways["children"](a)
		later := trial{a, metav1.DeletePropagationBackground, a.Note(a.claim)}
		a.guarded(a.claim)
		later.begin()
		later.finish()
	})
}

// ownOperator installs an operator, with a new kind, for one story.
func ownOperator(s *world.Story) *operator {
	s.Helper()
	o, err := installOperator(s.Context(), s.World, s.Group())
	s.Check(err)
	s.Cleanup(func() { o.Kill() })
	return o
}

func TestSampleResourceKeepsItsClaim(t *testing.T) {
	withControl(t, func(s *world.Story) {
		a := newApp(s, "db")
		s.Kubectl("apply", "-f", filepath.Join(testenv.RepoRoot(), "config", "samples", "helm-operator-resource.yaml")).OK()
		a.awaitDeployed()
		kept := a.Note(a.claim)
		a.guarded(a.claim)

		// Without force, the rollback of a failed upgrade wipes nothing.
		s.On(a.ref, "patch", "--type=merge", "-p", `{"spec":{"broken":true}}`).OK()
		a.awaitStatus("failing to upgrade", func(s appStatus) bool { return s.is("ReleaseFailed") })
		s.On(a.ref, "delete").OK()
		a.awaitRemoval(a.config, a.password)
		kept.SurviveDetached()
	})
}
