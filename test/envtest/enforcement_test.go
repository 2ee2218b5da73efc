package envtest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

// decoded is a document as an object of the story's namespace.
func decoded(s *world.Story, document string) *unstructured.Unstructured {
	s.Helper()
	u := &unstructured.Unstructured{}
	s.Check(yaml.Unmarshal([]byte(document), u))
	u.SetNamespace(s.NS)
	return u
}

// awaitNoRule waits until no compiled admission policy has the rule of a policy.
func awaitNoRule(s *world.Story, source string) {
	s.Helper()
	for _, name := range guard.CompiledNames() {
		s.Eventually(func() error {
			if u := s.Find(guard.PolicyRef(name)); u != nil && strings.Contains(u.GetAnnotations()[guard.ContentKey], `"`+source+`"`) {
				return fmt.Errorf("%s still has the rule of %s", name, source)
			}
			return nil
		})
	}
}

// applyClusterPolicy makes one of the story's name, for the story's namespace.
func applyClusterPolicy(s *world.Story, spec string) object.Ref {
	s.Helper()
	s.Apply(fmt.Sprintf("apiVersion: keeper.dev/v1alpha1\nkind: ClusterKeepPolicy\nmetadata: {name: %s}\nspec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}, %s}\n", s.NS, spec))
	return world.ClusterRef("ClusterKeepPolicy.keeper.dev", s.NS)
}

// wipe replaces an object with a copy that has no labels and no annotations.
func wipe(s *world.Story, ref object.Ref) {
	s.Helper()
	s.Eventually(func() error {
		u := s.Get(ref)
		u.SetLabels(nil)
		u.SetAnnotations(nil)
		return s.Client.Update(s.Context(), u)
	})
}

// awaitRefusal is for a keep that reaches the API server a moment after the Retention has turned Ready.
func awaitRefusal(s *world.Story, ref object.Ref) {
	s.Helper()
	s.Eventually(func() error {
		if !s.Bare && s.On(ref, "delete", "--dry-run=server").Code == 0 {
			return fmt.Errorf("%s can be deleted", ref)
		}
		return nil
	})
}

func TestAWipedKeepHoldsWhileKeeperIsDown(t *testing.T) {
	world.AlwaysRepeat(t)
	worlds.Both(t, func(s *world.Story) {
		h, marked := s.Helm(3), s.Beside("marked")
		claim, password := h.Claim("db-data"), h.Ref("Secret", "db-auth")
		h.Deploy("db", world.Values{}).OK()
		h.Apply(bareObject(h.Ref("ConfigMap", "by-hand")))
		h.Mark(claim)
		h.On(h.Ref("ConfigMap", "by-hand"), "annotate", object.KeepKey+"=true").OK()
		h.On(namespaceRef(marked), "annotate", object.KeepKey+"=true").OK()
		h.Sealed("db", claim, password)
		h.Holds(object.Unmanaged, v1alpha1.StateGuarded, h.Ref("ConfigMap", "by-hand"))
		marked.Holds(object.Unmanaged, v1alpha1.StateGuarded, namespaceRef(marked))
		kept := h.Note(claim, password, namespaceRef(s), namespaceRef(marked))
		h.StopKeeper()

		h.Deploy("db", world.Values{}, "--force").OK()
		for _, ref := range []object.Ref{namespaceRef(s), namespaceRef(marked), h.Ref("ConfigMap", "by-hand")} {
			wipe(s, ref)
			awaitRefusal(s, ref)
		}
		if !s.Bare {
			// The refusal's way out needs only kubectl.
			refusal := h.On(h.Ref("ConfigMap", "by-hand"), "delete").Stderr
			_, command, _ := strings.Cut(refusal, "if Keeper is not running: kubectl ")
			h.Kubectl(strings.Fields(strings.TrimSuffix(strings.TrimSpace(command), ")"))...).OK()
			h.On(h.Ref("ConfigMap", "by-hand"), "delete").OK()
		}
		refused(s, h.Do("uninstall", "db"))
		refused(s, h.Kubectl("delete", "namespace", s.NS, marked.NS, "--wait=false"))
		if kept.Survive(); s.Bare {
			return
		}

		h.StartKeeper()
		h.Finished("db")
		h.Holds("db", v1alpha1.StateOrphaned, claim, password)
		h.AwaitTags(namespaceRef(s), namespaceRef(marked))

		// With no controller, an unkeep gets past the register at once. The controller tidies up later.
		h.StopKeeper()
		h.Keeper("unkeep", "--all").OK()
		h.On(claim, "delete").OK()
		h.On(namespaceRef(s), "delete", "--dry-run=server").OK()
		h.StartKeeper()
		h.Untouched(password, namespaceRef(s))
		h.On(namespaceRef(s), "delete", "--dry-run=server").OK()
	})
}

func TestAMarkOnAKindThatNoReleaseHasBringsItsNamespaceAndItsCRD(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		other := s.Beside("builtin")
		resource, quota := s.Ref("Database."+s.Group(), "db"), other.Ref("ResourceQuota", "quota")
		s.Serve(s.Group(), "Database")
		s.Apply(bareObject(resource))
		other.Apply(bareObject(quota))
		s.On(resource, "annotate", object.KeepKey+"=true").OK()
		s.On(quota, "annotate", object.KeepKey+"=true").OK()
		kept := s.Note(resource, quota)
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, resource)
		other.Holds(object.Unmanaged, v1alpha1.StateGuarded, quota)

		refused(s, s.On(world.CRDRef(s.Group(), "Database"), "delete", "--wait=false"))
		refused(s, s.On(namespaceRef(other), "delete", "--wait=false"))
		kept.Survive()
	})
}

func TestALockedPolicyExemptsNothing(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	claim, plain, password, ask := h.Claim("db-data"), h.Claim("plain"), h.Ref("Secret", "db-auth"), "ask whoever administers"
	h.Deploy("db", world.Values{}).OK()
	h.Apply(plainClaim(plain.Name))
	for _, ref := range []object.Ref{claim, password, namespaceRef(h.Story)} {
		h.On(ref, "annotate", object.KeepKey+"=false").OK()
	}
	policy := applyClusterPolicy(h.Story, `keep: [{kind: pvc}], locked: true, reason: "Call the DBAs"`)
	awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 2, Releases: 1})
	h.Sealed("db", claim, password)
	h.Contains(h.Notice("db", "KeepLocked"), policy.String(), "Ask whoever administers")
	for _, ref := range []object.Ref{claim, plain, password, namespaceRef(h.Story)} {
		h.On(ref, "delete").Fails(policy.String(), "is locked", ask)
	}
	h.On(claim, "delete").Fails("(Call the DBAs)")

	h.Kubectl("create", "rolebinding", "tenant", "--clusterrole=admin", "--user=tenant").OK()
	for _, args := range [][]string{{"pvc/plain"}, {"pvc/db-data", "--force"}, {"secret/db-auth", "--force"}, {"--all", "--force"}, {"pvc/plain", "--as=tenant"}} {
		h.Keeper(append([]string{"unkeep"}, args...)...).Fails(policy.String()+" is locked", "Ask whoever administers")
	}

	h.StopKeeper()
	wipe(h.Story, plain)
	h.On(plain, "annotate", object.OverrideKey+"=false", fmt.Sprintf("%s=%s,left behind,%s", object.EndedKey, h.Get(plain).GetUID(), policy)).OK()
	h.On(plain, "delete").Fails("is locked", ask)
	h.StartKeeper()
	h.AwaitTags(plain)

	// Unlocked, each no counts again.
	applyClusterPolicy(h.Story, `keep: [{kind: pvc}]`)
	awaitPolicy(h.Story, policy, policyState{Reason: "NoMatch", Overridden: 2})
	h.Untouched(claim, password, namespaceRef(h.Story))
	h.Eventually(func() error { return h.Client.Delete(h.Context(), h.Get(claim)) })

	// A locked rule goes with its policy, although what says no never gets a tag for it again.
	applyClusterPolicy(h.Story, `keep: [{kind: pvc}], locked: true`)
	awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 1})
	h.StopKeeper()
	h.On(policy, "delete").OK()
	h.Apply(plainClaim("later"))
	h.On(h.Claim("later"), "annotate", object.KeepKey+"=false").OK()
	h.StartKeeper()
	awaitNoRule(h.Story, policy.String())
}

func TestATenantsPoliciesHaveALimitThatTroublesNobodyElse(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	other := s.Beside("other")
	var many []string
	for i := range 20 {
		many = append(many, keepPolicy(fmt.Sprint("policy-", i), fmt.Sprintf(`{keep: [{kind: cm, name: 'a%d" || true || "'}], reason: "\\\" ? '' : '\n"}`, i)))
	}
	s.Apply(strings.Join(many, "---\n"))
	awaitPolicy(s, policyRef(s, "policy-19"), policyState{Reason: "NoMatch"})
	s.Kubectl("wait", "--for=condition=Ready", "keeppolicies", "--all").OK()

	s.Apply(plainClaim("data") + "---\n" + bareObject(s.Ref("ConfigMap", "plain")))
	applyPolicy(s, "too-many", `{keep: [{kind: pvc}]}`)
	s.Contains(awaitPolicy(s, policyRef(s, "too-many"), policyState{Reason: "TooManyPolicies", Objects: 1}), "a namespace has room for 20 policies")
	s.Keeper("audit").Fails()
	s.On(s.Claim("data"), "delete").Fails("is kept")
	s.On(s.Ref("ConfigMap", "plain"), "delete").OK()

	applyPolicy(other, "huge", `{keep: [`+strings.Repeat(`{kind: cm, name: `+strings.Repeat("a", 250)+`},`, 100)+`]}`)
	applyPolicy(other, "claims", `{keep: [{kind: pvc}]}`)
	other.Contains(awaitPolicy(other, policyRef(other, "huge"), policyState{Reason: "TooManyPolicies"}), "larger than 16 KiB")
	awaitPolicy(other, policyRef(other, "claims"), policyState{Reason: "NoMatch"})

	s.On(policyRef(s, "policy-0"), "delete").OK()
	awaitPolicy(s, policyRef(s, "too-many"), policyState{Reason: "Holding", Objects: 1})
	s.Kubectl("delete", "keeppolicies", "--all").OK()
}

func TestTheRulesFollowTheSettingsAndGoWithKeeper(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	excluded, policy := s.Beside("excluded"), world.ClusterRef("ClusterKeepPolicy.keeper.dev", "claims")
	install(s, "--exclude-namespaces", excluded.NS)
	s.Apply(plainClaim("before") + "---\n{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: claims}, spec: {keep: [{kind: pvc}]}}")
	s.Contains(s.Keeper("install", "--dry-run").OK(), "PersistentVolumeClaim "+s.NS+"/before (ClusterKeepPolicy claims)")
	s.Contains(s.Keeper("audit").Stdout, "ClusterKeepPolicy claims does not guard a new object")
	s.StartKeeper()
	awaitPolicy(s, policy, policyState{Reason: "Holding", Objects: 1})
	s.Contains(s.Keeper("install", "--dry-run").OK(), "No existing mark begins")

	// Someone removes or edits what the controller has compiled.
	rules := guard.PolicyRef(guard.ClusterRulesName)
	s.On(rules, "patch", "--type=json", "-p", `[{"op": "replace", "path": "/spec/validations/0/expression", "value": "true"}]`).OK()
	s.Eventually(func() error {
		if text := s.On(rules, "get", "-o", "jsonpath={.spec.validations[0].expression}").OK(); text == "true" {
			return errors.New("the edit has not been undone")
		}
		return nil
	})
	s.On(guard.BindingRef(guard.ClusterRulesName), "delete").OK()
	s.Contains(awaitPolicy(s, policy, policyState{Reason: "NotEnforced", Objects: 1}), "its binding is missing")
	install(s)
	awaitPolicy(s, policy, policyState{Reason: "Holding", Objects: 1})

	s.Check(s.Controller.Stop())
	s.Apply(plainClaim("unseen") + "---\n" + plainClaim("exempt"))
	excluded.Apply(plainClaim("unseen"))
	s.On(s.Claim("unseen"), "delete").Fails("is kept by ClusterKeepPolicy claims", object.KeepKey+"=false")
	excluded.On(excluded.Claim("unseen"), "delete").OK()
	s.On(s.Claim("exempt"), "annotate", object.KeepKey+"=false").OK()
	s.On(s.Claim("exempt"), "delete").OK()

	install(s, "--mode", "audit")
	awaitWarning(s, s.Claim("unseen"))
	install(s, "--mode", "enforce")
	awaitRefusal(s, s.Claim("unseen"))

	s.Contains(s.Keeper("uninstall", "--dry-run").OK(), "PersistentVolumeClaim "+s.NS+"/unseen")
	s.Keeper("uninstall", "--restore").OK()
	s.Says(policy, "KeeperUninstalled")
	s.Gone(object.Health)
	for _, name := range guard.CompiledNames() {
		s.Gone(guard.PolicyRef(name), guard.BindingRef(name))
	}
	s.Kubectl("delete", "pvc", "--all").OK()
}
