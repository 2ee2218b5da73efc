package fleetrig_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

func TestRawYAMLIsNamedAndLabelled(t *testing.T) {
	f := story(t)
	// The dot and the length exercise both ways in which names are made safe.
	name := "a.b--" + strings.Repeat("c", 48)
	f.Deploy(name, fleetrig.Bundle{
		Files:  map[string]string{"map.yaml": configMap("plain")},
		Labels: map[string]string{"fleet.cattle.io/commit": "abc"},
	})
	f.Ready(name)

	_, release := f.Deployment(name).Release()
	id, hash := fleetapi.ObjectSet(f.FullName(name))
	var secret corev1.Secret
	f.Check(f.Client.Get(f.Context(), client.ObjectKey{Namespace: f.NS, Name: "sh.helm.release.v1." + release + ".v1"}, &secret))
	var record struct {
		Chart struct {
			Metadata struct{ Annotations map[string]string }
		}
	}
	f.Check(fleetapi.Unpack(string(secret.Data["release"]), &record))
	u := f.Get(f.Ref("ConfigMap", "plain"))
	got := []any{record.Chart.Metadata.Annotations, u.GetLabels(), u.GetAnnotations(), u.GetManagedFields()[0].Manager}
	want := []any{
		map[string]string{
			"fleet.cattle.io/bundle-id": f.FullName(name), "fleet.cattle.io/agent-namespace": "cattle-fleet-system",
			"fleet.cattle.io/keep-resources": "false", "fleet.cattle.io/service-account": "", "fleet.cattle.io/commit": "abc",
		},
		map[string]string{"app.kubernetes.io/managed-by": "Helm", "objectset.rio.cattle.io/hash": hash},
		map[string]string{"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": f.NS, "objectset.rio.cattle.io/id": id},
		"fleetagent",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCRDStampFollowsTheOption(t *testing.T) {
	f := story(t)
	group := f.Group()
	stamped, declared, folder := world.CRDRef(group, "Stamp"), world.CRDRef(group, "Wish"), world.CRDRef(group, "Folder")
	b := fleetrig.Bundle{ChartDir: world.Chart("app"), Values: world.NoClaim(), Files: map[string]string{
		"templates/stamped.yaml":  world.CRD(group, "Stamp"),
		"templates/declared.yaml": declaringKeep(world.CRD(group, "Wish")),
		"crds/folder.yaml":        world.CRD(group, "Folder"),
	}}
	for _, option := range []bool{false, true, false, true} {
		b.Options.DeleteCRDResources = option
		f.Deploy("db", b)
		f.Applied("db")
		keeps(f, "db", !option, stamped)
		keeps(f, "db", true, declared)
		keeps(f, "db", false, folder, f.Ref("ConfigMap", "db-config"))
	}
	if records := f.Records(f.FullName("db")); len(records) != 2 {
		t.Errorf("there are %d records, want 2", len(records))
	}

	survivors := f.Note(declared, folder)
	f.Delete("db")
	f.NoRecords(f.FullName("db"))
	f.Gone(stamped)
	survivors.Remain()
}

func TestForceWipesMarks(t *testing.T) {
	for name, options := range map[string]fleetrig.Options{
		"default":            {},
		"helm.force":         {Helm: fleetrig.Helm{Force: true}},
		"correctDrift.force": {CorrectDrift: fleetrig.CorrectDrift{Enabled: true, Force: true}},
	} {
		t.Run(name, func(t *testing.T) {
			f := story(t)
			b := app(f, "db")
			b.Options = options
			f.Deploy("db", b)
			f.Ready("db")
			f.Mark(f.Claim("db-data"))
			revision := f.Settled("db")

			b.Values.Message = "changed"
			f.Deploy("db", b)
			awaitRevision(f, "db", revision+1)
			if got, want := marked(f, f.Claim("db-data")), name == "default"; got != want {
				t.Errorf("after an upgrade, marked is %t, want %t", got, want)
			}
		})
	}
}

func TestNamespaceOptionsStripOtherKeys(t *testing.T) {
	f := story(t)
	own := map[string]string{"team": "shop"}
	f.Deploy("db", fleetrig.Bundle{Values: world.NoClaim(), Options: fleetrig.Options{NamespaceLabels: own, NamespaceAnnotations: own}})
	f.Ready("db")
	namespace := world.ClusterRef("Namespace", f.NS)
	f.Mark(namespace)
	f.On(namespace, "label", "other=label").OK()
	f.Look("db")
	f.Eventually(func() error {
		if u := f.Get(namespace); marked(f, namespace) || u.GetLabels()["other"] != "" || u.GetLabels()["team"] != "shop" {
			return fmt.Errorf("the namespace has %v and %v", u.GetLabels(), u.GetAnnotations())
		}
		return nil
	})
}

func TestLegacyLeakLastsUntilTheNextDeploy(t *testing.T) {
	f := story(t)
	b := fleetrig.Bundle{Values: world.NoClaim()}
	b.Values.Extra = []string{world.CRD(f.Group(), "Old"), "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: reader\n"}
	crd, role := world.CRDRef(f.Group(), "Old"), f.Ref("Role.rbac.authorization.k8s.io", "reader")
	f.DeployLegacy("db", b)
	if revision := f.Settled("db"); revision != 1 {
		t.Fatalf("the agent redeployed: the revision is %d", revision)
	}
	keeps(f, "db", true, crd, role)
	keeps(f, "db", false, f.Ref("ConfigMap", "db-config"))

	b.Options.ForceSyncGeneration++
	f.Deploy("db", b)
	f.Applied("db")
	keeps(f, "db", true, crd)
	keeps(f, "db", false, role)
}
