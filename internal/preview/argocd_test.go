package preview_test

import (
	"fmt"
	"testing"

	"keeper.dev/keeper/internal/testenv/sandbox"
)

func application(name, path string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: %s}, spec: {source: {path: %s},
  destination: {server: "https://kubernetes.default.svc", namespace: shop}, syncPolicy: {automated: {prune: true}}}}`, name, path)
}

func tracks(s *sandbox.Sandbox, name, group, kind, object string) {
	s.Annotate(kind+"/"+object, fmt.Sprintf("argocd.argoproj.io/tracking-id=%s:%s/%s:shop/%s", name, group, kind, object))
	resource := map[string]any{"group": group, "kind": kind, "namespace": "shop", "name": object}
	s.Patch("application/"+name, "status", map[string]any{"status": map[string]any{"resources": []any{resource}}})
}

func TestWhatASyncTakes(t *testing.T) {
	options := func(list string) string { return "annotations: {argocd.argoproj.io/sync-options: '" + list + "'}" }
	config := sandbox.Config()
	for name, c := range map[string]struct {
		now, target, next string
		want              outcome
	}{
		"NothingChanges":          {now: sandbox.Claim(), next: sandbox.Claim()},
		"Pruned":                  {now: sandbox.Claim(), next: config, want: outcome{losesData, lost, ""}},
		"Spared":                  {now: sandbox.Claim(options("Prune=false")), next: config, want: outcome{fates: "stays pvc/data"}},
		"HalfAKeep":               {now: sandbox.Claim(options("Delete=false")), next: config, want: outcome{losesData, lost + " marked=2", "half a keep"}},
		"ForcedAndImmutable":      {now: claimWith("storageClassName: slow,"), next: claimWith("storageClassName: fast,", options("Force=true")), want: outcome{losesData, lost, ""}},
		"ForcedAndTheSame":        {now: sandbox.Claim(), next: sandbox.Claim(options("Force=true"))},
		"AlwaysReplaced":          {now: sandbox.Claim(), next: sandbox.Claim(options("Force=true,Replace=true")), want: outcome{losesData, lost, "each sync"}},
		"TheSameChild":            {now: sandbox.Claim(), target: "root", next: application("db", "db")},
		"AChildWithAnotherSource": {now: sandbox.Claim(), target: "root", next: application("db", "other"), want: outcome{"", unknown, "alters spec.source"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t)
			s.Create(sandbox.CRD("argoproj.io", "Application", "applications"))
			s.Create(sandbox.Chart(application("root", "root"), application("db", "db"), c.now))
			s.ProvisionFor("data", nil)
			tracks(s, "root", "argoproj.io", "Application", "db")
			tracks(s, "db", "", "PersistentVolumeClaim", "data")
			if c.target == "" {
				c.target = "db"
			}
			c.want.holds(s, foreseeNext(s, "application/"+c.target, manifests(s, c.next)))
		})
	}
}

func TestAGeneratorWhoseSpecChangesMayTakeAllThatItHasMade(t *testing.T) {
	set := func(clusters string) string {
		return "{apiVersion: argoproj.io/v1, kind: ApplicationSet, metadata: {name: all}, spec: {generators: [" + clusters + "]}}"
	}
	s := sandbox.New(t)
	s.Create(sandbox.Chart(sandbox.CRD("argoproj.io", "Application", "applications"), sandbox.CRD("argoproj.io", "ApplicationSet", "applicationsets")))
	s.Install("sets", set("a, b"))
	s.Create(renamed(application("db", "db"), "name: db", "name: db, finalizers: [resources-finalizer.argocd.argoproj.io]"))
	withClaims(s, "data")
	tracks(s, "db", "", "PersistentVolumeClaim", "data")
	s.Own("applicationset/all", "application/db")
	outcome{}.holds(s, foreseeNext(s, "release/sets", manifests(s, set("a, b"))))
	outcome{"", unknown, "its spec changes"}.holds(s, foreseeNext(s, "release/sets", manifests(s, set("a"))))
}

func TestUnderLabelTrackingAPrunedStatefulSetTakesItsClaims(t *testing.T) {
	s := sandbox.New(t)
	s.Create(sandbox.CRD("argoproj.io", "Application", "applications"))
	s.Create(sandbox.Chart(application("db", "db"), statefulSet("main", "")))
	withClaims(s, "data-main-0", "data-other-0")
	tracks(s, "db", "apps", "StatefulSet", "main")
	s.Annotate("statefulset/main", "argocd.argoproj.io/tracking-id-")
	for _, labelled := range []string{"statefulset/main", "pvc/data-main-0", "pvc/data-other-0"} {
		s.Label(labelled, "app.kubernetes.io/instance=db")
	}
	want := outcome{"deleted pv/data-main-0, deleted pvc/data-main-0, deleted statefulset/main", lost, ""}
	want.holds(s, foreseeNext(s, "application/db", manifests(s, sandbox.Config())))
}
