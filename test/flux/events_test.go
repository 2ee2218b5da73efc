package flux

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// notification is what notification-controller needs of an event.
type notification struct {
	InvolvedObject                                 corev1.ObjectReference
	Severity, Reason, Message, ReportingController string
	Metadata                                       map[string]string
}

// receive plays notification-controller. It returns its address, and a function that waits for an event about db.
func (s story) receive() (string, func(reason string) notification) {
	var received sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			s.Error(err)
		} else if n.InvolvedObject.Namespace == s.NS && n.InvolvedObject.Name == "db" {
			received.Store(n.Reason, n)
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	s.Cleanup(server.Close)
	return server.URL, func(reason string) (n notification) {
		s.Helper()
		s.Eventually(func() error {
			value, ok := received.Load(reason)
			if !ok {
				return errors.New("no event " + reason + " has been posted")
			}
			n = value.(notification)
			return nil
		})
		return n
	}
}

func TestNudgeEventsAndLogs(t *testing.T) {
	const summary = "event.toolkit.fluxcd.io/summary"
	s := withFlux(worlds.Kept.Story(t))
	address, await := s.receive()
	s.StopKeeper()
	s.deploy("db", pruneDisabled(), nil)
	s.annotate(s.flux.Ref("db"), summary, "production")
	s.flux.Apply("db", pruneDisabled(), func(spec *spec) { spec.ReleaseName = "shop" })
	s.flux.Condition("db", helmv2.ReleasedCondition, metav1.ConditionFalse, helmv2.UninstallFailedReason)

	s.StartKeeper("--events-addr", address, "--log-encoding", "json", "--log-level", "info")
	hr := s.flux.Ready("db")
	s.Contains(hr.Status.LastHandledReconcileAt, "keeper-")
	s.Event(s.flux.Ref("db"), helmv2.UninstallFailedReason)
	explanation := s.Event(s.flux.Ref("db"), "SealedForRetry")
	s.Contains(explanation, "is expected", s.Claim("db-data").String())

	want := corev1.ObjectReference{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind, Namespace: s.NS, Name: "db", UID: hr.UID}
	if got := await("SealedForRetry"); got.InvolvedObject != want || got.Severity != "info" || got.Message != explanation ||
		got.ReportingController != "keeper" || len(got.Metadata) != 1 || got.Metadata[summary] != "production" {
		t.Errorf("notification-controller got %+v", got)
	}
	if got := await("ClaimNotMounted"); got.Severity != "error" {
		t.Errorf("a warning was posted as %+v", got)
	}

	for line := range strings.Lines(s.Controller.Log()) {
		var entry struct{ Level, TS, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); strings.HasSuffix(line, "\n") && (err != nil || entry.Level == "" || entry.TS == "" || entry.Msg == "") {
			t.Errorf("this is not a log line as Flux writes them: %s", line)
		}
	}
	s.Contains(s.Controller.Log(), `"release":"`+s.NS+`/db"`)
}
