package fleet

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// removals are the ways in which Fleet takes a marked claim.
var removals = map[string]func(*app){
	"Deletion":        deletion,
	"NewName":         newName,
	"Takeover":        takeover,
	"NewNamespace":    newNamespace,
	"HelmForce":       helmForce,
	"CorrectionForce": correctionForce,
	"FailedAtomic":    failedAtomic,
	"Dropped":         dropped,
}

func TestAMarkedClaimSurvives(t *testing.T) {
	t.Parallel()
	for i, name := range slices.Sorted(maps.Keys(removals)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tell := removals[name]
			shapes := []shape{driftRaw, chart}
			at(t, local, tell, shapes[i%2], shapes[(i+1)%2]) // they take turns at being first
			at(t, control, tell, shapes...)
			again(t, edge, tell, driftChart, raw)
			// The stand-in gets each pair of circumstances, and the real agent each combination.
			if local.Real {
				again(t, local, tell, driftChart, raw)
				again(t, edge, tell, chart, driftRaw)
			}
		})
	}
}

func TestWithoutUpstreamAccess(t *testing.T) {
	alone(t, edge, noUpstream)
	shapes := []shape{chart, driftRaw, driftChart, raw}
	for i, name := range slices.Sorted(maps.Keys(removals)) {
		t.Run(name, func(t *testing.T) {
			if name != "Deletion" && name != "Dropped" {
				world.OnlyInFull(t)
			}
			t.Parallel()
			at(t, edge, removals[name], shapes[i%len(shapes)])
		})
	}
	at(t, edge, optionUnseen, chart)
}

// marked installs the app and marks its claim with kubectl.
func marked(a *app) world.Noted {
	a.Helper()
	a.push()
	a.Ready(a.name)
	a.Mark(a.claim())
	a.Sealed(a.release(), a.claim())
	return a.Note(a.claim())
}

// outlasts deletes the bundle: the claim stays with its Secret, and the rest goes.
func outlasts(a *app, claim world.Noted) {
	a.Helper()
	a.remove()
	a.Gone(a.config())
	claim.Survive()
	a.Holds(a.release(), v1alpha1.StateOrphaned, a.claim(), a.secret())
}

func deletion(a *app) {
	claim := marked(a)
	a.settledAt(1)
	outlasts(a, claim)
	if a.Bare {
		return
	}
	if denials := a.agentWrites("delete", a.claim(), true); denials > 0 {
		a.Errorf("the uninstall of a sealed release was refused %d times", denials)
	}
	a.push()
	a.Sealed(a.release(), a.claim())
	a.settledAt(1)
	claim.Remain()
}

// moveOn changes the release and the names of its objects. The agent's collector removes the old one.
func moveOn(a *app, change func(*fleetrig.Options)) {
	claim, old := marked(a), *a
	change(&a.git.Options)
	a.prefix = "next"
	a.push()
	a.NoRecords(old.release())
	a.Gone(old.config())
	claim.Survive()
	a.settledAt(1)
	if a.Rig == local {
		a.Contains(a.NotReady(old.release(), "ClaimNotMounted"), old.claim().String())
		a.On(old.claim(), "annotate", object.RetiredKey+"=true").OK()
	}
	a.Holds(old.release(), v1alpha1.StateOrphaned, old.claim())
}

func newName(a *app) { moveOn(a, func(o *fleetrig.Options) { o.Helm.ReleaseName = "next" }) }

func newNamespace(a *app) {
	moveOn(a, func(o *fleetrig.Options) { o.DefaultNamespace = a.Beside("next").NS })
}

// In a takeover the objects keep their names, and the old release's uninstall deletes what the new one has adopted.
func takeover(a *app) {
	claim := marked(a)
	a.git.Options.Helm = fleetrig.Helm{ReleaseName: "next", TakeOwnership: true}
	a.push()
	a.NoRecords(a.release())
	claim.Survive()
	if a.Bare {
		return
	}
	a.git.Options.ForceSyncGeneration++
	a.push()
	a.Sealed("next", a.claim())
	a.Settled(a.name)
	a.NoRetention(a.release())
	claim.Remain()
}

// repaired follows a replacement, which wipes the mark.
func repaired(a *app, claim world.Noted) {
	a.Helper()
	a.Sealed(a.release(), a.claim())
	if back := a.annotation(a.claim(), object.PolicyKey) == object.PolicyKeep; back == a.Bare {
		a.Fatalf("after the replacement, the claim is marked: %t", back)
	}
	a.settledAt(2)
	outlasts(a, claim)
}

func helmForce(a *app) {
	claim := marked(a)
	a.git.Options.Helm.Force, a.message = true, "changed"
	a.push()
	repaired(a, claim)
}

func correctionForce(a *app) {
	a.git.Options.CorrectDrift = fleetrig.CorrectDrift{Enabled: true, Force: true}
	claim := marked(a)
	a.rollBack()
	repaired(a, claim)
}

// failedAtomic adopts a claim that an earlier install has left.
func failedAtomic(a *app) {
	a.Apply(annotated(a.ClaimYAML(a.claim().Name), fmt.Sprintf("%s: %s, %s: %s", object.ReleaseNameKey, a.release(), object.ReleaseNamespaceKey, a.NS)))
	a.On(a.claim(), "label", object.ManagedByKey+"=Helm").OK()
	a.Mark(a.claim())
	claim := a.Note(a.claim())
	a.git.Options.Helm.Atomic, a.broken = true, true
	a.Deploy(a.name, a.bundle())
	a.Fails(a.name)
	claim.Survive()
	if a.Bare {
		return
	}
	a.broken = false
	a.push()
	a.Sealed(a.release(), a.claim())
	a.Settled(a.name)
	outlasts(a, claim)
}

func dropped(a *app) {
	// An upgrade honours Helm's own mark unaided, but Fleet then finds the object extra.
	// It looks only for kinds that the manifest still has, so a third claim stays.
	spared := a.Claim("spared")
	a.extra = map[string]string{"spared": a.ClaimYAML(spared.Name), "staying": a.ClaimYAML("staying")}
	a.push()
	a.Mark(spared)
	a.On(a.claim(), "annotate", object.KeepKey+"=true").OK()
	a.Sealed(a.release(), a.claim(), spared)
	claim := a.Note(a.claim())

	a.noClaim = true
	delete(a.extra, "spared")
	a.push()
	claim.Survive()
	if a.Bare {
		if a.Look(a.name).NonModified && a.Revision(a.release()) == 2 {
			a.Error("the bundle is neither Modified nor rolled back")
		}
		return
	}
	a.Holds(a.release(), v1alpha1.StateOrphaned, a.claim(), spared)
	a.Settled(a.name)

	a.noClaim = false
	a.push()
	a.Sealed(a.release(), a.claim())
	if value, ok := a.Get(a.claim()).GetLabels()[fleetapi.PruneLabel]; ok {
		a.Errorf("back in its release, the claim still has %s=%s", fleetapi.PruneLabel, value)
	}
	claim.Remain()
}
