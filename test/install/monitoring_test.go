package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

func TestAlertRules(t *testing.T) {
	s := begin(t)
	s.Exec(nil, optional(s, toolbox.Promtool), "test", "rules", "testdata/alerts_test.yaml").OK()
}

func awaitMetrics(s *world.Story, c *world.Controller, lines ...string) (text string) {
	s.Helper()
	s.Eventually(func() (err error) {
		text, err = c.Metrics(s.Context())
		for _, line := range lines {
			if !strings.Contains(text, "\n"+line+"\n") {
				return errors.Join(err, fmt.Errorf("%s is not among %q", line, regexp.MustCompile(`(?m)^keeper_.*`).FindAllString(text, -1)))
			}
		}
		return err
	})
	return text
}

// trashAVolume deletes the claim of a volume whose driver does not run.
func trashAVolume(s *world.Story) {
	s.Helper()
	volume := world.ClusterRef("PersistentVolume", s.NS+"-scratch")
	s.Apply(fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {
  storageClassName: disk, accessModes: [ReadWriteOnce], capacity: {storage: 1Ki}, persistentVolumeReclaimPolicy: Delete, csi: {driver: d.invalid, volumeHandle: h}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch}, spec: {
  storageClassName: disk, accessModes: [ReadWriteOnce], volumeName: %[1]s, resources: {requests: {storage: 1Ki}}}}`, volume.Name))
	s.On(s.Claim("scratch"), "wait", "--for=jsonpath={.status.phase}=Bound", "--timeout=2m").OK()
	s.Eventually(func() error {
		if s.Get(volume).GetAnnotations()[trash.NoteKey] == "" {
			return fmt.Errorf("%s has no note yet", volume)
		}
		return nil
	})
	s.On(s.Claim("scratch"), "delete").OK()
}

func TestMetrics(t *testing.T) {
	s := begin(t)
	s.Keeper("install", "--image", "example.invalid/keeper:1", "--force", "--include-namespaces", s.NS).OK()
	// With post-delete hooks due, Keeper may not finish this refused uninstall.
	h := s.Helm(4)
	h.Deploy("stuck", world.Values{Extra: []string{world.HookMap("farewell", "post-delete")}}).OK()
	s.Mark(s.Ref("Secret", "stuck-auth"))
	h.Do("uninstall", "stuck").Fails()
	c := runPod(s, s.Binary())
	claimSurvives(s)
	s.Holds("db", v1alpha1.StateOrphaned, s.Claim("db-data"))
	trashAVolume(s)

	text := awaitMetrics(s, c, "keeper_guard_enforced 1", "keeper_audit_mode 0", "keeper_pending_keeps 0", "keeper_blind 0",
		`keeper_notices{reason="UninstallUnfinished"} 1`, `keeper_notices{reason="KeepLapsing"} 0`,
		`keeper_kept_objects{reason="Marked",state="Orphaned"} 1`, `keeper_kept_objects{reason="Marked",state="Sealed"} 1`,
		"keeper_orphan_bytes 1.073741824e+09", "keeper_waiting_uninstalls 1", `keeper_unready_releases{reason="UninstallUnfinished"} 1`,
		"keeper_seal_delay_seconds_count 2", "keeper_trash_waiting_claims 0",
		`keeper_trash_volumes{state="trashed",storage_class="disk"} 1`, `keeper_trash_bytes{state="trashed",storage_class="disk"} 1024`)
	if own := strings.Join(regexp.MustCompile(`(?m)^keeper_.*`).FindAllString(text, -1), "\n"); strings.Contains(own, s.NS) {
		t.Errorf("a label names a namespace:\n%s", own)
	}
	for _, file := range []string{"config/monitoring/alerts.yaml", "config/monitoring/dashboard.json", "docs/observability.md"} {
		content, err := os.ReadFile(inRepo(file))
		s.Check(err)
		for _, name := range regexp.MustCompile(`(keeper|controller_runtime)_\w+`).FindAllString(string(content), -1) {
			s.Contains(text, name)
		}
	}
	t.Run("dashboard", func(t *testing.T) { dashboardHasData(&world.Story{T: t, World: s.World, NS: s.NS}, c) })

	h.Do("uninstall", "stuck").OK()
	kubectl(s, "delete", "validatingadmissionpolicybinding", policy.Name).OK()
	awaitMetrics(s, c, "keeper_waiting_uninstalls 0", "keeper_guard_enforced 0")
}

// dashboardHasData asks each query of a real Prometheus that scrapes the controller.
func dashboardHasData(s *world.Story, c *world.Controller) {
	s.Helper()
	address, err := testenv.FreeAddress()
	s.Check(err)
	config := s.File(fmt.Sprintf(`scrape_configs: [{job_name: keeper, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]`, c.MetricsAddr()))
	prometheus, err := s.Spawn("prometheus", s.Command(s.Context(), optional(s, toolbox.Prometheus),
		"--config.file", config, "--web.listen-address", address, "--storage.tsdb.path", s.TempDir()))
	s.Check(err)
	defer prometheus.Kill()

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	content, err := os.ReadFile(inRepo("config/monitoring/dashboard.json"))
	s.Check(errors.Join(err, json.Unmarshal(content, &dashboard)))
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	if len(queries) == 0 || slices.Contains(queries, "") {
		s.Fatalf("the dashboard's queries are %q", queries)
	}
	for _, query := range queries {
		s.Eventually(func() error {
			if ran := s.Exec(nil, optional(s, toolbox.Promtool), "query", "instant", "http://"+address, query); !strings.Contains(ran.Stdout, "=>") {
				return fmt.Errorf("%s gives nothing: %s", query, ran.Stderr)
			}
			return nil
		})
	}
}
