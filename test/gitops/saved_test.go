package gitops

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

// withAlerts restarts the shared controller so that it posts its events, and so its story runs beside no other.
func withAlerts(t *testing.T, tool gitopsrig.Name) (story, *world.Alerts) {
	s := begin(worlds.Kept.Story(t), tool)
	alerts := s.Alerts()
	s.StopKeeper()
	s.StartKeeper("--events-addr", alerts.Address)
	return s, alerts
}

// counted waits until the controller rests, and gives keeper_saved_total.
func (s story) counted() string {
	s.Helper()
	s.Check(s.Controller.Rest(s.Context()))
	text, err := s.Controller.Metrics(s.Context())
	s.Check(err)
	var counts []string
	for _, from := range []string{"removal", "prune", "owner", "claim"} {
		counts = append(counts, fmt.Sprint(from, "=", world.Sum(text, `keeper_saved_total{from="`+from+`"}`)))
	}
	return strings.Join(counts, " ")
}

// advised runs the command at the end of an event's message.
func (s story) advised(message string) {
	s.Helper()
	_, command, _ := strings.Cut(message, "run: ")
	s.Helm(4).Shell(command + " --yes").OK()
}

func TestWhatWasSavedIsToldOnceAndShownAfterwards(t *testing.T) {
	eachTool(t, false, func(t *testing.T, tool gitopsrig.Name) {
		s, alerts := withAlerts(t, tool)
		tenant := s.Beside("tenant")
		tenant.Apply(tenant.DiskClaim("files", marked))
		namespace := world.ClusterRef(object.NamespaceKind.Kind, tenant.NS)
		rest := []string{s.claim("data", marked), s.secret("password"), s.configMap("other", "")}
		a := s.deploy("db", options{}, append(rest, s.claim("old", marked))...)
		infra := s.deploy("infra", options{}, s.configMap("infra", ""), "{apiVersion: v1, kind: Namespace, metadata: {name: "+tenant.NS+"}}")
		holds(a, guarded, s.Claim("data"), s.Claim("old"))
		holds(infra, guarded, namespace)

		s.Commit(paths{"db": rest, "infra": {s.configMap("infra", "")}})
		pruned := alerts.Await(a.Ref, "Saved", 1).Message
		s.Contains(pruned, s.Claim("old").String()+" (1Gi) from a prune by "+a.Ref.String())
		s.Contains(a.Home.Event(a.Ref, "Saved"), pruned)
		s.Contains(alerts.Await(infra.Ref, "Saved", 1).Message, fmt.Sprintf("%s (needed by %s of 1Gi) from a prune", namespace, tenant.Claim("files")))
		a.Green()
		s.advised(pruned)
		s.Gone(s.Claim("old"))
		s.Contains(s.counted(), "removal=0 prune=2 owner=0")

		s.Check(s.Controller.Stop())
		a.Delete()
		s.Gone(a.Ref)
		s.StartKeeper("--events-addr", alerts.Address)
		removed := alerts.Await(a.Ref, "Saved", 2)
		s.Contains(removed.Message, s.Claim("data").String()+" (1Gi), Secret "+s.NS+"/password", "from the removal of "+a.Ref.String())
		s.Contains(a.Home.Event(a.Home.Ref("Retention.keeper.dev", a.Key.Name), "Saved"), removed.Message)
		s.Contains(s.counted(), "removal=2 prune=0 owner=0")
		if all := append(alerts.For(a.Ref, "Saved"), alerts.For(infra.Ref, "Saved")...); len(all) != 3 || removed.Severity != "info" {
			s.Errorf("the Alerts got %+v", all)
		}

		holds(a, orphaned, s.Claim("data"))
		s.Contains(s.Keeper("list").OK(), "Saved from the removal of its app")
		s.Contains(tenant.Keeper("list").OK(), "Saved from a prune")
		var listed struct{ Objects []v1alpha1.ObjectStatus }
		s.Check(json.Unmarshal([]byte(s.Keeper("list", "--orphaned", "-o=json").OK()), &listed))
		if saved := listed.Objects[0].Saved; saved == nil || saved.From != v1alpha1.SavedFromRemoval || saved.At.IsZero() {
			s.Errorf("keeper list has %+v", listed)
		}
		recipe := s.Blocks("observability.md", "What was saved")[1]
		if out := s.Helm(4).Shell(recipe).OK(); !strings.Contains(out, `"namespace":"`+s.NS+`","name":"data","size":"1Gi"`) || strings.Contains(out, `"saved":null`) {
			s.Errorf("the manual's recipe gives:\n%s", out)
		}
		s.advised(removed.Message)
		s.Gone(s.Claim("data"))
	})
}

func TestAMoveIsNoSaveAndATrashedVolumeReachesItsAppsAlerts(t *testing.T) {
	s, alerts := withAlerts(t, gitopsrig.Flux)
	set := strings.Replace(s.statefulSet("app: db", "none"), "spec: {accessModes", "spec: {storageClassName: "+s.DiskClass()+", accessModes", 1)
	db := s.deploy("db", options{}, set)
	disk := s.Fill(s.Claim("data-db-0"))
	s.Eventually(func() error {
		if note := disk.Annotated(trash.NoteKey); !strings.Contains(note, db.Ref.Namespace) {
			return fmt.Errorf("the note is %s", note)
		}
		return nil
	})

	// Neither way of a move deletes anything: the new Kustomization applies first, or the old one stops pruning.
	moving, left := s.claim("moving", marked), s.claim("left", marked)
	old := s.deploy("old", options{}, moving, s.configMap("staying", ""))
	frozen := s.deploy("frozen", options{}, left, s.claim("dropped", marked))
	holds(old, guarded, s.Claim("moving"))
	old.Home.On(old.Ref, "patch", "--type=merge", "-p", `{"spec":{"suspend":true}}`).OK()
	next := s.deploy("new", options{}, moving)
	holds(frozen, guarded, s.Claim("left"), s.Claim("dropped"))
	frozen.Home.On(frozen.Ref, "patch", "--type=merge", "-p", `{"spec":{"prune":false}}`).OK()
	frozen.Green()
	s.Commit(paths{"old": {s.configMap("staying", "")}, "frozen": {left}})
	old.Home.On(old.Ref, "patch", "--type=merge", "-p", `{"spec":{"suspend":false}}`).OK()
	old.Green()
	holds(next, guarded, s.Claim("moving"))
	holds(frozen, orphaned, s.Claim("dropped"))
	frozen.Delete()
	holds(frozen, orphaned, s.Claim("left"))

	db.Delete()
	s.Gone(db.Ref, s.Ref("Pod", "db-0"))
	s.On(disk.Claim, "delete").OK()
	s.Contains(alerts.Await(db.Ref, "Trashed", 1).Message, "(1Gi)", disk.Claim.String()+" of "+db.Ref.String()+" was deleted", "keeper trash restore")
	s.Contains(s.counted(), "removal=0 prune=0 owner=0 claim=1")
	if log := s.Controller.Log(); strings.Contains(log, "unable to record event") {
		s.Errorf("an event was not posted:\n%s", log)
	}
}
