package fleetrig_test

import (
	"testing"

	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

func onlyModification(f *fleetrig.Fleet, bundle string) fleetapi.Modification {
	f.Helper()
	status := f.Look(bundle)
	if status.NonModified || len(status.ModifiedStatus) != 1 {
		f.Fatalf("want one modification, got %+v", status)
	}
	return status.ModifiedStatus[0]
}

func TestLiveRemovalOfADeclaredKeepIsModified(t *testing.T) {
	f := story(t)
	crd := world.CRDRef(f.Group(), "Wish")
	b := fleetrig.Bundle{
		Files:   map[string]string{"crd.yaml": declaringKeep(world.CRD(f.Group(), "Wish"))},
		Options: fleetrig.Options{DeleteCRDResources: true},
	}
	f.Deploy("db", b)
	f.Applied("db")
	f.On(crd, "annotate", fleetapi.KeepAnnotation+"-").OK()
	f.Contains(onlyModification(f, "db").Patch, fleetapi.KeepAnnotation)

	b.Options.CorrectDrift.Enabled = true
	f.Deploy("db", b)
	awaitRevision(f, "db", 2)
	f.Settled("db")
	keeps(f, "db", true, crd)
}

func TestForcedRollbackWipesMarks(t *testing.T) {
	f := story(t)
	b := app(f, "db")
	b.Options.CorrectDrift = fleetrig.CorrectDrift{Enabled: true, Force: true}
	f.Deploy("db", b)
	f.Ready("db")
	f.Mark(f.Claim("db-data"))
	// Nothing prompts the agent here: it must notice by itself.
	f.On(f.Ref("ConfigMap", "db-config"), "delete").OK()
	awaitRevision(f, "db", 2)
	if marked(f, f.Claim("db-data")) {
		t.Error("the mark outlasted a forced rollback")
	}
}

func TestDroppedKeptObjectIsModifiedUntilLabelled(t *testing.T) {
	f := story(t)
	b := app(f, "db")
	b.Values.Extra = []string{f.ClaimYAML("other")}
	f.Deploy("db", b)
	f.Ready("db")
	f.Mark(f.Claim("db-data"), f.Claim("other"))
	claims := f.Note(f.Claim("db-data"), f.Claim("other"))

	b.Values.Claim.Enabled = new(false)
	f.Deploy("db", b)
	if got := onlyModification(f, "db"); !got.Extra || got.Name != "db-data" {
		t.Fatalf("want db-data as extra, got %+v", got)
	}
	f.On(f.Claim("db-data"), "label", fleetapi.PruneLabel+"=false").OK()
	f.Settled("db")

	// With no claim left in the manifest, the agent does not look for claims.
	b.Values.Extra = nil
	f.Deploy("db", b)
	f.Settled("db")
	claims.Remain()
}
