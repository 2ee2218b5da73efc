package fleet

import (
	"errors"
	"fmt"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

func createOnceServed(a *app, ref object.Ref, annotation string) {
	a.Helper()
	a.Eventually(func() error {
		text := annotated(document(ref, a.Group()+"/v1"), annotation)
		if ran := a.Kubectl("apply", "-f", a.File(text)); ran.Code != 0 {
			return fmt.Errorf("create %s: %s", ref, ran.Stderr)
		}
		return nil
	})
}

func TestADependencyWinsOverDeleteCRDResources(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		stamped, declared := withCRDs(a)
		// No release lists this kind, so Keeper has had no reason to watch it.
		held := a.Ref("Stamp."+a.Group(), "held")
		createOnceServed(a, held, object.KeepKey+`: "true"`)
		kept := a.Note(stamped, held)

		a.git.Options.DeleteCRDResources = true
		a.push()
		if !a.Bare {
			a.Contains(a.Notice(a.release(), "DependencyWins"), stamped.String(), held.String(), "deleteCRDResources")
		}
		a.Sealed(a.release(), stamped)
		a.Holds(a.release(), v1alpha1.StateReleased, declared)
		a.settledAt(2)
		a.remove()
		kept.Survive()
		if !a.Bare {
			a.Gone(declared)
		}
	}
	at(t, local, tell, driftChart)
	again(t, edge, tell, raw)
	at(t, control, tell, raw)
}

// Fleet alone keeps this CRD, so there is no loss for a control to show.
func TestACRDIsNotReleasedFromUnderAnObjectWithHelmsKeep(t *testing.T) {
	t.Parallel()
	at(t, local, func(a *app) {
		stamped, declared := withCRDs(a)
		a.git.Options.DeleteCRDResources = true
		a.push()
		released(a, stamped, declared)

		spared := a.Ref("Pledge."+a.Group(), "spared")
		stays := func() {
			a.Helper()
			a.keeps(true, declared)
			a.Contains(a.Notice(a.release(), "DependencyWins"), declared.String(), spared.String())
		}
		createOnceServed(a, spared, object.PolicyKey+": keep")
		stays()
		a.On(spared, "annotate", object.KeepKey+"=false").OK()
		released(a, stamped, declared)
		a.On(spared, "annotate", object.KeepKey+"-").OK()
		stays()

		a.settledAt(2)
		kept := a.Note(declared, spared)
		a.remove()
		a.Gone(stamped)
		kept.Remain()
	}, driftChart)
}

// deleteNamespace does what Fleet's controller does for the option of that name.
func deleteNamespace(a *app) {
	a.Helper()
	if ran := a.On(a.home(), "delete", "--wait=false"); a.Bare {
		ran.OK()
	} else {
		ran.Fails("is kept")
	}
}

func TestADependencyWinsOverDeleteNamespace(t *testing.T) {
	t.Parallel()
	tell := func(a *app) {
		// The chart keeps this claim too, so that the control loses it to the Namespace alone.
		held := a.Claim("held")
		a.extra["held"] = annotated(a.ClaimYAML(held.Name), object.PolicyKey+": keep, "+object.KeepKey+`: "true"`)
		a.noClaim, a.git.Options.DeleteNamespace = true, true
		a.push()
		if !a.Bare {
			a.Contains(a.Notice(a.release(), "DependencyWins"), a.home().String(), held.String(), "deleteNamespace")
		}
		kept := a.Note(held)
		a.remove()
		kept.Remain()
		deleteNamespace(a)
		kept.Survive()
	}
	at(t, local, tell, chart)
	at(t, control, tell, chart)
}

func TestWhatTheNamespaceOptionsStripIsPutBack(t *testing.T) {
	t.Parallel()
	own := map[string]string{"team": "shop"}
	strip := func(a *app) {
		a.Helper()
		before := a.agentWrites("update", a.home(), false)
		a.Eventually(func() error {
			if a.Look(a.name); a.agentWrites("update", a.home(), false) == before {
				return errors.New("the agent finds nothing to strip")
			}
			return nil
		})
	}
	guarded := func(a *app) {
		a.Helper()
		a.Eventually(func() error {
			u := a.Get(a.home())
			if u.GetAnnotations()[object.TagAnnotation] == "" || u.GetLabels()[object.TagLabel] == "" || u.GetAnnotations()["team"] == "" {
				return fmt.Errorf("the Namespace has %v and %v", u.GetLabels(), u.GetAnnotations())
			}
			return nil
		})
	}
	t.Run("Tag", func(t *testing.T) {
		t.Parallel()
		at(t, local, func(a *app) {
			a.git.Options.NamespaceAnnotations, a.git.Options.NamespaceLabels = own, own
			marked(a)
			guarded(a)
			strip(a)
			a.remove()
			guarded(a)
			deleteNamespace(a)
		}, chart)
	})
	t.Run("ListedMark", func(t *testing.T) {
		t.Parallel()
		at(t, local, func(a *app) {
			a.noClaim, a.git.Options.NamespaceAnnotations = true, map[string]string{object.KeepKey: "true"}
			a.push()
			a.awaitAnnotation(a.home(), object.TagAnnotation, "Namespace/"+a.NS)
			strip(a)
			deleteNamespace(a)
		}, raw)
	})
	t.Run("Mark", func(t *testing.T) {
		t.Parallel()
		tell := func(a *app) {
			a.noClaim = true
			a.push()
			a.On(a.home(), "annotate", object.KeepKey+"=true").OK()
			a.Holds(object.Unmanaged, v1alpha1.StateGuarded, a.home())
			a.git.Options.NamespaceAnnotations = own
			a.push()
			a.awaitAnnotation(a.home(), "team", "shop")
			a.remove()
			if a.Bare {
				a.awaitAnnotation(a.home(), object.KeepKey, "")
			} else {
				a.awaitAnnotation(a.home(), object.KeepKey, "true")
				guarded(a)
			}
			deleteNamespace(a)
		}
		at(t, local, tell, raw)
		at(t, control, tell, raw)
	})
}
