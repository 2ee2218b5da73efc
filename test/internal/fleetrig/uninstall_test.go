package fleetrig_test

import (
	"testing"
	"time"

	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

func TestDeniedUninstallIsNotRetried(t *testing.T) {
	f := story(t)
	f.Deploy("db", app(f, "db"))
	f.Applied("db")
	claim := f.Claim("db-data")
	f.Mark(claim)
	f.Delete("db")
	awaitDenials(f, claim, 1)
	f.Gone(f.Ref("ConfigMap", "db-config"))

	// A retry would come within milliseconds, and the whole life of another bundle takes far longer.
	f.Deploy("other", fleetrig.Bundle{Values: world.NoClaim()})
	f.Settled("other")
	f.Delete("other")
	f.NoRecords(f.FullName("other"))
	if count := denials(f, claim); count != 1 {
		t.Errorf("the agent tried %d times, want 1", count)
	}
	if records := f.Records(f.FullName("db")); len(records) != 1 || records[0].Labels["status"] != "uninstalling" {
		t.Errorf("want one record that is uninstalling, got %+v", records)
	}
}

func TestFailedAtomicInstallKeepsUninstalling(t *testing.T) {
	f := story(t)
	b := app(f, "db")
	b.Values.Claim.Annotations = map[string]string{"keeper.dev/keep": "true"}
	b.Values.Broken, b.Options.Helm.Atomic = true, true
	f.Deploy("db", b)
	claim := f.Note(f.Claim("db-data"))
	awaitDenials(f, f.Claim("db-data"), 3)
	f.Contains(f.Fails("db"), "failed to delete release")
	claim.Remain()
}

func TestKeepResourcesRemovesOnlyTheRecords(t *testing.T) {
	f := story(t)
	f.Deploy("db", fleetrig.Bundle{Values: world.NoClaim(), Options: fleetrig.Options{KeepResources: true}})
	f.Ready("db")
	config := f.Note(f.Ref("ConfigMap", "db-config"))
	f.Delete("db")
	f.NoRecords(f.FullName("db"))
	config.Remain()
}

// This test restarts the agent, so it runs before the parallel ones.
func TestCollector(t *testing.T) {
	f := rig.In(rig.Downstream.Story(t))
	raw := func(name string) fleetrig.Bundle {
		return fleetrig.Bundle{Files: map[string]string{"map.yaml": configMap(name)}}
	}
	for _, name := range []string{"a", "b", "renamed", "paused"} {
		f.Deploy(name, raw(name))
		f.Applied(name)
	}
	first := f.Ref("ConfigMap", "a")
	f.Mark(first)

	f.Check(rig.StopAgent())
	f.Delete("a")
	f.Delete("b")
	renamed := raw("renamed")
	renamed.Options.Helm = fleetrig.Helm{ReleaseName: "new", TakeOwnership: true}
	f.Deploy("renamed", renamed)
	paused := raw("never")
	paused.PausedLate = true
	f.Deploy("paused", paused)
	rig.CollectEvery = 100 * time.Millisecond
	f.Check(rig.RotateCredential(t.Context()))

	// The denied release holds up those that sort after it.
	f.Applied("renamed")
	awaitDenials(f, first, 3)
	f.Note(f.Ref("ConfigMap", "b"), f.Ref("ConfigMap", "renamed")).Remain()

	f.On(first, "annotate", "helm.sh/resource-policy-").OK()
	// The old release takes with it what the new one has adopted.
	f.Gone(first, f.Ref("ConfigMap", "b"), f.Ref("ConfigMap", "renamed"))
	f.NoRecords(f.FullName("renamed"))
	if revision := f.Revision(f.FullName("paused")); revision != 1 {
		t.Errorf("the paused bundle is at revision %d, want 1", revision)
	}

	f.Check(rig.StopAgent())
	rig.CollectEvery = fleetrig.Never
	f.Check(rig.StartAgent(t.Context()))
	// This sets off the collector's one pass while there is nothing to collect.
	f.Look("renamed")
}
