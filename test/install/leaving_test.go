package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

const (
	chartKept = "{apiVersion: v1, kind: ConfigMap, metadata: {name: chart-kept, annotations: {helm.sh/resource-policy: keep}}}"
	keepAuth  = `{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: auth}, spec: {keep: [{kind: Secret}]}}`
)

func installed(t *testing.T) (*world.Story, *world.Controller) {
	t.Helper()
	s := begin(t)
	byCommand(s).OK()
	return s, runPod(s, s.Binary())
}

func TestRestoreLeavesOnlyMarks(t *testing.T) {
	s, c := installed(t)
	h, claim, secret, released := s.Helm(4), s.Claim("db-data"), s.Ref("Secret", "db-auth"), s.Ref("ConfigMap", "chart-kept")
	values := world.Values{Extra: []string{chartKept, world.HookMap("farewell", "post-delete")}}
	h.Deploy("db", values).OK()
	stored := func(revision string) string {
		return h.Do("get", "manifest", "db", "--revision", revision).OK() + h.Do("get", "hooks", "db", "--revision", revision).OK()
	}
	rendered := stored("1")

	s.Mark(claim)
	s.On(claim, "annotate", object.ListedByKey+"=old/db").OK()
	s.On(released, "annotate", object.KeepKey+"=false").OK()
	s.Apply(keepAuth)
	s.Sealed("db", claim, secret)
	h.Deploy("db", values).OK()
	s.Keeper("keep", "release/db").OK()
	s.Holds("db", v1alpha1.StateReleased, released)
	if stored("1") == rendered || stored("2") == rendered {
		t.Fatal("there is nothing to undo")
	}

	var dry struct{ Keeps, Steps []object.Ref }
	s.Check(json.Unmarshal([]byte(s.Keeper("uninstall", "--restore", "--dry-run", "-o", "json").OK()), &dry))
	s.Contains(fmt.Sprint(dry.Keeps), claim.String(), secret.String())
	s.Contains(fmt.Sprint(dry.Steps), policy.String(), claim.String(), "sh.helm.release.v1.db.v1", home.String())
	s.On(claim, "delete", "--dry-run=server").Fails("is kept")

	if strings.Contains(c.Log(), guard.ConfinementName) {
		t.Error("the confinement has refused one of the controller's writes")
	}

	// This controller lives on, as one in a pod does for a moment. Without its rights it cannot tag again.
	ran := s.Keeper("uninstall", "--restore")
	s.Contains(ran.OK(), "no longer hold", claim.String()+" (helm.sh/resource-policy=keep)", secret.String()+" (keeper keep release/db)")
	s.Contains(ran.Stderr, "left CustomResourceDefinition keeppolicies.keeper.dev, because KeepPolicy "+s.NS+"/auth")
	c.Kill()
	s.Gone(policy, deployment, retentionCRD, home)
	s.Untouched(secret, world.ClusterRef("Namespace", s.NS))
	for _, revision := range []string{"1", "2"} {
		if diff := cmp.Diff(rendered, stored(revision)); diff != "" {
			t.Errorf("revision %s is not as Helm wrote it:\n%s", revision, diff)
		}
	}
	for ref, want := range map[object.Ref]string{claim: "keep,", secret: ",", released: "keep,false"} {
		if a := s.Get(ref).GetAnnotations(); a[object.PolicyKey]+","+a[object.KeepKey]+a[object.ListedByKey]+a[object.TagAnnotation]+a[object.AppKeepKey] != want {
			t.Errorf("%s has %v", ref, a)
		}
	}

	lost, lasting := s.Note(claim, secret), s.Note(released)
	h.Do("uninstall", "db").OK()
	lost.Lost()
	lasting.Remain()
}

func TestPlainUninstallLosesNothing(t *testing.T) {
	s, c := installed(t)
	h, claim := s.Helm(3), s.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	s.Keeper("keep", "release/db", "--kind", "pvc").OK()
	s.Sealed("db", claim)
	atHome(s).Apply("{apiVersion: v1, kind: Secret, metadata: {name: pull}}")
	pull := atHome(s).Ref("Secret", "pull")
	noted := s.Note(claim, pull, s.Ref("Retention.keeper.dev", "db"))

	stop(s, c)
	ran := s.Keeper("uninstall")
	s.Contains(ran.OK(), claim.String(), "keeper uninstall --restore")
	s.Contains(ran.Stderr, "left Namespace keeper-system")
	s.Gone(policy, deployment)
	s.On(claim, "delete", "--dry-run=server").OK()
	h.Do("uninstall", "db").OK()
	noted.Remain()

	byCommand(s).OK()
	s.On(claim, "delete", "--dry-run=server").Fails("is kept")
}

func TestUninstallWaitsForDeleters(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	h, claim := s.Helm(4), s.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	s.Mark(claim)
	h.Do("uninstall", "db").Fails()
	s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: child, annotations: {keeper.dev/keep: "true"}}}`)
	child := s.Ref("ConfigMap", "child")
	s.On(child, "patch", "-p", `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"gone","uid":"gone"}]}}`).OK()
	noted := s.Note(claim, child, policy)

	ran := s.Keeper("uninstall", "--restore")
	ran.Fails("--force", "Nothing has changed")
	s.Contains(ran.Stdout, "the uninstall of release "+s.NS+"/db may delete at once", "the garbage collector may delete at once")
	noted.Remain()

	c := runPod(s, s.Binary())
	s.Uninstalled("db")
	s.Eventually(func() error {
		if len(s.Get(child).GetOwnerReferences()) > 0 {
			return errors.New("the child is not detached")
		}
		return nil
	})
	stop(s, c)
	noted = s.Note(claim, child)
	s.Keeper("uninstall", "--restore").OK()
	noted.Remain()
}

func TestUninstallWaitsForFleetsDeleteNamespace(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: {keeper.dev/keep: "true"}}}`)
	s.Check(fleetrig.InstallCRDs(s.Context(), s.World))
	s.Apply("{apiVersion: fleet.cattle.io/v1alpha1, kind: Bundle, metadata: {name: app, labels: {fleet.cattle.io/fleet-helm-name: app}}, spec: {deleteNamespace: true, namespace: " + s.NS + "}}")
	for kind, spec := range map[string]string{"GitRepo": "deleteNamespace: true, targetNamespace: " + s.NS, "HelmOp": ""} {
		s.Serve("fleet.cattle.io", kind)
		source := s.Ref(kind+".fleet.cattle.io", "app")
		s.Apply(fmt.Sprintf("{apiVersion: fleet.cattle.io/v1, kind: %s, metadata: {name: app, finalizers: [test.invalid/hold]}, spec: {%s}}", kind, spec))
		if out := s.Keeper("uninstall", "--dry-run").OK(); strings.Contains(out, source.String()) {
			t.Errorf("a source that stays deletes nothing:\n%s", out)
		}
		s.On(source, "delete", "--wait=false").OK()
		s.Keeper("uninstall").Fails(source.String(), "deleteNamespace off", "Nothing has changed")
		s.On(source, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`).OK()
	}
}

func TestUninstallWaitsForAKustomization(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	secret := s.Ref("Secret", "key")
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: {keeper.dev/keep: "true"}}}`)
	report := kustomizationOf(s, secret)
	report(`{conditions: [{type: Ready, status: "False", reason: PruneFailed}]}`)
	s.Keeper("uninstall").Fails("Kustomization "+s.NS+"/root may delete", "Nothing has changed")

	s.On(secret, "annotate", fluxrig.PruneKey+"=disabled").OK()
	report(`{conditions: [{type: Ready, status: "False", message: "Secret/` + s.NS + `/key immutable field detected, failed to delete object"}]}`)
	s.Keeper("uninstall").Fails("force on may delete", "Nothing has changed")

	report(`{conditions: [{type: Ready, status: "True"}]}`)
	s.Keeper("uninstall").OK()
	s.On(secret, "delete").OK()
}

func TestRestoreStopsBeforeItLetsArgoCDPrune(t *testing.T) {
	s := begin(t)
	byCommand(s).OK()
	secret := s.Ref("Secret", "key")
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: {argocd.argoproj.io/tracking-id: app}}}`)
	s.Keeper("keep", world.Arg(secret)).OK()
	const warning = "Argo CD may delete"
	s.Keeper("uninstall", "--restore").Fails(warning, "Nothing has changed")
	if out := s.Keeper("uninstall", "--dry-run").OK(); strings.Contains(out, warning) {
		t.Errorf("without --restore the marker stays:\n%s", out)
	}
	s.On(secret, "annotate", "--overwrite", "argocd.argoproj.io/sync-options=Prune=false").OK()
	s.Keeper("uninstall", "--restore").OK()
	s.Contains(s.Get(secret).GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune=false")
}

// TestEmergencyExit runs the commands of the page, which have kubectl alone.
func TestEmergencyExit(t *testing.T) {
	s, c := installed(t)
	claimSurvives(s)
	stop(s, c)
	blocks := s.Blocks("leaving.md", "With kubectl alone")
	// The ConfigMap that an uninstall leaves has the same commands for turning Keeper off.
	readme := s.On(signpost, "get", "-o=jsonpath={.data.README}").OK()
	for line := range strings.Lines(strings.Replace(blocks[1]+blocks[2], "kubectl get retentions -A\n", "", 1)) {
		s.Contains(readme, line)
	}
	s.Helm(4).Shell("cd " + s.TempDir() + "\n" + strings.ReplaceAll(strings.Join(blocks, ""), "pvc/data", "pvc/db-data")).OK()
	s.Gone(policy, deployment)
	s.Untouched(s.Claim("db-data"))
	s.Eventually(func() error {
		if ran := s.On(s.Claim("db-data"), "delete"); ran.Code != 0 {
			return errors.New(ran.Stderr)
		}
		return nil
	})
}
