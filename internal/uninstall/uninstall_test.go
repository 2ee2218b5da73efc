package uninstall_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
	"keeper.dev/keeper/internal/uninstall"
)

// scene is a cluster in which Keeper keeps the claim of release db, and what that depends on.
type scene struct {
	*sandbox.Sandbox
	helm     *sandbox.Helm
	rendered string
}

// inScene runs on the clock of testing/synctest, so that a removal's waits take no time.
func inScene(t *testing.T, test func(scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := scene{Sandbox: sandbox.WithKeeper(t, object.Settings{})}
		s.helm = s.Install("db", sandbox.Claim(), sandbox.Password())
		s.rendered = s.helm.History()[0].Manifest
		s.Annotate("pvc/data", "keeper.dev/keep=true")
		s.Settle("db")
		test(s)
	})
}

// remove returns the steps, such as "deleted Deployment keeper".
func (s scene) remove(r uninstall.Removal, meddlers ...memory.Meddler) (steps []string, err error) {
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	r.Client, r.Screen = s.Connect(meddlers...), io.Discard
	r.Did = func(step uninstall.Step) {
		steps = append(steps, fmt.Sprint(step.Action, " ", step.Kind, " ", step.Name))
	}
	return steps, r.Run(ctx)
}

func only(action string, steps []string) []string {
	return slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return !strings.HasPrefix(step, action) })
}

func (s scene) checkRestored(when string) {
	s.Helper()
	s.Equal(when+": the claim's traces", []string{"keeper.dev/keep"}, s.Traces("pvc/data"))
	s.Equal(when+": other traces", []string{}, append(s.Traces("secret/password"), s.Traces("namespace/shop")...))
	s.Equal(when+": the manifest", s.rendered, s.helm.History()[0].Manifest)
	s.Equal(when+": Keeper is gone", true, s.Metadata("namespace/keeper-system") == nil && !s.Serves("retention"))
}

func TestARemovalLeavesSealsAndRetentions(t *testing.T) {
	inScene(t, func(s scene) {
		steps, err := s.remove(uninstall.Removal{})
		s.Check(err)
		s.Equal("what is left", []string{"left CustomResourceDefinition retentions.keeper.dev"}, only("left", steps))
		s.Equal("the claim is guarded", false, s.Guarded("pvc/data"))
		s.Check(s.helm.Uninstall())
		s.Equal("the sealed claim outlives its release", true, s.Metadata("pvc/data") != nil)
	})
}

func TestARestoreUndoesAllButTheMarkInASafeOrder(t *testing.T) {
	inScene(t, func(s scene) {
		steps, err := s.remove(uninstall.Removal{Restore: true})
		s.Check(err)
		s.checkRestored("at the end")
		order := []string{
			"deleted ValidatingAdmissionPolicyBinding keeper-guard", "deleted Deployment keeper", "deleted ClusterRoleBinding keeper",
			"deleted ValidatingAdmissionPolicyBinding keeper-confinement", "restored PersistentVolumeClaim data",
			"restored Secret sh.helm.release.v1.db.v1", "deleted Namespace keeper-system",
		}
		s.Equal("the order", order, slices.DeleteFunc(steps, func(step string) bool { return !slices.Contains(order, step) }))
	})
}

func TestADryRunChangesNothingAndTellsOfTheSameSteps(t *testing.T) {
	inScene(t, func(s scene) {
		foretold, err := s.remove(uninstall.Removal{Restore: true, DryRun: true}, s.ReadOnly)
		s.Check(err)
		done, err := s.remove(uninstall.Removal{Restore: true})
		s.Check(err)
		s.Equal("the steps", done, foretold)
	})
}

func TestARemovalCanBeRepeatedAfterAnyWrite(t *testing.T) {
	stride := map[bool]int{false: 1, true: 7}[testing.Short()]
	for allowed, stopped := 0, true; stopped; allowed += stride {
		inScene(t, func(s scene) {
			writes := 0
			_, err := s.remove(uninstall.Removal{Restore: true}, func(_ context.Context, r memory.Request, send func() error) error {
				if r.Writes() {
					writes++
				}
				if writes > allowed {
					return errors.New("the command has been killed")
				}
				return send()
			})
			stopped = err != nil && writes > allowed
			_, err = s.remove(uninstall.Removal{Restore: true})
			s.Check(err)
			s.checkRestored(fmt.Sprintf("stopped after %d writes", allowed))
		})
	}
}

func TestARemovalDeletesNothingOfAUsers(t *testing.T) {
	inScene(t, func(s scene) {
		s.Create(sandbox.Policy("keep: [{kind: pvc}]"))
		own := s.In(object.Namespace)
		own.Create(sandbox.Config())
		own.Label("serviceaccount/keeper", "app.kubernetes.io/name-")
		steps, err := s.remove(uninstall.Removal{Restore: true})
		s.Check(err)
		s.Equal("what is left", []string{
			"left ServiceAccount keeper", "left CustomResourceDefinition keeppolicies.keeper.dev", "left Namespace keeper-system",
		}, only("left", steps))
	})
}

func TestARestoreFailsIfItMayHaveMissedATag(t *testing.T) {
	inScene(t, func(s scene) {
		_, err := s.remove(uninstall.Removal{Restore: true}, sandbox.Forbid("list services"))
		s.Equal("the error", "some of Keeper's annotations may be left on Service: access is forbidden", fmt.Sprint(err))
		s.Equal("the Retentions stay", true, s.Serves("retention"))
	})
}

func TestARestoreWaitsForHelm(t *testing.T) {
	inScene(t, func(s scene) {
		var err error
		s.helm.Meanwhile = func() {
			if len(s.helm.History()) == 2 && err == nil {
				_, err = s.remove(uninstall.Removal{Restore: true})
			}
		}
		s.Check(s.helm.Upgrade(sandbox.Chart(sandbox.Claim(), sandbox.Password())))
		if !strings.Contains(fmt.Sprint(err), "release shop/db has an operation pending") {
			s.Errorf("during an upgrade, got %v", err)
		}
		_, err = s.remove(uninstall.Removal{Restore: true})
		s.Check(err)
		s.checkRestored("after the upgrade")
	})
}

func TestASurveyNamesWhatWouldDeleteEachKeptObject(t *testing.T) {
	inScene(t, func(s scene) {
		s.Create(sandbox.Server)
		s.Own("deployment/server", "pvc/data")
		s.Check(s.Delete("deployment/server"))
		h := s.Install("web", sandbox.Config())
		s.Annotate("configmap/config", "keeper.dev/keep=true")
		s.Equal("the uninstall is refused", true, h.Uninstall() != nil)

		keeps, unread, err := uninstall.Survey(s.Context(), s.Connect(sandbox.Forbid("list services")), false, (*terminal.Progress)(nil))
		s.Check(err)
		var lines []string
		for _, keep := range keeps {
			lines = append(lines, fmt.Sprintf("%s by %s: %s", keep.Name, keep.KeptBy, keep.Deleter))
		}
		s.Equal("the keeps", []string{
			"config by keeper.dev/keep=true: the uninstall of release shop/web",
			"shop by dependents: ",
			"data by keeper.dev/keep=true: the garbage collector",
			"password by dependents: ",
		}, lines)
		s.Equal("what is unread", []string{"Service: access is forbidden"}, unread)
	})
}
