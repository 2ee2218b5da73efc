package flux

import (
	"encoding/json"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/test/internal/world"
)

func TestNudgeEventsAndLogs(t *testing.T) {
	const summary = "event.toolkit.fluxcd.io/summary"
	s := withFlux(worlds.Kept.Story(t))
	alerts := s.Alerts()
	await := func(reason string) world.Notification { return alerts.Await(s.flux.Ref("db"), reason, 1) }
	s.StopKeeper()
	s.deploy("db", pruneDisabled(), nil)
	s.annotate(s.flux.Ref("db"), summary, "production")
	s.flux.Apply("db", pruneDisabled(), func(spec *spec) { spec.ReleaseName = "shop" })
	s.flux.Condition("db", helmv2.ReleasedCondition, metav1.ConditionFalse, helmv2.UninstallFailedReason)

	s.StartKeeper("--events-addr", alerts.Address, "--log-encoding", "json", "--log-level", "info")
	hr := s.flux.Ready("db")
	s.Contains(hr.Status.LastHandledReconcileAt, "keeper-")
	s.Event(s.flux.Ref("db"), helmv2.UninstallFailedReason)
	explanation := s.Event(s.flux.Ref("db"), "SealedForRetry")
	s.Contains(explanation, "is expected", s.Claim("db-data").String(), "post-renderer")

	want := corev1.ObjectReference{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind, Namespace: s.NS, Name: "db", UID: hr.UID}
	if got := await("SealedForRetry"); got.InvolvedObject != want || got.Severity != "info" || got.Message != explanation ||
		got.ReportingController != "keeper" || len(got.Metadata) != 1 || got.Metadata[summary] != "production" {
		t.Errorf("notification-controller got %+v", got)
	}
	if got := await("ClaimNotMounted"); got.Severity != "error" {
		t.Errorf("a warning was posted as %+v", got)
	}

	if got := await("Saved"); got.InvolvedObject != want || got.Severity != "info" || got.Metadata[summary] != "production" {
		t.Errorf("the save was posted as %+v", got)
	}
	s.Contains(await("Saved").Message, s.Claim("db-data").String()+" (1Gi) from the removal of release "+s.NS+"/db, of "+s.flux.Ref("db").String())
	if all := alerts.For(s.flux.Ref("db"), "Saved"); len(all) != 1 {
		t.Errorf("want one event for the save, got %+v", all)
	}

	for line := range strings.Lines(s.Controller.Log()) {
		var entry struct{ Level, TS, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); strings.HasSuffix(line, "\n") && (err != nil || entry.Level == "" || entry.TS == "" || entry.Msg == "") {
			t.Errorf("this is not a log line as Flux writes them: %s", line)
		}
	}
	s.Contains(s.Controller.Log(), `"release":"`+s.NS+`/db"`)
}
