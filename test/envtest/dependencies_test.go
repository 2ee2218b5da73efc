package envtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/world"
)

// shownAsHolding waits until the release's Retention gives the holder as the reason for each dependency.
func shownAsHolding(s *world.Story, release string, holder object.Ref, dependencies ...object.Ref) {
	s.Helper()
	s.Retention(release, func(r *v1alpha1.Retention) error {
		for _, ref := range dependencies {
			if !slices.ContainsFunc(slices.Concat(r.Status.Objects, r.Status.Dependencies), func(o v1alpha1.ObjectStatus) bool {
				return o.ObjectReference == ref && o.Reason == app.ReasonDependency && o.Source == "holds "+holder.String() && o.State != v1alpha1.StatePending
			}) {
				return fmt.Errorf("%s is not shown as holding %s", ref, holder)
			}
		}
		return nil
	})
}

// deletionRefused asserts that the guard points to what depends on the object. In a control, the deletion begins.
func deletionRefused(s *world.Story, dependency object.Ref) {
	s.Helper()
	if ran := s.On(dependency, "delete", "--wait=false"); s.Bare {
		ran.OK()
	} else {
		ran.Fails("kept objects depend on it", "keeper list -A")
		if strings.Contains(ran.Stderr, "=false") {
			s.Fatalf("the refusal offers a way that loses what is kept: %s", ran.Stderr)
		}
	}
}

// awaitSeal is for a release that lists a kept object without answering for it, and so has no Retention to ask.
func awaitSeal(h world.Helm, release string, sealed bool) {
	h.Helper()
	h.Eventually(func() error {
		if !h.Bare && strings.Contains(h.Do("get", "manifest", release).OK(), "keeper.dev/seal") != sealed {
			return fmt.Errorf("release %s is sealed: %t", release, !sealed)
		}
		return nil
	})
}

func TestANamespaceIsKeptUntilItsLastKeptObjectIsFreed(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		namespace, inRelease, loose := world.ClusterRef("Namespace", s.NS), s.Claim("db-data"), s.Claim("loose")
		s.Helm(4).Deploy("db", world.Values{}).OK()
		s.Apply(plainClaim(loose.Name))
		noted := s.Note(namespace, inRelease, loose)
		s.Mark(inRelease, loose)
		shownAsHolding(s, "db", inRelease, namespace)
		shownAsHolding(s, object.Unmanaged, loose, namespace)
		deletionRefused(s, namespace)
		noted.Survive()
		if s.Bare {
			return
		}

		s.On(inRelease, "annotate", object.PolicyKey+"-").OK()
		s.NoRetention("db")
		deletionRefused(s, namespace)
		s.On(loose, "annotate", object.PolicyKey+"-").OK()
		s.Untouched(namespace)
		s.NoRetention(object.Unmanaged)
		s.On(namespace, "delete", "--wait=false").OK()
	})
}

func TestACRDIsKeptWhoeverInstalledIt(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, group := s.Helm(3), s.Group()
		byHand, byHelm, unneeded := world.CRDRef(group, "Widget"), world.CRDRef(group, "Gadget"), world.CRDRef(group, "Spare")
		widget, gadget := s.Ref("Widget."+group, "a"), s.Ref("Gadget."+group, "a")
		h.Deploy("crds", only(world.CRD(group, "Gadget"), world.CRD(group, "Spare"))).OK()
		s.Serve(group, "Widget")
		h.Deploy("db", only(bareObject(widget), bareObject(gadget))).OK()
		noted := s.Note(byHand, byHelm, widget, gadget)
		s.Mark(widget, gadget)
		shownAsHolding(s, "db", widget, byHand)
		shownAsHolding(s, "crds", gadget, byHelm)
		s.Sealed("crds", byHelm)

		deletionRefused(s, byHand)
		h.Do("uninstall", "crds").OK()
		s.Gone(unneeded)
		noted.Survive()
		if s.Bare {
			return
		}
		s.Keeper("unkeep", world.Arg(widget), world.Arg(gadget)).OK()
		s.Untouched(byHand, byHelm)
		s.NoRetention("crds")
	})
}

func TestAKeptClaimKeepsTheVolumeThatAReleaseWouldDelete(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, own, other, unmanaged := s.Helm(4), s.Claim("db-data"), s.Claim("other"), s.Claim("unmanaged")
		// With Delete, a claim and its volume each depend on the other.
		ownVolume, inSameRelease := volumeFor(own, "Delete")
		otherVolume, inOtherRelease := volumeFor(other, "Retain")
		unmanagedVolume, inNoRelease := volumeFor(unmanaged, "Delete")
		s.Apply(inNoRelease)
		h.Deploy("disks", only(inOtherRelease)).OK()
		h.Deploy("db", world.Values{Extra: []string{inSameRelease, plainClaim(other.Name), plainClaim(unmanaged.Name)}}).OK()
		claims := []object.Ref{own, other, unmanaged}
		for _, claim := range claims {
			awaitBinding(s, claim)
		}
		noted := s.Note(own, other, ownVolume, otherVolume)
		s.Mark(claims...)
		shownAsHolding(s, "db", own, ownVolume)
		shownAsHolding(s, "disks", other, otherVolume)
		s.Sealed("db", append(claims, ownVolume)...)
		s.Sealed("disks", otherVolume)
		shownAsHolding(s, "db", unmanaged, unmanagedVolume)

		h.Do("uninstall", "db", "disks").OK()
		noted.Survive()
		if s.Bare {
			return
		}
		s.Kubectl("annotate", "pvc", "--all", object.PolicyKey+"-").OK()
		s.Untouched(own, other, ownVolume, otherVolume, unmanagedVolume)
		s.NoRetention("db")
		s.NoRetention("disks")
	})
}

// It stops the shared controller, so it runs beside no other.
func TestTheVolumeOfAKeptClaimIsGuardedWhileItIsBound(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		claim := s.Claim("data")
		volume, document := volumeFor(claim, "Delete")
		s.Apply(plainClaim(claim.Name))
		s.Mark(claim)
		s.AwaitTags(claim)
		s.Apply(document)
		awaitBinding(s, claim)
		shownAsHolding(s, object.Unmanaged, claim, volume)
		deletionRefused(s, volume)
		if s.Bare {
			s.On(volume, "wait", "--for=jsonpath={.metadata.deletionTimestamp}").OK()
			return
		}
		// The provisioner deletes the object after the disk, and must not have to wait for Keeper.
		s.StopKeeper()
		s.On(volume, "annotate", trash.LetGoKey+"="+string(s.Get(claim).GetUID())).OK() // as for one that gets no trash
		s.On(claim, "annotate", object.KeepKey+"=false").OK()
		s.On(claim, "delete").OK()
		s.On(volume, "wait", "--for=jsonpath={.status.phase}=Released", "--timeout=2m").OK()
		s.On(volume, "delete", "--wait=false").OK()
	})
}

func TestAKeptVolumeKeepsTheClaimThatWouldTakeItsDisk(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, fatal, harmless := s.Helm(3), s.Claim("db-data"), s.Claim("harmless")
		deleting, first := volumeFor(fatal, "Delete")
		retaining, second := volumeFor(harmless, "Retain")
		s.Apply(first + "---\n" + second)
		h.Deploy("db", world.Values{Extra: []string{plainClaim(harmless.Name)}}).OK()
		awaitBinding(s, fatal)
		awaitBinding(s, harmless)
		noted, namespace := s.Note(fatal), world.ClusterRef("Namespace", s.NS)
		s.Kubectl("annotate", world.Arg(retaining), world.Arg(deleting), "keeper.dev/keep=true").OK()
		shownAsHolding(s, "db", deleting, fatal)
		s.Sealed("db", fatal)
		s.AwaitTags(retaining, namespace)

		h.Do("uninstall", "db").OK()
		s.Gone(harmless)
		noted.Survive()
		if s.Bare {
			return
		}
		s.On(deleting, "patch", "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`).OK()
		s.Untouched(fatal, namespace)
		s.NoRetention("db")
	})
}

func TestAKeptClaimKeepsAllTheSecretsOfItsApp(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, claim, foreign := s.Helm(4), s.Claim("db-data"), s.Ref("Secret", "foreign")
		documents := []string{
			deploymentWith("db", `imagePullSecrets: [{name: pull}],
      initContainers: [{name: init, image: db.invalid/db, envFrom: [{secretRef: {name: env-from}}, {secretRef: {name: foreign}}]}],
      containers: [{name: db, image: db.invalid/db, env: [{name: A, valueFrom: {secretKeyRef: {name: env, key: a}}}]}],
      volumes: [{name: a, persistentVolumeClaim: {claimName: db-data}}, {name: b, secret: {secretName: volume}},
        {name: c, projected: {sources: [{secret: {name: projected}}]}}]`),
			deploymentWith("web", "containers: [{name: web, image: web.invalid/web, envFrom: [{secretRef: {name: web}}]}]"),
		}
		secrets := func(names ...string) (refs []object.Ref) {
			for _, name := range names {
				refs, documents = append(refs, s.Ref("Secret", name)), append(documents, bareObject(s.Ref("Secret", name)))
			}
			return refs
		}
		needed := secrets("env", "env-from", "volume", "projected", "pull", "web")
		s.Apply(bareObject(foreign))
		h.Deploy("db", world.Values{Extra: documents}).OK()
		noted := s.Note(needed...)
		s.Mark(claim)
		shownAsHolding(s, "db", claim, needed...)
		s.Sealed("db", needed...)
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, foreign)

		h.Do("uninstall", "db").OK()
		s.Gone(s.Ref("ConfigMap", "db-config"))
		noted.Survive()
		if s.Bare {
			return
		}
		s.Holds("db", v1alpha1.StateOrphaned, needed...)
		deletionRefused(s, needed[0])
		s.Keeper("unkeep", world.Arg(claim)).OK()
		s.Untouched(needed...)
		s.NoRetention("db")
	})
}

func TestAnExistingClaimKeepsThePasswordOfTheReleaseThatMountsIt(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, claim, password := s.Helm(3), s.Claim("existing"), s.Ref("Secret", "db-auth")
		s.Apply(plainClaim(claim.Name))
		h.Deploy("db", only(deploymentWith("db", `containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: db-auth}}]}],
      volumes: [{name: data, persistentVolumeClaim: {claimName: existing}}]`))).OK()
		noted := s.Note(password)
		s.Mark(claim)
		s.Sealed("db", password)
		h.Do("uninstall", "db").OK()
		noted.Survive()
		if s.Bare {
			return
		}
		s.Holds("db", v1alpha1.StateOrphaned, password)
		shownAsHolding(s, "db", claim, password)
		s.Keeper("unkeep", "--all").OK()
		s.Untouched(claim, password, world.ClusterRef("Namespace", s.NS))
		s.NoRetention("db")
	})
}

func TestUnkeepOfADependencyNeedsForce(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	namespace, claim, password, note := world.ClusterRef("Namespace", s.NS), s.Claim("data-db-0"), s.Ref("Secret", "db-auth"), s.Ref("ConfigMap", "db-config")
	s.Helm(4).Deploy("db", only(database("db", password.Name, "Retain"))).OK()
	s.Get(claim)
	s.Keeper("keep", world.Arg(claim), world.Arg(note)).OK()

	s.Keeper("unkeep", world.Arg(password)).Fails(claim.String(), "--force")
	s.Keeper("unkeep", world.Arg(namespace)).Fails(claim.String(), note.String(), "--force")
	deletionRefused(s, password)
	deletionRefused(s, namespace)

	forced := s.Keeper("unkeep", world.Arg(password), "--force")
	s.Contains(forced.OK(), "keeper.dev/keep=false")
	s.Contains(forced.Stderr, "at risk", claim.String())
	s.Contains(s.Notice("db", "DependencyNotKept"), password.String(), claim.String())
	s.On(password, "delete").OK()

	// Once it is terminating, a Namespace finishes whatever is kept in it.
	s.Keeper("unkeep", world.Arg(namespace), "--force").OK()
	s.On(claim, "delete").Fails("is kept by")
	s.On(namespace, "delete", "--wait=false").OK()
	s.Gone(namespace)
}

func TestANamespaceDeletedBeforeKeeperSawTheMarkFinishes(t *testing.T) {
	s := worlds.Kept.Story(t)
	namespace, claim := world.ClusterRef("Namespace", s.NS), s.Claim("db-data")
	s.Helm(4).Deploy("db", world.Values{}).OK()
	s.StopKeeper()
	s.Mark(claim)
	s.On(claim, "delete").Fails("is kept by")
	s.On(namespace, "delete", "--wait=false").OK()
	s.StartKeeper()
	s.Gone(namespace, claim)
}

func TestAnObjectThatTwoReleasesListIsSealedInBoth(t *testing.T) {
	withControl(t, func(h world.Helm) {
		shared := h.Claim("shared")
		h.Deploy("old", only(plainClaim(shared.Name))).OK()
		h.Deploy("new", only(plainClaim(shared.Name)), "--take-ownership").OK()
		noted := h.Note(shared)
		h.Mark(shared)
		h.Sealed("new", shared)
		awaitSeal(h, "old", true)

		h.On(shared, "annotate", object.PolicyKey+"-").OK()
		h.NoRetention("new")
		awaitSeal(h, "old", false)

		h.Mark(shared)
		h.Sealed("new", shared)
		awaitSeal(h, "old", true)
		h.Do("uninstall", "old", "new").OK()
		h.NoRecords("old")
		noted.Survive()
	})
}
