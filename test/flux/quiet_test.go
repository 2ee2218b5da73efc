package flux

import (
	"context"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// noDrift turns drift detection on for db, and asserts that it finds nothing and causes no revision. It
// must follow Keeper's writes: Flux reads an object twice, and takes any change in between for drift.
func (s story) noDrift(values world.Values) {
	s.Helper()
	revision := s.Revision("db")
	s.deploy("db", values, func(spec *spec) { spec.DriftDetection = &helmv2.DriftDetection{Mode: helmv2.DriftDetectionEnabled} })
	s.settledAt("db", revision)
	s.flux.Condition("db", helmv2.DriftedCondition, metav1.ConditionFalse, helmv2.NoDriftDetectedReason)
	if n := s.flux.Events("db", helmv2.DriftDetectedReason); n > 0 {
		s.Fatalf("Flux has reported drift %d times", n)
	}
}

func TestNothingAsked(t *testing.T) {
	s := withKeeper(t)
	s.deploy("db", world.Values{}, nil)
	s.settledAt("db", 1)
	s.remove()
	s.Gone(s.Claim("db-data"))
	if writes := s.Writes(); len(writes) > 0 {
		t.Fatalf("Keeper wrote %+v", writes)
	}
}

func TestDriftDetection(t *testing.T) {
	world.Shows(t, world.KeeperIsQuiet)
	withControl(t, func(s story) {
		claim, config := s.Claim("db-data"), s.Ref("ConfigMap", "db-config")
		values := pruneDisabled()
		values.Claim.Annotations["tier"] = "gold"
		s.deploy("db", values, nil)
		s.Mark(config)
		s.guarded("db", claim, config)
		noted := s.Note(claim, config)
		s.noDrift(values)

		s.On(config, "patch", "-p", `{"data":{"message":"changed"}}`).OK()
		s.annotate(claim, "tier", "tin")
		s.flux.Reconcile("db")
		s.annotated(claim, "tier", "gold")
		s.settledAt("db", 1)
		s.Contains(s.On(config, "get", "-o", "jsonpath={.data.message}").OK(), "hello")
		s.annotated(config, object.PolicyKey, object.PolicyKeep)
		s.guarded("db", claim, config)

		s.flux.Delete("db")
		s.Gone(s.flux.Ref("db"))
		noted.Survive()
	})
}

func TestFluxTakesOverASealedRelease(t *testing.T) {
	withControl(t, func(s story) {
		claim := s.Claim("db-data")
		s.Helm(4).Deploy("db", world.Values{}).OK()
		s.Mark(claim)
		s.Sealed("db", claim)
		noted := s.Note(claim)

		s.deploy("db", world.Values{}, nil)
		s.guarded("db", claim)
		s.settledAt("db", 2)
		s.remove()
		noted.Survive()
	})
}

func TestUnreadableHelmRelease(t *testing.T) {
	s := withFlux(worlds.Kept.Story(t))
	claim := s.Claim("db-data")
	s.StopKeeper()
	var role rbacv1.ClusterRole
	s.Check(s.Client.Get(s.Context(), client.ObjectKey{Name: "keeper"}, &role))
	grant := func(groups ...string) {
		role.Rules[0].APIGroups = groups
		s.Check(s.Client.Update(context.WithoutCancel(s.Context()), &role))
	}
	grant("", object.CRDKind.Group, "apiregistration.k8s.io", "admissionregistration.k8s.io", "apps", "kustomize.toolkit.fluxcd.io", v1alpha1.GroupVersion.Group)
	t.Cleanup(func() { grant("*") })
	s.deploy("db", pruneDisabled(), nil)

	s.StartKeeper()
	s.Contains(s.NotReady("db", "KeptProvisionally"), s.flux.Ref("db").String(), "cannot be read")
	s.Notice("db", "WishesUnknown")
	s.settledAt("db", 1)
	grant("*")
	s.guarded("db", claim)
	s.settledAt("db", 1)
}

// Flux would take the missing records for a reason to install, which is not Keeper's to decide.
func TestUninstallByHandIsOnlyReported(t *testing.T) {
	s := withFlux(worlds.Kept.Story(t))
	claim := s.Claim("db-data")
	s.StopKeeper()
	s.deploy("db", pruneDisabled(), nil)
	noted := s.Note(claim)
	s.Helm(4).Do("uninstall", "db").Fails()
	// Flux forgets its history, and then tries in vain to upgrade.
	s.flux.Reconcile("db")
	s.flux.Condition("db", helmv2.ReleasedCondition, metav1.ConditionFalse, helmv2.UpgradeFailedReason)

	s.StartKeeper()
	s.Contains(s.NotReady("db", "UninstallUnfinished"), "helm uninstall db")
	s.Helm(4).Do("uninstall", "db").OK()
	s.guarded("db", claim)
	s.settledAt("db", 1)
	noted.Remain()
}

func TestDeleteWhileSuspended(t *testing.T) {
	s := withKeeper(t)
	s.deploy("db", pruneDisabled(), nil)
	noted := s.Note(s.Claim("db-data"), s.Ref("ConfigMap", "db-config"))
	s.flux.Apply("db", pruneDisabled(), func(spec *spec) { spec.Suspend = true })
	s.flux.Delete("db")
	s.Gone(s.flux.Ref("db"))
	s.guarded("db", s.Claim("db-data"))
	noted.Remain()
	if s.Revision("db") != 1 {
		t.Fatal("the record of a release that Flux left installed is gone")
	}
}
