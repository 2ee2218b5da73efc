package install

import (
	"bytes"
	"os"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

// tool drives Keeper's own release. Each step returns once the tool has reported success.
type tool struct {
	install func()
	// upgrade sets excludeNamespaces.
	upgrade   func(exclude string)
	uninstall func()
}

// lifeOfTheRelease has the controller running throughout, and a policy that selects everything in its namespace.
func lifeOfTheRelease(s *world.Story, by tool) {
	s.Helper()
	by.install()
	c := runPod(s, s.Binary())
	s.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: all}, spec: {releases: [keeper, other], keep: [{}]}}`)
	s.Helm(4).Deploy("other", world.Values{}).OK()
	s.Sealed("other", s.Claim("other-data"))
	claimSurvives(s)
	s.Keeper("install").Fails("belongs to", "--force")
	s.Keeper("uninstall").Fails("belongs to", "Nothing has changed")

	excluded := s.Beside("excluded")
	excluded.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: marked, annotations: {keeper.dev/keep: "true"}}}`)
	excluded.On(excluded.Ref("ConfigMap", "marked"), "delete", "--dry-run=server").Fails("is kept")
	by.upgrade(excluded.NS)
	deletable(excluded, excluded.Ref("ConfigMap", "marked"))
	stop(s, c)
	c = runPod(s, s.Binary())
	s.Check(c.Rest(s.Context()))
	s.Untouched(policy, deployment, object.Canary, home, retentionCRD)
	deletable(s, deployment) // its markers are no marks
	cannotBePruned(s)

	// The accident: Keeper goes first, and then an app.
	own := []object.Ref{policy, deployment, object.Canary, world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", "keeper")}
	keeper := s.Note(own...)
	lasting := s.Note(s.Claim("db-data"), s.Ref("Retention.keeper.dev", "db"), world.ClusterRef("ClusterKeepPolicy.keeper.dev", "all"))
	remove := func() {
		by.uninstall()
		atHome(s).NoRecords("keeper")
		keeper.Remain()
	}
	remove()
	claimSurvives(s.Beside("after"))

	by.install()
	s.Keeper("uninstall").Fails("belongs to")
	remove()
	c.Kill()
	s.Keeper("uninstall").OK()
	s.Gone(own...)
	deletable(s, s.Claim("db-data"))
	lasting.Remain()
}

func TestReleaseUnderHelm4(t *testing.T) { releaseUnderHelm(begin(t), 4) }

func TestReleaseUnderHelm3(t *testing.T) {
	world.OnlyInFull(t)
	releaseUnderHelm(begin(t), 3)
}

func releaseUnderHelm(s *world.Story, major int) {
	h, chart := atHome(s).Helm(major), inRepo("charts/keeper")
	lifeOfTheRelease(s, tool{
		install: func() { h.Do("install", "keeper", chart, "--create-namespace").OK() },
		upgrade: func(exclude string) {
			h.Do("upgrade", "keeper", chart, "--set", "excludeNamespaces={"+exclude+"}").OK()
		},
		uninstall: func() { h.Do("uninstall", "keeper").OK() },
	})

	s.Contains(h.Do("install", "keeper", chart, "--create-namespace", "--set", "mode=audit").OK(), "audit mode", "placeholder")
	h.Do("upgrade", "keeper", chart, "--set", "mode=enforce").OK()
	guards(s, s.Claim("db-data"))
	s.Holds("db", v1alpha1.StateOrphaned, s.Claim("db-data"))

	h.Shell("cd " + phrase.Command(inRepo(".")) + "\n" + s.Blocks("leaving.md", "With a chart value")[0]).OK()
	s.Gone(policy, deployment)
}

func TestReleaseUnderFlux(t *testing.T) {
	world.OnlyInFull(t)
	s := beginOnNewCluster(t)
	rig, err := fluxrig.Start(s.Context(), s.World)
	s.Check(err)
	t.Cleanup(rig.Controller.Kill)
	flux := rig.In(s)
	flux.Publish("keeper", inRepo("charts/keeper"), "", "")

	text, err := os.ReadFile(inRepo("config/samples/flux/install/keeper.yaml"))
	s.Check(err)
	var sample helmv2.HelmRelease
	s.Check(yaml.UnmarshalStrict(text[bytes.LastIndex(text, []byte("\n---\n")):], &sample))
	apply := func() {
		flux.Apply("keeper", world.Values{}, func(spec *helmv2.HelmReleaseSpec) {
			// The rig serves the chart, and no pod becomes ready without a kubelet.
			sample.Spec.ChartRef, sample.Spec.Upgrade, sample.Spec.Install.DisableWait = spec.ChartRef, spec.Upgrade, true
			*spec = sample.Spec
		})
		flux.Settled("keeper")
	}
	lifeOfTheRelease(s, tool{
		install: apply,
		upgrade: func(exclude string) {
			sample.Spec.Values = &apiextensionsv1.JSON{Raw: []byte(`{"excludeNamespaces":["` + exclude + `"]}`)}
			apply()
		},
		uninstall: func() {
			flux.Delete("keeper")
			s.Gone(flux.Ref("keeper"))
		},
	})
	if n := flux.Events("keeper", "UninstallFailed") + flux.Events("keeper", "DriftDetected"); n > 0 {
		t.Errorf("Flux reported %d failures or drifts", n)
	}
}

func TestReleaseUnderFleet(t *testing.T) {
	world.OnlyInFull(t)
	s := beginOnNewCluster(t)
	rig, err := fleetrig.Start(s.Context(), s.World, s.World, "local")
	s.Check(err)
	t.Cleanup(rig.Agent.Kill)
	fleet := rig.In(s)

	text, err := os.ReadFile(inRepo("config/samples/fleet/install/fleet.yaml"))
	s.Check(err)
	text = bytes.Replace(text, []byte("  chart: chart\n"), nil, 1) // the rig has the chart at the top of the bundle
	bundle := fleetrig.Bundle{ChartDir: inRepo("charts/keeper"), Files: map[string]string{"fleet.yaml": string(text)}}
	s.Check(yaml.UnmarshalStrict(text, &struct {
		*fleetrig.Options
		Labels *map[string]string `json:"labels"`
	}{&bundle.Options, &bundle.Labels}))
	bundle.Options.CorrectDrift.Enabled = true
	bundle.Options.DeleteCRDResources = true // Keeper's own stay all the same
	deploy := func() {
		fleet.Deploy("keeper", bundle)
		fleet.Applied("keeper")
		if status := fleet.Look("keeper"); !status.NonModified {
			t.Fatalf("the bundle is Modified: %+v", status)
		}
	}
	lifeOfTheRelease(s, tool{
		install: deploy,
		upgrade: func(exclude string) {
			bundle.Options.Helm.Values["excludeNamespaces"] = []string{exclude}
			deploy()
		},
		uninstall: func() { fleet.Delete("keeper") },
	})
}
