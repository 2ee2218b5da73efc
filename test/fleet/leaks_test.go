package fleet

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

const (
	leaked   = "KeepProbablyLeaked"
	leftover = "LeftoverProbablyLeaked"
)

// withLeaks installs a chart as Fleet 0.9 did. In Helm's order the Role and the Service follow the CRD.
func withLeaks(a *app, roleDeclaresKeep bool) (crd, role, service object.Ref) {
	a.Helper()
	a.noClaim = true
	crd, role, service = a.addCRD("Old"+a.name, false), a.Ref("Role.rbac.authorization.k8s.io", a.name), a.Ref("Service", a.name)
	a.extra["role"] = document(role, "rbac.authorization.k8s.io/v1")
	if roleDeclaresKeep {
		a.extra["role"] = annotated(a.extra["role"], object.PolicyKey+": keep")
	}
	a.extra["service"] = document(service, "v1") + "spec: {ports: [{port: 80}]}\n"
	a.DeployLegacy(a.name, a.bundle())
	a.keeps(true, crd, role, service)
	return crd, role, service
}

// reports waits until the Retention has notices of that reason for exactly these objects.
func reports(a *app, reason string, refs ...object.Ref) {
	a.Helper()
	var want []string
	for _, ref := range refs {
		want = append(want, ref.String())
	}
	a.Retention(a.release(), func(r *v1alpha1.Retention) error {
		var got []string
		for _, notice := range slices.DeleteFunc(r.Status.Notices, func(n v1alpha1.Notice) bool { return n.Reason != reason }) {
			obj, _, _ := strings.Cut(notice.Message, " has ")
			got = append(got, obj)
		}
		if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
			return errors.New(reason + " (-want +got):\n" + diff)
		}
		return nil
	})
}

func clearLeaks(a *app, value string) {
	a.Helper()
	if !a.Bare {
		a.On(a.Ref("Retention.keeper.dev", a.release()), "annotate", "--overwrite", object.ClearLeaksKey+"="+value).OK()
	}
}

func TestLeakedKeepsAreReportedAndClearedOnRequest(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		crd, role, service := withLeaks(a, false)
		reports(a, leaked, role, service)
		if !a.Bare {
			a.Contains(a.Notice(a.release(), leaked), "probably", "Fleet 0.10.4", "kubectl annotate retention "+a.release())
		}
		a.keeps(true, role, service)

		clearLeaks(a, "true")
		cleared := func(revision int) {
			a.Helper()
			a.Holds(a.release(), v1alpha1.StateReleased, role, service)
			a.keeps(a.Bare, role, service)
			a.keeps(true, crd)
			a.settledAt(revision)
		}
		if cleared(1); a.drift {
			a.rollBack()
			cleared(2)
		}

		leaks, wanted := a.Note(role, service), a.Note(crd)
		a.remove()
		if wanted.Remain(); a.Bare {
			leaks.Remain()
		} else {
			leaks.Lost()
		}
	}
	at(t, local, tell, driftChart, chart)
	at(t, control, tell, chart)
}

func TestAKeepThatTheChartAsksForIsNoLeak(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.git.Annotations = map[string]string{object.ClearLeaksKey: "true", object.ChildrenKey: "secret"}
		_, role, _ := withLeaks(a, true)
		a.Sealed(a.release(), a.secret())
		reports(a, leaked)
		a.keeps(true, role)
	}, chart)
}

func TestClearingSparesDataUnlessItIsNamed(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		// In raw YAML the leak reaches any kind.
		a.addCRD("Old", false)
		shared := a.Ref("ConfigMap", "shared")
		a.extra["shared"] = document(shared, "v1")
		a.DeployLegacy(a.name, a.bundle())
		a.Apply(annotated(document(shared, "v1"), object.PolicyKey+": keep"), "--server-side")
		// While the claim has its keep, the Secret is kept for the sake of that.
		reports(a, leaked, a.claim(), a.config())

		a.git.Labels = map[string]string{object.ClearLeaksKey: "true"}
		a.push()
		reports(a, leaked, a.claim())
		a.keeps(false, a.config())
		a.keeps(true, a.claim(), a.secret(), shared)

		clearLeaks(a, "pvc/"+a.claim().Name)
		reports(a, leaked, a.secret())
		a.settledAt(1)
		spared := a.Note(a.secret(), shared)
		a.remove()
		a.Gone(a.claim(), a.config())
		spared.Remain()
	}
	at(t, edge, tell, driftRaw)
}

func TestAClearingOutlastsTheBundleThatAskedForIt(t *testing.T) {
	for _, rig := range []*fleetrig.Rig{local, edge} {
		t.Run(siteName(rig), func(t *testing.T) {
			if rig == edge {
				world.OnlyInFull(t)
			}
			a := newApp(rig.In(rig.Downstream.Story(t)), "db", raw)
			// The collector makes a pass only while there is a bundle to reconcile.
			newApp(a.Fleet, "living", raw).push()
			a.addCRD("Old", false)
			a.git.Labels = map[string]string{object.ClearLeaksKey: "true_pvc"}
			a.DeployLegacy(a.name, a.bundle())
			a.Holds(a.release(), v1alpha1.StateReleased, a.config(), a.claim())
			clearLeaks(a, "secret")
			reports(a, leaked)

			restartAgent(a.Fleet, func() {
				a.Delete(a.name)
				// A request that someone does withdraw still ends.
				clearLeaks(a, "false")
				a.awaitAnnotation(a.secret(), object.PolicyKey, object.PolicyKeep)
				reports(a, leaked, a.secret())
			})
			spared := a.Note(a.secret())
			a.NoRecords(a.release())
			a.Gone(a.config(), a.claim())
			spared.Remain()
		})
	}
}

func TestALeakOnAnObjectThatHasLeftIsReported(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		_, role, service := withLeaks(a, false)
		reports(a, leaked, role, service)
		delete(a.extra, "role")
		// The second upgrade drops the last record that shows the leak.
		for _, a.message = range []string{"second", "third"} {
			a.push()
			a.Sealed(a.release())
			reports(a, leftover, role)
			reports(a, leaked)
		}
		a.keeps(false, service)

		clearLeaks(a, "true")
		a.awaitAnnotation(role, object.PolicyKey, "")
		a.NoRetention(a.release())
	}, chart)
}

func TestLeaksAreClearedInTheWholeCluster(t *testing.T) {
	a := newApp(alone(t, local, "--clear-leaks"), "db", raw)
	crd := a.addCRD("Old", false)
	a.DeployLegacy(a.name, a.bundle())
	a.Holds(a.release(), v1alpha1.StateReleased, a.config())
	a.keeps(false, a.config())
	a.keeps(true, crd, a.claim(), a.secret())
}
