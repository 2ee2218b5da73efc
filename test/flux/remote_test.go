package flux

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// fromAfar tells a story of a HelmRelease in the hub that installs into the other cluster.
// The control is the one whose target has no Keeper, although its hub does.
func fromAfar(t *testing.T, tell func(hub, target story, remote func(*spec))) {
	t.Helper()
	withControl(t, func(s story) {
		other := worlds.Bare
		if s.Bare {
			other = worlds.Kept
		}
		namespace := fmt.Sprintf("%s-remote-%t", s.NS, s.Bare)
		hub, target := withFlux(other.StoryIn(s.T, namespace)), withFlux(s.StoryIn(s.T, namespace))
		kubeConfig := hub.flux.KubeConfig(target.World)
		tell(hub, target, func(spec *spec) { spec.KubeConfig = kubeConfig })
	})
}

func TestRemoteDelete(t *testing.T) {
	fromAfar(t, func(hub, target story, remote func(*spec)) {
		claim := target.Claim("db-data")
		hub.deploy("db", pruneDisabled(), remote)
		target.guarded("db", claim)
		hub.settledAt("db", 1)
		noted := target.Note(claim)

		contexts := hub.Contexts("hub", map[string]string{"hub": hub.Kubeconfig, "far": target.Kubeconfig})
		ran := hub.Keeper("preview", "helmrelease/db", contexts, "--contexts", "far", "--fail-on", "data")
		hub.Contains(ran.Stdout, "followed into context far", "In far:", "ConfigMap db-config: in the manifest")
		if want := map[bool]int{true: 2}[target.Bare]; ran.Code != want {
			hub.Fatalf("the preview exits %d, want %d:\n%s%s", ran.Code, want, ran.Stdout, ran.Stderr)
		}

		hub.remove()
		target.removed("db")
		noted.Survive()
	})
}

func TestRemoteDeleteKeepingHistory(t *testing.T) {
	fromAfar(t, func(hub, target story, remote func(*spec)) {
		claim := target.Claim("db-data")
		hub.deploy("db", pruneDisabled(), func(spec *spec) {
			remote(spec)
			spec.Uninstall.KeepHistory = true
		})
		target.guarded("db", claim)
		noted := target.Note(claim)

		hub.flux.Delete("db")
		hub.Gone(hub.flux.Ref("db"))
		target.Holds("db", v1alpha1.StateOrphaned, claim)
		noted.Survive()
		if records := target.Records("db"); len(records) != 1 || records[0].Labels["status"] != record.StatusUninstalled {
			target.Fatalf("want one record of an uninstalled release, got %+v", records)
		}
	})
}

func TestRemoteRemediation(t *testing.T) {
	fromAfar(t, func(hub, target story, remote func(*spec)) {
		claim := target.Claim("db-data")
		remediated := func(spec *spec) {
			remote(spec)
			spec.Upgrade.Remediation = &helmv2.UpgradeRemediation{Retries: 1, Strategy: new(helmv2.UninstallRemediationStrategy)}
		}
		hub.deploy("db", world.Values{}, remediated)
		target.Mark(claim)
		noted := target.Note(claim)

		hub.flux.Apply("db", world.Values{Broken: true}, remediated)
		hub.flux.Stalled("db", retriesExceeded)
		hub.deploy("db", world.Values{}, remediated)
		target.guarded("db", claim)
		hub.flux.Settled("db")
		noted.Survive()
	})
}

func TestRemoteRequestIsReported(t *testing.T) {
	hub := withKeeper(t)
	target := worlds.Bare.StoryIn(t, "remote-of-"+hub.NS)
	kubeConfig := hub.flux.KubeConfig(target.World)
	hub.deploy("db", world.Values{}, func(spec *spec) {
		spec.KubeConfig, spec.StorageNamespace, spec.TargetNamespace = kubeConfig, target.NS, target.NS
	})
	hub.annotate(hub.flux.Ref("db"), object.ChildrenKey, "all")
	hub.Contains(hub.NotReady("db", "RemoteCluster"), "spec.kubeConfig", "Run Keeper in that cluster")
	report := hub.Note(hub.Ref("Retention.keeper.dev", "db"))
	hub.Event(hub.flux.Ref("db"), "RemoteCluster")
	hub.Keeper("keep", "helmrelease/db").Fails("another cluster", "keeper keep release/"+target.NS+"-db -n "+target.NS)
	hub.settledAt("db", 1)
	report.Remain()

	hub.On(hub.flux.Ref("db"), "annotate", object.ChildrenKey+"-").OK()
	hub.NoRetention("db")
}
