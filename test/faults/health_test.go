package faults

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	policyv1 "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// judged asserts what kstatus makes of an object, as Flux, Fleet and Helm's --wait use it.
func judged(s *world.Story, u *unstructured.Unstructured, want status.Status) {
	s.Helper()
	got, err := status.Compute(u)
	if s.Check(err); got.Status != want {
		s.Fatalf("want %s, got %+v for %v", want, got, u.Object["status"])
	}
}

// installAgain runs keeper install on the shared cluster.
func installAgain(s *world.Story, flags ...string) {
	s.Helper()
	_, err := s.Install(context.WithoutCancel(s.Context()), flags...)
	s.Check(err)
}

func TestHealthSaysWhyTheClusterIsNotProtected(t *testing.T) {
	s := worlds.Kept.Story(t)
	keeps, trash := s.Ref("KeepPolicy.keeper.dev", "claims"), world.ClusterRef("TrashPolicy.keeper.dev", s.NS)
	t.Cleanup(func() { installAgain(s, "--mode=enforce") })

	t.Log("a controller with no successor says that it stops, and what it has not seen is not ready")
	s.StopKeeper()
	judged(s, s.Says(object.Health, "ControllerStopped"), status.InProgressStatus)
	keepClaims(s, "claims", "")
	s.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: ` + s.NS + `}, spec: {retainFor: 1d, storageClasses: [none]}}`)
	t.Cleanup(func() { s.On(trash, "delete").OK() })
	judged(s, s.Says(keeps, "NotObserved"), status.InProgressStatus)
	judged(s, s.Says(trash, "NotObserved"), status.InProgressStatus)
	s.StartKeeper("--unready-after=2s")
	judged(s, s.Says(object.Health, "Protected"), status.CurrentStatus)
	judged(s, s.Says(keeps, "NoMatch"), status.CurrentStatus)
	judged(s, s.Says(trash, "Applied"), status.CurrentStatus)

	t.Log("without its guard it is not ready, and no tool gives up on the upgrade that mends that")
	s.On(object.GuardBinding, "delete").OK()
	judged(s, s.Says(object.Health, "GuardNotEnforced", "keeper-guard"), status.InProgressStatus)
	judged(s, s.Says(keeps, "GuardNotEnforced"), status.FailedStatus)
	installAgain(s)
	s.Says(object.Health, "Protected")
	s.Says(keeps, "NoMatch")

	s.On(guard.BindingRef(guard.HoldName), "delete").OK()
	s.Says(object.Health, "TrashNotEnforced", "its binding is missing")
	s.Says(trash, "NotEnforced")

	t.Log("audit mode protects nothing, yet an install that waits has to end")
	installAgain(s, "--mode=audit")
	audited := s.Says(object.Health, "AuditMode")
	if judged(s, audited, status.CurrentStatus); world.ReadyOf(audited).Text("status") != "False" {
		t.Errorf("a cluster in audit mode is Ready: %v", audited.Object["status"])
	}
	installAgain(s, "--mode=enforce")
	s.Says(object.Health, "Protected")
	s.Says(trash, "Applied")

	t.Log("Keeper may write the status of no other budget")
	s.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keeper-health}, spec: {maxUnavailable: 0}}`)
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = guard.User
	_, err := policyv1.NewForConfigOrDie(config).PodDisruptionBudgets(s.NS).Patch(t.Context(), object.Health.Name,
		types.MergePatchType, []byte(`{"status": {"disruptionsAllowed": 1}}`), metav1.PatchOptions{}, "status")
	s.Contains(fmt.Sprint(err), "Keeper may change only")
}

func TestNothingTurnsUnreadyInNormalWork(t *testing.T) {
	s := worlds.Kept.Story(t)
	h, keeps := s.Helm(4), s.Ref("KeepPolicy.keeper.dev", "claims")
	s.StopKeeper()
	var failing atomic.Bool
	proxy := meddler.Proxy(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if failing.Load() && r.Method == http.MethodPut && meddler.InNamespace(r, s.NS) && strings.Contains(r.URL.Path, "/secrets/") {
			return refusal(http.StatusInternalServerError), nil
		}
		return server.RoundTrip(r)
	})
	replica := func() *world.Controller {
		c, err := s.World.Run(t.Context(), proxy, "--enable-leader-election", "--leader-election-retry-period=1s")
		s.Check(err)
		t.Cleanup(c.Kill)
		return c
	}
	leader := replica()
	h.Deploy("db", world.Values{}).OK()
	keepClaims(s, "claims", "")
	s.Says(keeps, "Holding")
	s.Says(object.Health, "Protected")
	stop := s.StayReady(keeps, object.Health)

	t.Log("a new release, whose seal fails for a while")
	failing.Store(true)
	h.Deploy("second", world.Values{}).OK()
	s.NotReady("second", "PassFailed")
	failing.Store(false)
	s.Says(keeps, "Holding", "2 objects")

	t.Log("a misspelt marker on another object, and a change of the leader")
	s.On(s.Ref("ConfigMap", "second-config"), "annotate", "kapp.k14s.io/delete-strategy=Orphan").OK()
	s.NotReady("second", "MarkNotUnderstood")
	standby := replica()
	s.Check(leader.Stop())

	t.Log("an upgrade in flight, which the status of the policy does not wait for")
	upgraded := h.Begin("upgrade", "db", world.Chart("app"), "--set-json", fmt.Sprintf("extra=[%q]", upgradeHook))
	s.NotReady("db", "ReleaseBusy")
	s.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: loose}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	s.Says(keeps, "Holding", "3 objects")
	s.CompleteJob("migrate")
	upgraded().OK()
	s.Check(standby.Rest(t.Context()))
	stop()

	t.Log("a Deployment that is scaled to nothing is ready for every tool, so the last leader says so")
	home := &world.Story{T: t, World: s.World, NS: object.Namespace}
	home.Kubectl("create", "deployment", object.Controller.Name, "--image=keeper.invalid/keeper", "--replicas=0").OK()
	t.Cleanup(func() { s.On(object.Controller, "delete").OK() })
	s.Check(standby.Stop())
	s.Says(object.Health, "ControllerStopped")
}

const upgradeHook = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}, ` +
	`spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: job.invalid/job}]}}}}`
