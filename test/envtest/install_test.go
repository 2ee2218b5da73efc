package envtest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// writesButChecks lists the controller's requests to write, less its lease, its health and the guard's check.
func writesButChecks(s *world.Story) (writes []testenv.Write) {
	all, err := s.World.Writes(guard.User)
	s.Check(err)
	for _, write := range all {
		leading := write.Namespace == object.Namespace && (write.Resource == "leases" || write.Resource == "events" || write.Name == object.Health.Name)
		if !leading && !write.DryRun {
			writes = append(writes, write)
		}
	}
	return writes
}

func install(s *world.Story, flags ...string) string {
	s.Helper()
	out, err := s.Install(s.Context(), flags...)
	s.Check(err)
	return out
}

func TestKeeperIsQuiet(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	install(s)
	s.StartKeeper("--enable-leader-election")
	for _, major := range []int{3, 4} {
		h, release := s.Helm(major), fmt.Sprint("db", major)
		// On a claim, a chart's keep would bring dependencies along.
		chartKeeps := world.Values{Extra: []string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: " + release + "-kept, annotations: {helm.sh/resource-policy: keep}}}"}}
		h.Deploy(release, chartKeeps).OK()
		h.Deploy(release, world.NoClaim()).OK()
		h.Deploy(release, world.Values{Broken: true}).Fails()
		h.Do("uninstall", release).OK()
		h.Deploy(release, chartKeeps).OK()
	}
	s.Check(s.Controller.Rest(s.Context()))
	if writes := writesButChecks(s); len(writes) != 1 || writes[0].Name != guard.HoldName {
		t.Fatalf("nobody marked anything, so Keeper has only the trash's hold to write, yet it wrote: %+v", writes)
	}

	s.Mark(s.Ref("Secret", "db3-auth"), s.Ref("Secret", "db4-auth"))
	s.Sealed("db3", s.Ref("Secret", "db3-auth"))
	s.Sealed("db4", s.Ref("Secret", "db4-auth"))
	s.Helm(4).Do("uninstall", "db4").OK()
	s.Holds("db4", v1alpha1.StateOrphaned, s.Ref("Secret", "db4-auth"))
	s.Check(s.Controller.Rest(s.Context()))
	before := len(writesButChecks(s))

	// A second replica takes over, and goes through every release again.
	standby, err := s.World.Run(s.Context(), "--enable-leader-election")
	s.Check(err)
	if strings.Contains(standby.Log(), "Starting workers") {
		t.Fatal("two replicas lead at once")
	}
	s.Check(s.Controller.Stop())
	s.Controller = standby
	s.Check(standby.Rest(s.Context()))
	if writes := writesButChecks(s); len(writes) > before {
		t.Fatalf("the cluster is at rest, yet Keeper wrote: %+v", writes[before:])
	}
}

func TestTryingItSafely(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	h, outside := s.Helm(4), s.Beside("outside")
	claim, config, far := s.Claim("db-data"), s.Ref("ConfigMap", "db-config"), outside.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	outside.Helm(4).Deploy("db", world.Values{}).OK()
	s.Mark(claim, far)
	s.On(config, "annotate", "kapp.k14s.io/delete-strategy=orphan").OK()

	s.Contains(s.Keeper("install", "--dry-run").OK(), claim.String()+" (helm.sh/resource-policy=keep)", config.String(), far.String())
	if s.Find(world.ClusterRef("Namespace", object.Namespace)) != nil {
		t.Fatal("a dry run has installed something")
	}

	out := install(s, "--mode", "Audit", "--include-namespaces", s.NS, "--dialects", "helm, flux")
	if !strings.Contains(out, claim.String()) || strings.Contains(out, config.String()) || strings.Contains(out, far.String()) ||
		strings.Index(out, claim.String()) > strings.Index(out, "applied") {
		t.Fatalf("install should name the claim alone, before it applies anything:\n%s", out)
	}
	s.StartKeeper()
	s.NotReady("db", "AuditMode")
	awaitWarning(s, claim)
	s.Keeper("keep", world.Arg(config)).Fails("audit mode")
	for _, write := range writesButChecks(s) {
		if write.Resource != "retentions" && write.Resource != "events" {
			t.Errorf("in audit mode Keeper wrote: %+v", write)
		}
	}

	// The namespaces and dialects stay, and the controller follows.
	s.Contains(install(s, "--mode", "enforce"), "begin to refuse", claim.String())
	s.Sealed("db", claim)
	s.On(claim, "delete", "--dry-run=server").Fails("is kept")
	s.On(config, "delete", "--dry-run=server").OK()
	s.On(far, "delete", "--dry-run=server").OK()
	outside.Keeper("keep", world.Arg(far)).Fails("namespace")
	s.Check(s.Controller.Rest(s.Context()))
	s.Untouched(config, far)

	s.Contains(install(s, "--include-namespaces=", "--dialects=", "--exclude-namespaces", outside.NS), config.String())
	s.Sealed("db", claim, config)
	s.On(far, "delete", "--dry-run=server").OK()
	s.Untouched(far)

	_, dropped, _ := strings.Cut(install(s, "--dry-run", "--exclude-namespaces", s.NS), "will no longer hold")
	if s.Contains(dropped, claim.String(), config.String()); strings.Contains(dropped, far.String()) {
		t.Errorf("%s is not kept now, yet it is among:%s", far, dropped)
	}
}

func TestReadyOnlyWhileTheGuardIsEnforced(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	s.Apply(s.Keeper("install", "--export").OK(), "--server-side", "-n", object.Namespace)
	s.Bare = false
	s.StartKeeper()
	s.Helm(3).Deploy("db", world.Annotated(object.KeepKey, "true")).OK()
	s.Sealed("db", s.Claim("db-data"))

	unready := func(c *world.Controller) {
		s.Eventually(func() error {
			if err := c.Ready(s.Context()); err == nil || !strings.Contains(err.Error(), fmt.Sprint(http.StatusInternalServerError)) {
				return errors.Join(errors.New("the controller does not say that it is unready"), err)
			}
			return nil
		})
		s.Check(c.Healthy(s.Context()))
	}
	for _, harm := range [][]string{
		{"patch", "validatingadmissionpolicybinding/keeper-guard", "--type=merge", "-p", `{"spec":{"validationActions":["Warn"]}}`},
		{"delete", "validatingadmissionpolicy/keeper-guard"},
	} {
		s.Kubectl(harm...).OK()
		unready(s.Controller)
		s.Contains(s.NotReady("db", "GuardNotEnforced"), "keeper install")
		install(s)
		s.Eventually(func() error { return s.Controller.Ready(s.Context()) })
		s.Sealed("db", s.Claim("db-data"))
	}

	s.Check(s.Controller.Stop())
	narrower, err := s.SpawnController(s.Context(), "--exclude-namespaces", s.NS)
	s.Check(err)
	unready(narrower)
	s.Contains(narrower.Log(), "other settings")
}

// awaitWarning waits for the guard of audit mode. An install cannot tell that one from a guard that is not loaded yet.
func awaitWarning(s *world.Story, ref object.Ref) {
	s.Helper()
	s.Eventually(func() error {
		if ran := s.On(ref, "delete", "--dry-run=server"); ran.Code != 0 || !strings.Contains(ran.Stderr, "is kept by") {
			return fmt.Errorf("want a warning, got exit %d: %s", ran.Code, ran.Stderr)
		}
		return nil
	})
}
