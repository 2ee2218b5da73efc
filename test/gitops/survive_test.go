package gitops

import (
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// pruneAndReturn has a kept claim leave Git, come back, and lose its app.
func pruneAndReturn(s story, expect func(...world.Noted)) {
	claim, password := s.Claim("data"), s.Ref("Secret", "password")
	all := []string{s.claim("data", ""), s.secret("password"), s.configMap("old", "")}
	a := s.deploy("db", options{}, all...)
	s.mark(claim)
	holds(a, guarded, claim, password)
	kept := s.Note(claim, password)
	expect(kept)

	s.Commit(paths{"db": {s.configMap("new", "")}})
	a.Green()
	s.Get(s.cm("new"))
	s.Gone(s.cm("old"))
	holds(a, orphaned, claim, password)
	if kept.Survive(); s.Bare {
		return
	}

	s.Commit(paths{"db": all})
	a.Green()
	holds(a, guarded, claim, password)
	a.Delete()
	s.Gone(s.cm("old"), s.cm("new"))
	holds(a, orphaned, claim, password)
	kept.Remain()
}

func TestAKeptClaimSurvivesAPruneAndTheDeletionOfItsApp(t *testing.T) {
	world.Shows(t, world.KeptObjectSurvives)
	withControls(t, func(s story) {
		if pruneAndReturn(s, func(...world.Noted) {}); s.Bare {
			return
		}
		a := s.Draft(s.tool, "db", options{})
		a.Home.Contains(a.Home.Event(a.Ref, "Kept"), "PersistentVolumeClaim "+s.NS+"/data")
		s.Contains(s.Keeper("list", "--orphaned").OK(), a.Ref.Kind+" "+a.Ref.Namespace+"/"+a.Ref.Name+" (gone)", "pvc/data", "secret/password")
		s.Contains(a.Keeper("unkeep").OK(), "is a leftover")
		a.Home.NoRetention(a.Key.Name)
		s.Kubectl("delete", "pvc/data", "secret/password").OK()
	})
}

func TestCrashes(t *testing.T) {
	alone(t, func(s story) { pruneAndReturn(s, meddler.Crash(s.Story).Expect) })
}

func TestAnEmptyPathAndADeletion(t *testing.T) {
	withControls(t, func(s story) {
		emptied := s.deploy("emptied", options{}, s.claim("first", marked), s.configMap("first", ""))
		deleted := s.deploy("deleted", options{}, s.claim("second", marked), s.configMap("second", ""))
		holds(emptied, guarded, s.Claim("first"))
		holds(deleted, guarded, s.Claim("second"))
		kept := s.Note(s.Claim("first"), s.Claim("second"))

		s.Commit(paths{"emptied": nil})
		emptied.Green()
		deleted.Delete()
		s.Gone(s.cm("first"), s.cm("second"))
		kept.Survive()
	})
}

func TestARenameInGit(t *testing.T) {
	withControls(t, func(s story) {
		claim := s.Claim("data")
		s.Commit(paths{"db": {s.claim("data", "")}})
		old, renamed := s.Draft(s.tool, "old", options{Path: "db", Children: "pvc"}), s.Draft(s.tool, "new", options{Path: "db", Children: "pvc"})
		root := s.deploy("root", options{}, old.Manifest())
		holds(old.Green(), guarded, claim)
		kept := s.Note(claim)

		// In one commit the control's outcome would be a race.
		documents := []string{renamed.Manifest()}
		if s.Bare {
			s.Commit(paths{"root": nil})
			s.Gone(old.Ref)
		}
		s.Commit(paths{"root": documents})
		root.Green()
		s.Gone(old.Ref)
		holds(renamed.Green(), guarded, claim)
		old.Home.NoRetention(old.Key.Name)
		kept.Survive()
	})
}

// Between two tools, each takes the other's object for its own, and the old one prunes it even if the new one has applied it first.
func TestAMoveBetweenApps(t *testing.T) {
	eachTool(t, true, func(t *testing.T, from gitopsrig.Name) {
		for _, to := range tools {
			for _, first := range []string{"prune", "apply"} {
				t.Run("to "+string(to)+" "+first+" first", func(t *testing.T) {
					if t.Parallel(); first == "apply" && from != to {
						world.OnlyInFull(t)
					}
					under(t, from, func(s story) { move(s, to, first == "apply") })
				})
			}
		}
	})
}

func move(s story, to gitopsrig.Name, applyFirst bool) {
	claim, password := s.Claim("data"), s.Ref("Secret", "password")
	moving, staying := []string{s.claim("data", ""), s.secret("password")}, s.configMap("staying", "")
	s.Commit(paths{"new": {s.configMap("other", "")}})
	old, next := s.deploy("old", options{}, append([]string{staying}, moving...)...), s.Create(to, "new", options{}).Green()
	s.mark(claim)
	holds(old, guarded, claim, password)
	kept := s.Note(claim, password)

	if applyFirst {
		s.Commit(paths{"new": moving})
		s.Eventually(func() error {
			if !strings.Contains(s.On(next.Ref, "get", "-o", "jsonpath={.status.inventory}{.status.resources}").OK(), "password") {
				return errors.New("the new app does not list the objects")
			}
			return nil
		})
	}
	// Two apps of one tool take turns at an object, so without Keeper only the other order is sure to lose it.
	if s.Bare && applyFirst && s.tool == to {
		s.Commit(paths{"new": nil})
		next.Green()
	}
	s.Commit(paths{"old": {staying}})
	if s.Bare {
		old.Delete()
		kept.Lost()
		return
	}
	old.Green()
	s.Commit(paths{"new": moving})
	holds(next.Green(), guarded, claim, password)
	old.Green()
	old.Home.NoRetention(old.Key.Name)

	// The old app has let go for good.
	s.Keeper("unkeep", "pvc/data").OK()
	next.Home.NoRetention(next.Key.Name)
	s.Commit(paths{"old": {s.configMap("later", "")}})
	old.Green()
	next.Green()
	kept.Remain()
}

func TestAReleaseAndAnAppDoNotTakeTurnsAtAPassword(t *testing.T) {
	withKeeper(t, func(s story) {
		h, password := s.Helm(4), s.Ref("Secret", "db-auth")
		h.Deploy("db", world.Values{}).OK()
		s.mark(s.Claim("db-data"))
		h.Sealed("db", password)
		a := s.deploy("secrets", options{Children: "cm"}, s.document("v1", "Secret", "db-auth", "", ""), s.configMap("later", ""))
		holds(a, guarded, s.cm("later"))
		h.Sealed("db", password)
		for line := range strings.Lines(s.Controller.Log()) {
			if strings.Contains(line, password.String()+" is no longer kept") {
				s.Fatal(line)
			}
		}
	})
}

func TestTheKeepOfAWholeAppOutlastsItsRename(t *testing.T) {
	withKeeper(t, func(s story) {
		config, old := s.cm("config"), s.deploy("old", options{}, s.configMap("config", ""))
		old.Keeper("keep").OK()
		old.Delete()
		renamed := s.Create(s.tool, "new", options{Path: "old"}).Green()
		old.Home.NoRetention(old.Key.Name)
		if r := renamed.Home.Holds(renamed.Key.Name, guarded, config); len(r.Status.Notices) > 0 || world.StatusOf(r, config).Until != nil {
			s.Fatalf("the keep is ending: %+v", r.Status)
		}
		renamed.Keeper("unkeep").OK()
		s.Untouched(config)
	})
}

func TestANamespaceAndACRDLeaveGit(t *testing.T) {
	withControls(t, func(s story) {
		namespace, crd, resource := world.ClusterRef("Namespace", s.NS), world.CRDRef(s.Group(), "Database"), s.Ref("Database."+s.Group(), "db")
		a := s.deploy("base", options{}, "{apiVersion: v1, kind: Namespace, metadata: {name: "+s.NS+"}}", world.CRD(s.Group(), "Database"))
		s.On(crd, "wait", "--for=condition=Established").OK()
		s.Apply(s.document(s.Group()+"/v1", "Database", "db", marked, ""))
		holds(a, guarded, namespace)
		s.AwaitTags(crd)
		kept := s.Note(resource, namespace)

		s.Commit(paths{"base": nil})
		a.Green()
		holds(a, orphaned, namespace)
		if kept.Survive(); s.Bare {
			return
		}
		s.Keeper("unkeep", world.Arg(resource)).OK()
		s.Eventually(func() error { return s.Client.Delete(s.Context(), s.Get(crd), client.DryRunAll) })
		a.Home.NoRetention(a.Key.Name)
		a.Green()
		kept.Remain()
	})
}

func TestTheClaimOfAStatefulSetKeepsItsPassword(t *testing.T) {
	withControls(t, func(s story) {
		claim, first, second := s.Claim("data-db-0"), s.Ref("Secret", "first"), s.Ref("Secret", "second")
		a := s.deploy("db", options{Children: "pvc"}, s.statefulSet("app: db", first.Name), s.secret(first.Name))
		holds(a, guarded, claim, first)

		// A rollout to another Secret frees the first.
		s.Commit(paths{"db": {s.statefulSet("app: db", second.Name), s.secret(second.Name)}})
		a.Green()
		s.Kubectl("delete", "pod", "db-0").OK()
		holds(a, guarded, claim, second)
		holds(a, "", first)
		kept := s.Note(second)

		s.Commit(paths{"db": nil})
		a.Green()
		s.Gone(s.Ref("Pod", "db-0"))
		holds(a, orphaned, claim, second)
		kept.Survive()
	})
}

func TestASecretOfAPodWithNoClaimIsFreedByItsNextVersion(t *testing.T) {
	withKeeper(t, func(s story) {
		claim, first, second := s.claim("data", "annotations: {keeper.dev/keep: 'true'}"), s.Ref("Secret", "auth-v1"), s.Ref("Secret", "auth-v2")
		web := func(secret object.Ref) string {
			return s.document("apps/v1", "Deployment", "web", "", `spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
  spec: {containers: [{name: web, image: web.invalid/web, envFrom: [{secretRef: {name: `+secret.Name+`}}]}]}}}`)
		}
		db := s.document("apps/v1", "Deployment", "db", "", `spec: {replicas: 0, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}},
  spec: {containers: [{name: db, image: db.invalid/db}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}`)
		a := s.deploy("db", options{}, claim, db, web(first), s.secret(first.Name))
		holds(a, guarded, first)
		a.Home.Retention(a.Key.Name, func(r *v1alpha1.Retention) error {
			for _, kept := range r.Spec.Kept {
				if len(kept.Causes) > 0 && len(kept.Causes[0].ReadBy) > 0 {
					return nil
				}
			}
			return errors.New("it does not say who reads the Secret")
		})

		s.Commit(paths{"db": {claim, db, web(second), s.secret(second.Name)}})
		holds(a.Green(), guarded, second)
		holds(a, "", first)

		// The loss of a workload shows nothing about the key to the disk.
		s.Commit(paths{"db": {claim, db}})
		holds(a.Green(), orphaned, second)
	})
}

func TestARefusalWhileKeeperIsDownEndsByItself(t *testing.T) {
	world.Shows(t, world.RemovalFinishes)
	alone(t, func(s story) {
		pruning := s.deploy("pruning", options{}, s.claim("first", ""), s.configMap("old", ""))
		deleted := s.deploy("deleted", options{}, s.claim("second", ""))
		s.StopKeeper()
		s.mark(s.Claim("first"))
		s.mark(s.Claim("second"))
		kept := s.Note(s.Claim("first"), s.Claim("second"))

		s.Commit(paths{"pruning": {s.configMap("new", "")}})
		s.On(deleted.Ref, "delete", "--wait=false").OK()
		if !s.Bare {
			s.Contains(pruning.Fails(), "persistentvolumeclaim/first is kept")
			s.Get(deleted.Ref)
		}
		s.StartKeeper()
		pruning.Green()
		s.Get(s.cm("new"))
		s.Gone(deleted.Ref, s.cm("old"))
		holds(pruning, orphaned, s.Claim("first"))
		holds(deleted, orphaned, s.Claim("second"))
		kept.Survive()
	})
}

func TestAForcedReplacementIsRefusedAndExplained(t *testing.T) {
	world.Shows(t, world.ReadyIsTrue)
	withControls(t, func(s story) {
		claim, before := s.Claim("data"), s.claim("data", "")
		a := s.deploy("db", options{Force: true}, before)
		s.mark(claim)
		holds(a, guarded, claim)
		kept := s.Note(claim)

		s.Commit(paths{"db": {s.document("v1", "PersistentVolumeClaim", "data", `annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}`,
			"spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}")}})
		if s.Bare {
			kept.Lost()
			return
		}
		s.Contains(a.Fails(), "is kept")
		s.Contains(a.Home.NotReady(a.Key.Name, "ReplacementRefused"), claim.String(), "would destroy it", "Undo the change in Git", "keeper unkeep pvc/data -n "+s.NS+" --force")
		s.Contains(a.Home.Event(a.Ref, "ReplacementRefused"), claim.String())
		s.Keeper("unkeep", "pvc/data").Fails("created anew, empty")
		s.Contains(s.Keeper("audit").Stdout, "problem: ReplacementRefused")

		s.Commit(paths{"db": {before}})
		holds(a.Green(), guarded, claim)
		kept.Remain()
	})
}

func TestAKeepThatIsTakenBackLeavesALeftover(t *testing.T) {
	world.Shows(t, world.KeepCanBeTakenBack)
	withKeeper(t, func(s story) {
		left, listed := s.Claim("left"), s.Claim("listed")
		a := s.deploy("db", options{}, s.claim("left", ""), s.claim("listed", ""))
		s.Keeper("keep", "pvc/left", "pvc/listed").OK()
		s.Commit(paths{"db": {s.claim("listed", "")}})
		holds(a.Green(), orphaned, left)
		noted := s.Note(left)

		s.Contains(s.Keeper("unkeep", "pvc/left", "pvc/listed").OK(), left.String()+" is no longer kept. Its tool has skipped it and forgotten it", listed.String()+" is no longer kept.\n")
		s.Untouched(listed)
		a.Home.NoRetention(a.Key.Name)
		s.Commit(paths{"db": nil})
		a.Green()
		s.Gone(listed)
		noted.Remain()
		s.Contains(s.Keeper("audit").Stdout, "problem: Leftover", left.String()+" (1Gi) has left "+a.Key.Title())

		s.Commit(paths{"db": {s.claim("left", "")}})
		a.Green()
		s.Untouched(left)
		s.Contains(s.Keeper("audit").OK(), "0 problems")
	})
}

func TestKeeperIsQuiet(t *testing.T) {
	world.Shows(t, world.KeeperIsQuiet)
	withKeeper(t, func(s story) {
		own := map[gitopsrig.Name]string{
			gitopsrig.Flux: "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}",
			gitopsrig.Argo: `annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}`,
		}
		quiet := s.deploy("quiet", options{}, s.claim("unasked", ""), s.configMap("spared", own[s.tool]))
		refs := []object.Ref{s.cm("null"), s.cm("empty")}
		a := s.deploy("labels", options{Children: "cm"}, s.configMap(`"null"`, "labels: null"), s.configMap("empty", "labels: {}"))
		holds(a, guarded, refs...)
		a.Green()
		quiet.Home.NoRetention(quiet.Key.Name)
		s.Untouched(s.Claim("unasked"), s.cm("spared"))

		before := len(s.Writes())
		s.Commit(paths{})
		holds(a.Green(), guarded, refs...)
		if writes := s.Writes()[before:]; len(writes) > 0 {
			s.Errorf("Keeper has written again: %+v", writes)
		}
	})
}
