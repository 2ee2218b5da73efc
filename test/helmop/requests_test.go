package helmop

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestAClusterKeepPolicyKeepsClaimsInLabelledNamespaces(t *testing.T) {
	withControl(t, func(s *world.Story) {
		production, preview := newApp(s, "db"), newApp(s.Beside("preview"), "db")
		s.On(world.ClusterRef("Namespace", s.NS), "label", "production="+s.NS).OK()
		if !s.Bare {
			s.Apply(fmt.Sprintf(`apiVersion: keeper.dev/v1alpha1
kind: ClusterKeepPolicy
metadata: {name: %[1]s}
spec:
  namespaceSelector: {matchLabels: {production: %[1]s}}
  keep: [{kind: pvc}]
`, s.NS))
		}
		unmounted, unread := s.Claim("unmounted"), s.Ref("Secret", "unread")
		production.values.Extra = []string{"{apiVersion: v1, kind: Secret, metadata: {name: unread}}"}
		production.addClaim(unmounted, "{}")
		workload, previewWorkload := production.mountClaim(), preview.mountClaim()
		preview.deploy()
		production.deploy()
		kept := s.Note(production.claim, unmounted, production.password, unread)
		production.guarded(production.claim, unmounted, production.password, unread)

		s.BeginDeletion(production.ref, metav1.DeletePropagationBackground)
		s.BeginDeletion(preview.ref, metav1.DeletePropagationBackground)
		production.awaitRemoval(production.config, workload)
		preview.awaitRemoval(preview.claim, preview.password, preview.config, previewWorkload)
		kept.SurviveDetached()
		s.AwaitTags(world.ClusterRef("Namespace", s.NS))
		s.Untouched(world.ClusterRef("Namespace", preview.NS))
	})
}

func TestKeepOnTheResourceKeepsItsWholeRelease(t *testing.T) {
	world.Shows(t, world.KeepCanBeTakenBack)
	withControl(t, func(s *world.Story) {
		a := newApp(s, "db")
		a.deploy()
		if !s.Bare {
			s.Contains(s.Keeper("keep", world.Arg(a.ref)).OK(), a.claim.String(), a.config.String(), a.password.String())
		}
		all := []object.Ref{a.claim, a.config, a.password, a.mountClaim()}
		a.apply() // an upgrade adds the workload
		kept := s.Note(all...)
		a.guarded(all...)

		s.BeginDeletion(a.ref, metav1.DeletePropagationBackground)
		a.awaitRemoval()
		kept.SurviveDetached()
		a.comeBack(kept, all...)
		if s.Bare {
			return
		}
		s.Keeper("unkeep", world.Arg(a.ref)).OK()
		s.Untouched(all...)
		s.BeginDeletion(a.ref, metav1.DeletePropagationBackground)
		a.awaitRemoval(all...)
		s.NoRetention("db")
	})
}

func TestKeepChildrenCanBeAddedAndTakenBack(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	a := newApp(s, "db")
	a.deploy()
	s.On(a.ref, "annotate", object.ChildrenKey+"=PVC, secrets").OK()
	a.guarded(a.claim, a.password)
	s.Untouched(a.config)
	s.On(a.ref, "annotate", "--overwrite", object.ChildrenKey+"=all").OK()
	a.guarded(a.claim, a.password, a.config)

	s.Keeper("unkeep", world.Arg(a.ref)).OK()
	s.Untouched(a.claim, a.password, a.config)
	if asked := s.Get(a.ref).GetAnnotations()[object.ChildrenKey]; asked != "" {
		t.Fatalf("the resource still says %s=%s", object.ChildrenKey, asked)
	}
	s.BeginDeletion(a.ref, metav1.DeletePropagationBackground)
	a.awaitRemoval(a.claim, a.password, a.config)
	s.NoRetention("db")
}

func TestKeepFinishesADeniedDeletionWithoutTheController(t *testing.T) {
	s := worlds.Kept.Story(t)
	a := newApp(s, "db")
	s.StopKeeper()
	a.deploy()
	s.Mark(a.claim)
	kept := s.Note(a.claim)
	s.BeginDeletion(a.ref, metav1.DeletePropagationBackground)
	a.awaitDenial()
	// Each attempt of the operator's writes back the record that it has read. One that overlapped
	// the command could wipe the seal after the command has ended, and only the controller mends that.
	a.operator.Kill()
	ran := s.Keeper("keep", world.Arg(a.claim))
	s.Check(a.operator.Start(s.Context()))
	ran.OK()
	a.awaitRemoval(a.config)
	kept.SurviveDetached()
}
