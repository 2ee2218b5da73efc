package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const chartsKeep = "annotations: {helm.sh/resource-policy: keep}"

// storage is a claim, and all that it would be lost or useless without.
var storage = []string{"pvc/data", "pv/data", "secret/password", "namespace/shop"}

func guardedAmong(s *sandbox.Sandbox, objects ...string) []string {
	return slices.DeleteFunc(slices.Clone(objects), func(name string) bool { return !s.Guarded(name) })
}

// settleAll does the passes of the release db and of what is in no app, and returns their events.
func settleAll(s *sandbox.Sandbox) (events sandbox.Events) {
	s.Helper()
	for range 2 {
		e := s.Engine(s.Connect(), storage...)
		e.Reporter = &events
		s.Check(s.Passes(e, "db"))
		s.Check(s.Passes(e, object.Unmanaged))
		s.In(object.Namespace).Settle(object.Unmanaged, "pv/data") // a volume of no app has its pass there
	}
	return events
}

func eventFor(events sandbox.Events, reason string) (last engine.Event) {
	for _, event := range events {
		if event.Reason == reason {
			last = event
		}
	}
	return last
}

func TestAClaimAndItsDependenciesOutlastTheLabelOfTheirNamespace(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for origin, deploy := range map[string]func(*sandbox.Sandbox){
		"OfARelease": func(s *sandbox.Sandbox) { s.Install("db", sandbox.Claim(), sandbox.Password()) },
		"OfNoApp":    func(s *sandbox.Sandbox) { s.Create(sandbox.Chart(sandbox.Claim(), sandbox.Password(), sandbox.Server)) },
	} {
		for name, tc := range map[string]struct {
			lapseAfter *metav1.Duration
			warning    string
			inTheEnd   []string
		}{
			"ByDefault":      {nil, "KeepStale", storage},
			"WithLapseAfter": {&metav1.Duration{Duration: week}, "KeepLapsing", nil},
		} {
			t.Run(origin+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := sandbox.WithKeeper(t, object.Settings{LapseAfter: tc.lapseAfter})
					deploy(s)
					s.ProvisionFor("data", nil)
					s.Label("namespace/shop", "environment=production")
					s.Create(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: production},
  spec: {namespaceSelector: {matchLabels: {environment: production}}, keep: [{kind: pvc}]}}`)
					settleAll(s)

					s.Label("namespace/shop", "environment-")
					s.Equal("there is a warning "+tc.warning, true, eventFor(settleAll(s), tc.warning).Warning)
					for _, want := range [][]string{storage, tc.inTheEnd} {
						time.Sleep(week - time.Hour)
						settleAll(s)
						s.Equal("what is guarded", want, guardedAmong(s, storage...))
					}
				})
			})
		}
	}
}

func TestAVolumeAndItsDependenciesOutlastTheirPolicy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sandbox.WithKeeper(t, object.Settings{})
		s.Install("db", sandbox.Claim(), sandbox.Password(), volumeOfTheChart(""))
		bindToTheChartsVolume(s)
		s.Create("{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: volumes}, spec: {keep: [{kind: pv}]}}")
		settleAll(s)

		s.Check(s.Delete("clusterkeeppolicy/volumes"))
		s.Equal("there is a warning", true, eventFor(settleAll(s), "KeepStale").Warning)
		time.Sleep(30 * 24 * time.Hour)
		settleAll(s)
		s.Equal("what is guarded", storage, guardedAmong(s, storage...))
	})
}

func volumeOfTheChart(metadata string) string {
	return "{apiVersion: v1, kind: PersistentVolume, metadata: {name: data, " + metadata + "}, spec: {persistentVolumeReclaimPolicy: Delete}}"
}

func bindToTheChartsVolume(s *sandbox.Sandbox) {
	claim := map[string]any{"namespace": s.Namespace, "name": "data", "uid": s.Metadata("pvc/data").UID}
	s.Patch("pv/data", "kube-controller-manager", map[string]any{"spec": map[string]any{"claimRef": claim}})
	s.SetStatus("pv/data", map[string]any{"phase": "Bound"})
	s.Patch("pvc/data", "kube-controller-manager", map[string]any{"spec": map[string]any{"volumeName": "data"}})
}

func TestAChartsKeepOnAVolumeBringsItsDependencies(t *testing.T) {
	for _, control := range []bool{false, true} {
		t.Run(fmt.Sprint("control=", control), func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			h := s.Install("db", sandbox.Claim(), sandbox.Password(), sandbox.Config(), volumeOfTheChart(chartsKeep))
			bindToTheChartsVolume(s)
			if control {
				s.Check(h.Uninstall())
				s.Equal("what is left", []string{"pv/data", "namespace/shop"}, existing(s, storage...))
				return
			}
			settleAll(s)
			s.Check(h.Uninstall())
			settleAll(s)
			s.Equal("what is left", storage, existing(s, append([]string{"configmap/config"}, storage...)...))
			s.Equal("what is guarded", []string{"pvc/data", "secret/password", "namespace/shop"}, guardedAmong(s, storage...))
		})
	}
}

// Many charts keep both, and draw the password anew all the same.
func TestAPasswordIsFrozenWhereTheChartKeepsItAndItsClaim(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	h := s.Install("db", sandbox.Claim(chartsKeep), sandbox.Password(chartsKeep))
	settleAll(s)
	s.Equal("the freeze in a running app", "", s.Metadata("secret/password").Annotations[object.FrozenKey])
	s.Check(h.Uninstall())
	settleAll(s)
	s.Equal("the freeze", "true", s.Metadata("secret/password").Annotations[object.FrozenKey])
}

func TestAChangedPasswordIsReportedPastLaterUpgrades(t *testing.T) {
	s, h := marked(t)
	settleAll(s)
	rotated := sandbox.Chart(sandbox.Claim(), strings.Replace(sandbox.Password(), "hunter2", "rotated", 1))
	s.Check(h.Upgrade(rotated))
	s.Check(h.Upgrade(rotated))
	message := eventFor(settleAll(s), "SecretChanged").Message
	if !strings.HasPrefix(message, "Revision 2 ") || !strings.HasSuffix(message, "--revision 1") {
		t.Errorf("the event says %q", message)
	}
}

func TestTheFirstPasswordIsStillNamedAfterASecondChange(t *testing.T) {
	s, h := marked(t)
	settleAll(s)
	for _, drawn := range []string{"second", "third"} {
		s.Check(h.Upgrade(sandbox.Chart(sandbox.Claim(), strings.Replace(sandbox.Password(), "hunter2", drawn, 1))))
	}
	if message := eventFor(settleAll(s), "SecretChanged").Message; !strings.Contains(message, "revision 1") {
		t.Errorf("nothing leads to the value that the disk was made with: %q", message)
	}
}
