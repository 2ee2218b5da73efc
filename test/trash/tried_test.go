package trash

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

const refusalAnnotation = "validation.policy.admission.k8s.io/validation_failure"

// whoTried runs the manual's recipe on the cluster's audit log.
func whoTried(s *world.Story, since time.Time) (lines []string) {
	s.Helper()
	recipe := strings.NewReplacer("2026-01-14T18:00", since.UTC().Format("2006-01-02T15:04:05.000000"), "/var/log/kubernetes/audit.log", s.AuditLog()).
		Replace(s.Blocks("observability.md", "Who tried")[0])
	for line := range strings.Lines(s.Exec(nil, "sh", "-ec", recipe).OK()) {
		var try struct {
			Who, As, Namespace, What string
			Refused                  bool
			Tries                    int
		}
		s.Check(json.Unmarshal([]byte(line), &try))
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(try.Who, try.As, try.Namespace, try.What, try.Refused, try.Tries)), " "))
	}
	return lines
}

// logged waits until a line of the audit log has all the phrases, and returns it.
func logged(s *world.Story, phrases ...string) (found string) {
	s.Helper()
	s.Eventually(func() error {
		log, err := os.ReadFile(s.AuditLog())
		s.Check(err)
		for found = range strings.Lines(string(log)) {
			if !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(found, phrase) }) {
				return nil
			}
		}
		return fmt.Errorf("no line of the audit log has %q", phrases)
	})
	return found
}

func TestTheAuditLogTellsWhoTriedToDeleteWhat(t *testing.T) {
	t.Parallel()
	const password, marked = "correct-horse", `annotations: {keeper.dev/keep: "true"}`
	s := world.Fresh(t).Story(t)
	s.Check(s.AuditBy(t.Context(), filepath.Join(testenv.RepoRoot(), "config/samples/audit/policy.yaml")))
	_, err := s.Install(t.Context())
	s.Check(err)
	s.StartKeeper()
	trashed, held, kept := s.NewDisk("trashed", ""), s.NewDisk("held", ""), s.NewDisk("kept", marked)
	doomed := s.Beside("doomed")
	s.Apply(fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: password, %[1]s}, stringData: {password: %[2]s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: wiped, %[1]s}}
---
{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: accounts}, spec: {keep: [{kind: serviceaccount, name: selected}]}}
---
{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: accounts}, spec: {keep: [{kind: serviceaccount, name: everywhere}]}}
`, marked, password))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "keeppolicy/accounts", "clusterkeeppolicy/accounts").OK()
	s.Holds(object.Unmanaged, "Guarded", kept.Claim, s.Ref("Secret", "password"), s.Ref("ConfigMap", "wiped"))
	s.On(trashed.Claim, "delete").OK()
	trashed.Trashed()
	s.On(kept.Claim, "delete", "--as=before", "--as-group=system:masters").Fails("is kept")

	since := time.Now()
	s.Check(s.Controller.Stop())
	for range 3 {
		s.On(kept.Claim, "delete").Fails("is kept")
	}
	s.Kubectl("delete", "secret/password", "--as=alice", "--as-group=system:masters").Fails("is kept")
	s.Kubectl("delete", "--raw", "/api/v1/namespaces/"+s.NS+"/secrets").Fails("is kept")
	s.On(trashed.Volume, "delete").Fails("in the trash")
	s.Kubectl("create", "serviceaccount", "selected").OK()
	s.Kubectl("create", "serviceaccount", "everywhere").OK()
	s.Kubectl("delete", "serviceaccount/selected").Fails("is kept")
	s.Kubectl("delete", "serviceaccount/everywhere").Fails("is kept")
	s.Kubectl("replace", "-f", s.File("{apiVersion: v1, kind: ConfigMap, metadata: {name: wiped}}")).OK()
	s.Kubectl("delete", "configmap/wiped").Fails("is kept")
	for _, policy := range append(guard.CompiledNames(), object.GuardName) {
		logged(s, refusalAnnotation, `\"policy\":\"`+policy)
	}

	// None of these is anybody's try.
	s.On(kept.Claim, "delete", "--dry-run=server").Fails("is kept")
	s.Kubectl("delete", "--raw", "/api/v1/namespaces/"+s.NS+"/secrets/password?dryRun=All").Fails("is kept")
	s.Own(s.Ref("ConfigMap", "owner"), kept.Claim)
	s.Kubectl("delete", "configmap/owner").OK()
	logged(s, refusalAnnotation, "generic-garbage-collector")
	doomed.NewDisk("data", "")
	doomed.Kubectl("annotate", "pvc/data", object.KeepKey+"=true").OK()
	s.Kubectl("delete", "namespace", doomed.NS, "--wait=false").OK()
	logged(s, refusalAnnotation, "namespace-controller")
	s.On(held.Claim, "delete").OK()
	held.Held()
	if line := logged(s, `"name":"held"`); strings.Contains(line, refusalAnnotation) {
		t.Errorf("an admitted deletion is annotated: %s", line)
	}

	// In audit mode the deletion goes through.
	_, err = s.Install(t.Context(), "--mode=audit")
	s.Check(err)
	s.Eventually(func() error {
		if ran := s.Kubectl("delete", "secret/password", "--dry-run=server"); !strings.Contains(ran.Stderr, "Warning") {
			return fmt.Errorf("the guard still refuses: %s", ran.Stderr)
		}
		return nil
	})
	s.Kubectl("delete", "secret/password").OK()
	want := []string{
		"admin " + s.NS + " persistentvolumeclaims/kept true 3",
		"admin alice " + s.NS + " secrets/password true 1",
		"admin " + s.NS + " secrets/* true 1",
		"admin persistentvolumes/" + trashed.Volume.Name + " true 1",
		"admin " + s.NS + " serviceaccounts/selected true 1",
		"admin " + s.NS + " serviceaccounts/everywhere true 1",
		"admin " + s.NS + " configmaps/wiped true 1",
		"admin " + s.NS + " secrets/password false 1",
	}
	s.Eventually(func() error {
		if diff := cmp.Diff(want, whoTried(s, since)); diff != "" {
			return fmt.Errorf("the recipe's answer (-want +got):\n%s", diff)
		}
		return nil
	})
	log, err := os.ReadFile(s.AuditLog())
	s.Check(err)
	for _, text := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))} {
		if strings.Contains(string(log), text) {
			t.Errorf("the audit log has the password, as %s", text)
		}
	}
	counted := regexp.MustCompile(`apiserver_validating_admission_policy_check_total\{enforcement_action="deny",.*policy="keeper-guard".*\} [1-9]`)
	if !counted.MatchString(s.Kubectl("get", "--raw", "/metrics").OK()) {
		t.Error("the API server's metrics do not count the refusals")
	}
}
