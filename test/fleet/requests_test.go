package fleet

import (
	"fmt"
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

// keepsOnly deletes the bundle, and asserts which of the app's three objects outlast it.
func keepsOnly(a *app, kept ...object.Ref) {
	a.Helper()
	a.Sealed(a.release(), kept...)
	a.settledAt(1)
	noted := a.Note(kept...)
	a.remove()
	r := a.Holds(a.release(), v1alpha1.StateOrphaned, kept...)
	for _, ref := range []object.Ref{a.claim(), a.secret(), a.config()} {
		if a.Bare || world.StatusOf(r, ref).State == "" {
			a.Gone(ref)
		}
	}
	noted.Survive()
	if !a.Bare && r.Status.Kept != len(kept) {
		a.Errorf("want only %v kept, got %+v", kept, r.Status.Objects)
	}
}

func TestKeepChildrenOnABundle(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		a.git.Annotations = map[string]string{object.ChildrenKey: "PersistentVolumeClaim, cm"}
		a.push()
		keepsOnly(a, a.claim(), a.config(), a.secret())
	}
	at(t, local, tell, driftRaw)
	at(t, control, tell, driftRaw)
}

func TestTheSampleFleetYAML(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		var file struct {
			fleetrig.Options
			Labels map[string]string `json:"labels"`
		}
		text, err := os.ReadFile(sample("fleet-options.yaml"))
		a.Check(err)
		a.Check(yaml.UnmarshalStrict(text, &file))
		a.git.Options, a.git.Labels = file.Options, file.Labels
		declared := a.addCRD("Pledge", true)
		a.push()
		a.Holds(a.release(), v1alpha1.StateReleased, declared)
		keepsOnly(a, a.claim(), a.secret())
		if !a.Bare {
			a.Gone(declared)
		}
	}
	at(t, edge, tell, chart)
	at(t, control, tell, chart)
	again(t, local, tell, chart)
}

func TestAPolicyKeepsClaimsInLabelledNamespaces(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		if !a.Bare {
			a.Apply(fmt.Sprintf(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: %[1]s},
  spec: {namespaceSelector: {matchLabels: {kept-by: %[1]s}}, keep: [{kind: pvc}]}}`, a.NS))
		}
		a.On(a.home(), "label", "kept-by="+a.NS).OK()
		server, unused := a.Ref("Deployment.apps", "server"), a.Ref("Secret", "unused")
		a.extra["unused"] = document(unused, "v1")
		a.extra["server"] = document(server, "apps/v1") + fmt.Sprintf(`spec:
  replicas: 0
  selector: {matchLabels: {app: server}}
  template:
    metadata: {labels: {app: server}}
    spec:
      containers: [{name: server, image: server.invalid/server, envFrom: [{secretRef: {name: %s}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]
`, a.secret().Name, a.claim().Name)
		unlabelled := newApp(a.Rig.In(a.Beside("other")), "db", chart)
		unlabelled.push()
		a.push()

		keepsOnly(a, a.claim(), a.secret(), unused)
		a.Gone(server)
		unlabelled.remove()
		a.Gone(unlabelled.claim())
	}
	at(t, local, tell, driftChart)
	at(t, control, tell, driftChart)
}

// keeperOn runs one of Keeper's commands on an object of the upstream cluster.
func keeperOn(a *app, command string, ref object.Ref, flags ...string) world.Ran {
	a.Helper()
	return a.Up.Keeper(append([]string{command, ref.Kind + "/" + ref.Name, "-n", ref.Namespace}, flags...)...)
}

func TestKeepABundleDeployment(t *testing.T) {
	world.Shows(t, world.KeptObjectSurvives)
	t.Parallel()
	tell := func(a *app) {
		a.push()
		if !a.Bare {
			a.Contains(keeperOn(a, "keep", a.DeploymentRef(a.name)).OK(), a.claim().String(), a.config().String(), a.secret().String())
		}
		keepsOnly(a, a.claim(), a.config(), a.secret())
	}
	at(t, local, tell, chart)
	at(t, control, tell, chart)
}

func TestKeepAndUnkeepABundle(t *testing.T) {
	world.Shows(t, world.KeepCanBeTakenBack)
	t.Parallel()
	at(t, control, func(a *app) {
		a.push()
		keepsOnly(a, a.claim(), a.secret())
	}, driftRaw)
	at(t, local, func(a *app) {
		a.push()
		bundle := a.BundleRef(a.name)
		keeperOn(a, "keep", bundle).OK()
		a.Sealed(a.release(), a.claim(), a.config(), a.secret())
		keeperOn(a, "unkeep", bundle).OK()
		a.Untouched(a.claim(), a.config(), a.secret())
		a.NoRetention(a.release())
		keeperOn(a, "keep", bundle, "--kind", "pvc").OK()
		keepsOnly(a, a.claim(), a.secret())
	}, driftRaw)
}

func TestKeepAndUnkeepAGitRepo(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		a.git.Labels = map[string]string{fleet.RepoLabel: a.NS}
		a.push()
		a.Serve(fleet.Group, "GitRepo")
		repo := object.NewRef(fleet.RepoKind, a.BundleRef(a.name).Namespace, a.NS)
		a.Kubectl("apply", "-n", repo.Namespace, "-f", a.File("---\n{apiVersion: fleet.cattle.io/v1, kind: GitRepo, metadata: {name: "+repo.Name+"}}")).OK()
		keeperOn(a, "keep", repo).OK()
		a.Sealed(a.release(), a.claim(), a.config(), a.secret())
		keeperOn(a, "unkeep", repo).OK()
		a.Untouched(a.claim(), a.config(), a.secret())

		a.Contains(keeperOn(a, "keep", repo, "--itself").OK(), repo.String()+" is kept")
		keeperOn(a, "unkeep", repo, "--itself").OK()
	}, raw)
}

func TestKeepingABundleOfAnotherClusterNamesTheLabel(t *testing.T) {
	t.Parallel()
	at(t, edge, func(a *app) {
		a.noClaim = true
		a.push()
		keeperOn(a, "keep", a.BundleRef(a.name)).Fails("cluster fleet-edge/edge", "keeper keep release/"+a.release()+" -n "+a.NS, object.ChildrenKey)
	}, raw)
}
