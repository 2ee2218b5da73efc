package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// keepClaims applies a policy for claims, with more fields if any.
func keepClaims(s *world.Story, name, more string) {
	s.Helper()
	s.Apply(fmt.Sprintf(`{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: %s}, spec: {keep: [{kind: pvc}], %s}}`, name, more))
}

// awaitPolicyReason returns the message of the policy's Ready condition, once that has the reason.
func awaitPolicyReason(s *world.Story, name, reason string) (message string) {
	s.Helper()
	s.Eventually(func() error {
		var p v1alpha1.KeepPolicy
		s.Check(s.Client.Get(s.Context(), client.ObjectKey{Namespace: s.NS, Name: name}, &p))
		ready := apimeta.FindStatusCondition(p.Status.Conditions, meta.ReadyCondition)
		if ready == nil || ready.Reason != reason || p.Status.ObservedGeneration != p.Generation {
			return fmt.Errorf("policy %s does not say %s: %+v", name, reason, p.Status)
		}
		if apimeta.IsStatusConditionTrue(p.Status.Conditions, meta.ReadyCondition) != (reason == "Holding" || reason == "NoMatch") {
			s.Fatalf("the conditions contradict their reason: %+v", p.Status)
		}
		message = ready.Message
		return nil
	})
	return message
}

func isReady(r *v1alpha1.Retention) error {
	if !conditions.IsReady(r) {
		return errors.New("the Retention is not Ready")
	}
	return nil
}

// runThrough replaces the shared controller with one whose requests are meddled with.
func runThrough(s *world.Story, meddle meddler.Meddle) *world.Controller {
	s.Helper()
	if s.Controller != nil {
		s.StopKeeper()
	}
	c, err := s.SpawnController(s.Context(), meddler.Proxy(s, meddle))
	s.Check(err)
	s.Cleanup(c.Kill)
	return c
}

func refusal(code int) *http.Response {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":"correct-horse"}`, code)
	return w.Result()
}

func TestAPolicyIsNotReadyUntilItsPassEnds(t *testing.T) {
	s := worlds.Kept.Story(t)
	elsewhere := s.Beside("elsewhere")
	s.Helm(4).Deploy("db", world.Values{}).OK()
	elsewhere.Helm(4).Deploy("db", world.Values{}).OK()
	slow, proceed := context.WithCancel(t.Context())
	defer proceed()
	runThrough(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodPatch && meddler.InNamespace(r, s.NS) && strings.HasSuffix(r.URL.Path, "/db-data") {
			<-slow.Done()
		}
		return server.RoundTrip(r)
	})
	keepClaims(s, "claims", "")
	awaitPolicyReason(s, "claims", meta.ProgressingReason)

	keepClaims(s, "others", "releases: [other]")
	keepClaims(elsewhere, "claims", "")
	awaitPolicyReason(s, "others", "NoMatch")
	awaitPolicyReason(elsewhere, "claims", "Holding")
	s.Contains(awaitPolicyReason(s, "claims", meta.ProgressingReason), s.NS+"/db")

	proceed()
	s.Kubectl("wait", "keeppolicy/claims", "--for=condition=Ready", "--timeout=2m").OK()
	kept := s.Note(s.Claim("db-data"))
	s.Helm(4).Do("uninstall", "db").OK()
	kept.Remain()
}

func TestNothingIsReadyWhileARequestKeepsFailing(t *testing.T) {
	const record = "/sh.helm.release.v1.db.v1"
	for name, c := range map[string]struct {
		method, path string
		code         int
		// retention has the reasons that it may give, and is empty for a release that has none beforehand.
		policy, retention, message string
	}{
		"ClaimNotFound":      {http.MethodPatch, "/data-db-0", 404, "NotApplied", "ObjectNotWritable", "data-db-0 cannot be changed"},
		"RetentionForbidden": {http.MethodPost, "/retentions", 403, "NotApplied", "", "writing its Retention is forbidden"},
		"RetentionNotFound":  {http.MethodPost, "/retentions", 404, "NotApplied", "", "its Retention cannot be made"},
		"RetentionInvalid":   {http.MethodPut, "/retentions/db", 422, "NotApplied", "PassFailed", "cannot write Retention"},
		"RecordFails":        {http.MethodPut, record, 500, "NotApplied", "PassFailed", "cannot edit Secret"},
		"RecordNotFound":     {http.MethodGet, record, 404, "NotApplied", "PassFailed", "404 NotFound"},
		"StatefulSets":       {http.MethodGet, "/v1/statefulsets", 403, "NotApplied", "ClaimsUnknown", "StatefulSet.apps cannot be read"},
		"Claims":             {http.MethodGet, "/persistentvolumeclaims", 403, "ControllerBlind", "ClaimsUnknown", "PersistentVolumeClaim cannot be read"},
		"OnlyTheirWatch":     {http.MethodGet, "/v1/persistentvolumeclaims", 403, "ControllerBlind", "ClaimsUnknown WatchBroken", "PersistentVolumeClaim cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			s := worlds.Kept.Story(t)
			s.Helm(4).Do("install", "db", world.Chart("stateful")).OK()
			// Only the live StatefulSets can tell whether this claim is the release's.
			s.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: loose}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
			kept := s.Note(s.Claim("data-db-0"))
			if c.retention != "" {
				mark(s, s.Ref("Secret", "db-key"))
				s.Sealed("db", s.Ref("Secret", "db-key"))
			}
			s.StopKeeper()
			if c.retention == "" {
				s.Kubectl("delete", "retention/db", "--ignore-not-found").OK()
			}
			mark(s, s.Ref("StatefulSet.apps", "db"))
			keepClaims(s, "claims", "")
			var mended atomic.Bool
			controller := runThrough(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
				ours := meddler.InNamespace(r, s.NS) || !strings.Contains(r.URL.Path, "/namespaces/")
				if !mended.Load() && ours && r.Method == c.method && strings.HasSuffix(r.URL.Path, c.path) {
					return refusal(c.code), nil
				}
				return server.RoundTrip(r)
			})

			said := awaitPolicyReason(s, "claims", c.policy)
			s.Contains(said, c.message)
			if c.retention != "" {
				r := s.Retention("db", func(r *v1alpha1.Retention) error {
					if !conditions.HasAnyReason(r, meta.ReadyCondition, strings.Fields(c.retention)...) || conditions.IsReady(r) {
						return fmt.Errorf("the Retention is not unready with %s", c.retention)
					}
					return nil
				})
				said += conditions.GetMessage(r, meta.ReadyCondition)
			}
			if strings.Contains(said, "correct-horse") {
				t.Errorf("a status quotes the API server, whose words can hold a Secret's value: %s", said)
			}
			if c.policy == "ControllerBlind" {
				awaitBlind(s, controller)
			}

			mended.Store(true)
			s.Contains(awaitPolicyReason(s, "claims", "Holding"), "2 of 1 app")
			s.Retention("db", isReady)
			s.On(s.Claim("data-db-0"), "delete").Fails("is kept")
			kept.Remain()
		})
	}
}

func TestAnObjectThatDoesNotDecodeTroublesOnlyItself(t *testing.T) {
	s := worlds.Kept.Story(t)
	other := s.Beside("other")
	s.StopKeeper()
	s.StartKeeper("--unready-after=1s")
	for _, release := range []string{"db", "spoiled"} {
		s.Helm(4).Deploy(release, world.Values{}).OK()
		keepClaims(s, release, "releases: ["+release+"], retainFor: 30d")
		awaitPolicyReason(s, release, "Holding")
	}

	// An older definition let this policy in.
	t.Cleanup(func() { _, err := s.Install(context.WithoutCancel(t.Context())); s.Check(err) })
	s.Kubectl("patch", "crd/keeppolicies.keeper.dev", "--type=json", "-p", `[{"op": "add", "value": [],
"path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/retainFor/x-kubernetes-validations"}]`).OK()
	s.Eventually(func() error {
		if ran := s.Kubectl("patch", "keeppolicy/db", "--type=merge", "-p", `{"spec": {"retainFor": "999999h999999h999999h"}}`); ran.Code != 0 {
			return errors.New(ran.Stderr)
		}
		return nil
	})
	s.Contains(awaitPolicyReason(s, "db", "NotUnderstood"), "retainFor")

	s.Kubectl("patch", "retention/spoiled", "--type=json", "-p", `[{"op": "add", "path": "/spec/wishes/0/causes/0/retainFor", "value": "soon"}]`).OK()
	t.Cleanup(func() { s.Kubectl("delete", "retention/spoiled").OK() })
	s.Contains(awaitPolicyReason(s, "spoiled", "NotApplied"), "Retention "+s.NS+"/spoiled")
	s.Kubectl("wait", "retention/spoiled", "--for=condition=Ready=False", "--timeout=2m").OK()
	s.On(s.Claim("spoiled-data"), "delete").Fails("is kept")

	// A controller that starts now cannot tell where that release has its objects.
	s.Check(s.Controller.Stop())
	s.StartKeeper()
	kept := s.Note(s.Claim("db-data"))
	for _, s := range []*world.Story{s, other} {
		s.Helm(4).Deploy("later", world.Values{}).OK()
	}
	keepClaims(s, "later", "releases: [later]")
	keepClaims(other, "later", "")
	awaitPolicyReason(s, "later", "Holding")
	awaitPolicyReason(other, "later", "Holding")
	s.Helm(4).Do("uninstall", "db").OK()
	if r := s.Holds("db", v1alpha1.StateOrphaned, s.Claim("db-data")); world.StatusOf(r, s.Claim("db-data")).Until != nil {
		t.Errorf("a time limit that is not understood ends the keep: %+v", r.Status)
	}
	kept.Remain()
}

func TestAHelmReleaseThatDoesNotDecodeTroublesOnlyItself(t *testing.T) {
	s := worlds.Kept.Story(t)
	flux := startFlux(s)
	for _, name := range []string{"db", "spoiled"} {
		flux.Apply(name, world.Values{}, nil)
		flux.Ready(name)
	}
	mark(s, s.Claim("spoiled-data"))
	s.Retention("spoiled", isReady)

	// Flux's schema lets in a duration that overflows.
	s.On(flux.Ref("spoiled"), "patch", "--type=merge", "-p", `{"spec": {"timeout": "999999h999999h999999h"}}`).OK()
	t.Cleanup(func() { s.On(flux.Ref("spoiled"), "patch", "--type=merge", "-p", `{"spec": {"timeout": null}}`).OK() })
	s.Retention("spoiled", func(r *v1alpha1.Retention) error {
		if conditions.IsReady(r) || !strings.Contains(conditions.GetMessage(r, meta.ReadyCondition), flux.Ref("spoiled").String()) {
			return errors.New("the Retention does not blame its HelmRelease")
		}
		return nil
	})
	s.On(s.Claim("spoiled-data"), "delete").Fails("is kept")

	keepClaims(s, "db", "releases: [db]")
	awaitPolicyReason(s, "db", "Holding")
	s.On(s.Claim("db-data"), "delete").Fails("is kept")
	s.Check(s.Controller.Ready(t.Context()))
}

func TestNothingIsReadyInANamespaceThatIsLeftOut(t *testing.T) {
	s := worlds.Kept.Story(t)
	home := s.Beside("home")
	abroad := s.Ref("ConfigMap", "abroad")
	s.Helm(4).Deploy("db", world.Values{}).OK()
	home.Helm(4).Deploy("db", world.Values{Extra: []string{"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: abroad, namespace: " + s.NS + "}"}}).OK()
	mark(s, abroad)
	keepClaims(s, "claims", "")
	awaitPolicyReason(s, "claims", "Holding")
	home.Sealed("db", abroad)

	leaveOut := func(namespace string) {
		_, err := s.Install(context.WithoutCancel(t.Context()), "--exclude-namespaces="+namespace)
		s.Check(err)
	}
	t.Cleanup(func() { leaveOut("") })
	leaveOut(s.NS)
	wide := "clusterkeeppolicy/" + s.NS
	s.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: ` + s.NS + `},
spec: {keep: [{kind: pvc}], namespaceSelector: {matchLabels: {story: ` + s.NS + `}}}}`)
	t.Cleanup(func() { s.Kubectl("delete", wide).OK() })
	awaitWide := func(reason string) {
		s.Kubectl("wait", wide, `--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=`+reason, "--timeout=2m").OK()
	}
	s.NotReady("db", "NamespaceNotCovered")
	awaitPolicyReason(s, "claims", "NamespaceNotCovered")
	s.Contains(home.NotReady("db", "ObjectNotCovered"), abroad.String())
	awaitWide("NoMatch")
	s.Kubectl("label", "namespace", s.NS, "story="+s.NS).OK()
	awaitWide("NamespaceNotCovered")

	leaveOut("")
	awaitWide("Holding")
	awaitPolicyReason(s, "claims", "Holding")
	s.Sealed("db", s.Claim("db-data"))
}
