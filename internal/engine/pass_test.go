package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const mark = "keeper.dev/keep=true"

// marked is a release db of a claim, a password and a ConfigMap, whose claim a user has just marked.
func marked(t *testing.T) (*sandbox.Sandbox, *sandbox.Helm) {
	s := sandbox.WithKeeper(t, object.Settings{})
	h := s.Install("db", sandbox.Claim(), sandbox.Password(), sandbox.Config())
	s.Annotate("pvc/data", mark)
	return s, h
}

// status is what the Retention db says: the reason of Ready, and each object with its state and its reason.
func status(s *sandbox.Sandbox) (lines []string) {
	var r v1alpha1.Retention
	if !s.Get("retention/db", &r) {
		return nil
	}
	if ready := apimeta.FindStatusCondition(r.Status.Conditions, meta.ReadyCondition); ready != nil {
		lines = append(lines, fmt.Sprint("Ready=", ready.Status, " ", ready.Reason))
	}
	for _, o := range append(r.Status.Objects, r.Status.Dependencies...) {
		lines = append(lines, fmt.Sprint(o.Name, " ", o.State, " ", o.Reason))
	}
	return lines
}

var holding = []string{"Ready=True Holding", "data Sealed Marked", "password Sealed Dependency", "shop Guarded Dependency"}

func existing(s *sandbox.Sandbox, objects ...string) (found []string) {
	for _, name := range objects {
		if s.Metadata(name) != nil {
			found = append(found, name)
		}
	}
	return found
}

func TestAMarkedClaimAndItsPasswordOutliveAnUninstall(t *testing.T) {
	for _, driver := range []string{"secret", "configmap"} {
		t.Run(driver, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			h := s.Helm("db")
			h.Driver = driver
			s.Check(h.Install(sandbox.Chart(sandbox.Claim(), sandbox.Password(), sandbox.Config())))
			s.Annotate("pvc/data", mark)
			s.Settle("db")
			s.Equal("the status", holding, status(s))

			s.Check(h.Uninstall())
			s.Settle("db")
			s.Equal("what is left", []string{"pvc/data", "secret/password"}, existing(s, "pvc/data", "secret/password", "configmap/config"))
			s.Equal("the status", []string{"Ready=True Holding", "data Orphaned Marked", "password Orphaned Dependency", "shop Guarded Dependency"}, status(s))
		})
	}
}

func TestWithoutKeeperTheMarkedClaimIsLost(t *testing.T) {
	s := sandbox.New(t)
	h := s.Install("db", sandbox.Claim())
	s.Annotate("pvc/data", mark, "helm.sh/resource-policy=keep")
	s.Check(h.Uninstall())
	s.Equal("what is left", []string{}, existing(s, "pvc/data"))
}

func TestAPassWritesNothingWhereNothingIsDue(t *testing.T) {
	s, _ := marked(t)
	s.Settle("db")
	s.In("idle").Install("web", sandbox.Claim())
	s.Check(s.Passes(s.Engine(s.Connect(s.ReadOnly)), "db"))
	s.Check(s.In("idle").Passes(s.Engine(s.Connect(s.ReadOnly)), "web"))
}

func TestObservingWritesNothingWhereMuchIsDue(t *testing.T) {
	s, _ := marked(t)
	snapshot, err := s.Engine(s.Connect(s.ReadOnly)).Observe(t.Context(), s.Key("db"))
	s.Check(err)
	s.Equal("the claim's UID", s.Metadata("pvc/data").UID, snapshot.Objects[s.Ref("pvc/data")].Object.UID)
}

func TestTakingTheMarkBackUndoesEverything(t *testing.T) {
	s, h := marked(t)
	rendered := h.History()[0].Manifest
	s.Settle("db")
	s.Annotate("pvc/data", "keeper.dev/keep-")
	s.Settle("db")
	s.Settle(object.Unmanaged, "namespace/shop")
	for _, name := range []string{"pvc/data", "secret/password", "namespace/shop"} {
		s.Equal("the traces on "+name, []string{}, s.Traces(name))
	}
	s.Equal("the manifest", rendered, h.History()[0].Manifest)
	s.Equal("the status", []string{}, status(s))
}

func TestARefusedUninstallIsFinished(t *testing.T) {
	s, h := marked(t)
	if h.Uninstall() == nil {
		t.Fatal("the guard has let the claim go")
	}
	s.Settle("db")
	s.Equal("the release", sandbox.Uninstalled, h.History()[0].Info.Status)
	s.Check(h.Uninstall())
	s.Equal("what is left", []string{"pvc/data"}, existing(s, "pvc/data", h.Record(1)))
}

func TestAMarkThatAReplacementWipesIsPutBack(t *testing.T) {
	s, h := marked(t)
	s.Settle("db")
	s.Check(h.Replace(sandbox.Chart(sandbox.Claim(), sandbox.Password())))
	s.Equal("the replaced claim is guarded", false, s.Guarded("pvc/data"))
	s.Settle("db")
	s.Equal("the status", holding, status(s))
	s.Equal("the mark", "true", s.Metadata("pvc/data").Annotations["keeper.dev/keep"])
}

func TestARecordIsLeftAloneWhileHelmIsAtWork(t *testing.T) {
	s, h := marked(t)
	s.Settle("db")
	var seen []string
	h.Meanwhile = func() {
		if history := h.History(); len(history) == 2 && seen == nil {
			s.Settle("db")
			seen = []string{status(s)[0], fmt.Sprint("sealed: ", h.Skips(h.History()[1], "data"))}
		}
	}
	s.Check(h.Upgrade(sandbox.Chart(sandbox.Claim(), sandbox.Password())))
	s.Equal("during the upgrade", []string{"Ready=False ReleaseBusy", "sealed: false"}, seen)
	s.Settle("db")
	s.Equal("after it", holding, status(s))
}

func TestWhatAKeptObjectDependsOnIsGuarded(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.Create(sandbox.DatabaseCRD)
	s.Install("db", sandbox.Claim(), sandbox.Database())
	const volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {claimRef: {namespace: shop, name: data, uid: %q}}}"
	s.Create(sandbox.Chart(fmt.Sprintf(volume, "bound", s.Metadata("pvc/data").UID), fmt.Sprintf(volume, "earlier", "another")))
	s.Annotate("pvc/data", mark)
	s.Annotate("database/main", mark)
	s.Settle("db")
	for name, want := range map[string]bool{"pv/bound": true, "pv/earlier": false, "crd/databases.example.com": true, "namespace/shop": true} {
		s.Equal(name+" is guarded", want, s.Guarded(name))
	}
}

func TestAPolicyKeepsTheClaimsOfAStatefulSetAndNoOthers(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.Create(sandbox.Policy("keep: [{kind: pvc}]"))
	h := s.Install("db", "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {template: {spec: {containers: []}}, volumeClaimTemplates: [{metadata: {name: data}}]}}")
	for _, name := range []string{"data-db-0", "data-other-0"} {
		s.Create(strings.Replace(sandbox.Claim(), "name: data", "name: "+name, 1))
	}
	s.Own("statefulset/db", "pvc/data-db-0")
	s.Settle("db")
	s.Equal("the other claim is guarded", false, s.Guarded("pvc/data-other-0"))

	s.Check(h.Uninstall())
	s.Settle("db")
	s.Equal("the owners of the kept claim", 0, len(s.Metadata("pvc/data-db-0").OwnerReferences))
}

func TestAKeepLapsesADayAfterItsPolicyUnlessItHoldsData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sandbox.WithKeeper(t, object.Settings{})
		s.Install("db", sandbox.Claim(), sandbox.Config())
		s.Create(sandbox.Policy("keep: [{}]"))
		s.Settle("db")
		s.Check(s.Delete("keeppolicy/databases"))
		s.Settle("db")
		result, err := s.Engine(s.Connect()).Pass(t.Context(), s.Key("db"))
		s.Check(err)
		s.Equal("the next pass is due in", 24*time.Hour, time.Until(result.Plan.Due))

		for _, want := range []bool{true, false} {
			time.Sleep(23 * time.Hour)
			s.Settle("db")
			s.Equal("the ConfigMap and the claim are guarded", []bool{want, true}, []bool{s.Guarded("configmap/config"), s.Guarded("pvc/data")})
		}
	})
}

func TestEachChangeMakesOneEvent(t *testing.T) {
	s, _ := marked(t)
	s.Create("{apiVersion: keeper.dev/v1alpha1, kind: Retention, metadata: {name: db}, spec: {}}")
	e, events := s.Engine(s.Connect()), sandbox.Events{}
	e.Reporter = &events
	s.Check(s.Passes(e, "db"))
	s.Check(s.Passes(e, "db"))
	var got []string
	for _, event := range events {
		got = append(got, event.On.Kind+" "+event.Reason)
	}
	s.Equal("the events", []string{"Retention Kept", "Retention Sealed"}, got)
}

func TestAPassTellsOfItsObjectsBeforeItWritesToThem(t *testing.T) {
	s, _ := marked(t)
	e, told := s.Engine(s.Connect(), "pvc/data"), false
	e.Planned = func(result engine.Result) {
		told = told || slices.Contains(result.Plan.Members, s.Ref("pvc/data")) && status(s) == nil
	}
	if s.Check(s.Passes(e, "db")); !told {
		t.Error("no plan had the claim before the first write")
	}
}
