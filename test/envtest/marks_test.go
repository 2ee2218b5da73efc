package envtest

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestALabelAndAnyYesAreMarks(t *testing.T) {
	world.Shows(t, world.KeepCanBeTakenBack)
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, labelled, lenient := s.Helm(4), s.Claim("db-data"), s.Ref("ConfigMap", "db-config")
		h.Deploy("db", world.Values{}).OK()
		noted := s.Note(labelled, lenient)
		s.On(labelled, "label", object.KeepKey+"=true").OK()
		s.On(lenient, "annotate", object.KeepKey+"=yes").OK()
		refused(s, s.On(labelled, "delete", "--dry-run=server"))
		refused(s, s.On(lenient, "delete", "--dry-run=server"))
		s.Sealed("db", labelled, lenient)
		h.Do("uninstall", "db").OK()
		noted.Survive()
		if s.Bare {
			return
		}
		s.On(labelled, "label", object.KeepKey+"-").OK()
		s.On(lenient, "annotate", object.KeepKey+"-").OK()
		s.Untouched(labelled, lenient)
	})
}

// takeOver does what kustomize-controller and flux-operator do at their first apply: they take kubectl's fields, and apply without them.
func takeOver(s *world.Story, ref object.Ref, document string) {
	s.Helper()
	s.Eventually(func() error {
		u := s.Get(ref)
		entries := u.GetManagedFields()
		for i, entry := range entries {
			if strings.HasPrefix(entry.Manager, "kubectl") {
				entries[i].Manager, entries[i].Operation = "applier", "Apply"
			}
		}
		u.SetManagedFields(entries)
		return s.Client.Update(s.Context(), u)
	})
	s.Apply(document, "--server-side", "--force-conflicts", "--field-manager=applier")
}

func TestAnApplierTakesBackOnlyTheMarkThatItWrote(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, byHand, inGit := s.Helm(4), s.Claim("db-data"), s.Ref("ConfigMap", "db-config")
		h.Deploy("db", world.Values{}).OK()
		noted := s.Note(byHand)
		s.On(byHand, "annotate", object.KeepKey+"=true").OK()
		takeOver(s, inGit, bareObject(inGit)+"  annotations: {"+object.KeepKey+": 'true'}\n")
		s.Sealed("db", byHand, inGit)

		takeOver(s, byHand, plainClaim(byHand.Name))
		takeOver(s, inGit, bareObject(inGit))
		s.Untouched(inGit)
		s.Sealed("db", byHand)
		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

func TestAnUpgradeDoesNotPutTheChartsNoOverAPersonsYes(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, claim, values := s.Helm(3), s.Claim("db-data"), world.Annotated(object.KeepKey, "false")
		h.Deploy("db", values).OK()
		noted := s.Note(claim)
		s.On(claim, "annotate", "--overwrite", object.KeepKey+"=true").OK()
		s.Sealed("db", claim)
		h.Deploy("db", values).OK()
		s.Sealed("db", claim)
		if !s.Bare {
			s.On(claim, "delete").Fails(object.OverrideKey + "=false")
		}
		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

// It stops the shared controller, so it runs beside no other.
func TestAKeepThatWasWipedOrDeletedWhileKeeperWasAwayComesBack(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	whole := h.Beside("whole").Helm(4)
	claim := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	h.Mark(claim)
	whole.Deploy("db", world.Values{}).OK()
	whole.Keeper("keep", "release/db", "--kind", "configmap").OK()
	h.Sealed("db", claim)
	whole.Sealed("db", whole.Ref("ConfigMap", "db-config"))
	noted := h.Note(claim)

	h.StopKeeper()
	h.Kubectl("replace", "-f", h.File(plainClaim(claim.Name))).OK()
	h.Do("uninstall", "db").OK()
	whole.Kubectl("delete", "retention", "db").OK()
	h.StartKeeper()

	h.Holds("db", v1alpha1.StateOrphaned, claim)
	h.On(claim, "delete").Fails("is kept by " + object.PolicyKey)
	noted.Remain()
	added := whole.Ref("ConfigMap", "added")
	whole.Deploy("db", world.Values{Extra: []string{bareObject(added)}}).OK()
	whole.Sealed("db", whole.Ref("ConfigMap", "db-config"), added)
	whole.Untouched(whole.Claim("db-data"))
}

func TestAnAdmissionPolicyIsNotSaidToBeGuarded(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	binding := world.ClusterRef("ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io", s.NS)
	values := only(bareObject(binding) + fmt.Sprintf("  annotations: {%s: 'true'}\nspec: {policyName: absent, validationActions: [Audit]}\n", object.KeepKey))
	s.Helm(4).Deploy("db", values, "--labels", object.SealingKey+"=late").OK()
	s.Contains(s.NotReady("db", "NotGuardable"), binding.String())
	s.Retention("db", func(r *v1alpha1.Retention) error {
		if state := world.StatusOf(r, binding).State; state != v1alpha1.StateUnguarded {
			return fmt.Errorf("%s is %s", binding, state)
		}
		return nil
	})
	s.On(binding, "delete").OK()
}
