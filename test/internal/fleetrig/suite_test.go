package fleetrig_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// These tests pin what the stand-in imitates, so each must pass against the real
// agent too. Keeper's guard is installed, but its controller does not run.
var rig *fleetrig.Rig

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: the conformance of Fleet's agent needs a control plane, and -short was given")
		return
	}
	// The tests mostly wait for the agent, so more can run at once than there are cores.
	if err := errors.Join(flag.Set("test.parallel", "16"), run(m)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	var upstream, downstream *world.World
	for _, w := range []**world.World{&upstream, &downstream} {
		if *w, err = world.Start(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, (*w).Stop()) }()
	}
	if _, err := downstream.Install(ctx); err != nil {
		return err
	}
	if rig, err = fleetrig.Start(ctx, upstream, downstream, fleetrig.Config{CollectEvery: fleetrig.Never}); err != nil {
		return err
	}
	m.Run()
	return nil
}

func story(t *testing.T) *fleetrig.Fleet {
	t.Helper()
	t.Parallel()
	return rig.In(rig.Downstream.Story(t))
}

// app returns the app chart with a claim that binds.
func app(f *fleetrig.Fleet, name string) fleetrig.Bundle {
	return fleetrig.Bundle{Values: world.Values{Claim: world.ClaimValues{Volume: f.Volume(name)}}}
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func declaringKeep(document string) string {
	return strings.Replace(document, "metadata:\n", "metadata:\n  annotations: {helm.sh/resource-policy: keep}\n", 1)
}

func marked(f *fleetrig.Fleet, ref core.Ref) bool {
	f.Helper()
	return f.Get(ref).GetAnnotations()[fleetapi.KeepAnnotation] == "keep"
}

// keeps asserts whether the objects have keep, both live and in the record.
func keeps(f *fleetrig.Fleet, bundle string, want bool, refs ...core.Ref) {
	f.Helper()
	objects, err := fleetapi.Objects(f.Manifest(bundle))
	f.Check(err)
	stored := map[string]bool{}
	for _, u := range objects {
		stored[u.GetName()] = u.GetAnnotations()[fleetapi.KeepAnnotation] == "keep"
	}
	for _, ref := range refs {
		if live := marked(f, ref); live != want || stored[ref.Name] != want {
			f.Fatalf("%s: keep is %t live and %t in the record, want %t", ref, live, stored[ref.Name], want)
		}
	}
}

// denials counts the agent's refused attempts to delete an object.
func denials(f *fleetrig.Fleet, ref core.Ref) (count int) {
	f.Helper()
	writes, err := f.World.Writes(fleetrig.AgentUser)
	f.Check(err)
	for _, w := range writes {
		if w.Verb == "delete" && w.Namespace == ref.Namespace && w.Name == ref.Name && w.Code == http.StatusForbidden {
			count++
		}
	}
	return count
}

func awaitDenials(f *fleetrig.Fleet, ref core.Ref, want int) {
	f.Helper()
	f.Eventually(func() error {
		if got := denials(f, ref); got < want {
			return fmt.Errorf("the deletion of %s was denied %d times, want %d", ref, got, want)
		}
		return nil
	})
}

func awaitRevision(f *fleetrig.Fleet, bundle string, want int) {
	f.Helper()
	f.Eventually(func() error {
		if _, _, got := f.Status(bundle).Stored(); got != want {
			return fmt.Errorf("%s is at revision %d, want %d", bundle, got, want)
		}
		return nil
	})
}
