package envtest

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/google/go-cmp/cmp"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

const cacheClaim = `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "{{ .Release.Name }}-cache"}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`

// withPolicies tells a story with Helm 4 alone, since what a policy selects does not depend on Helm's version.
func withPolicies(t *testing.T, tell func(world.Helm)) {
	t.Helper()
	t.Parallel()
	worlds.Both(t, func(s *world.Story) { tell(s.Helm(4)) })
}

func keepPolicy(name, spec string) string {
	return fmt.Sprintf("apiVersion: keeper.dev/v1alpha1\nkind: KeepPolicy\nmetadata: {name: %s}\nspec: %s\n", name, spec)
}

func policyRef(s *world.Story, name string) object.Ref { return s.Ref("KeepPolicy.keeper.dev", name) }

// applyPolicy does nothing in a control, whose cluster knows no policies.
func applyPolicy(s *world.Story, name, spec string) {
	s.Helper()
	if !s.Bare {
		s.Apply(keepPolicy(name, spec))
	}
}

func applyPolicySample(s *world.Story, name string) {
	s.Helper()
	if !s.Bare {
		s.Kubectl("apply", "-f", filepath.Join(testenv.RepoRoot(), "config", "samples", name)).OK()
	}
}

// policyState is what a policy's status says. Reason is that of its Ready condition.
type policyState struct {
	Reason                        string
	Objects, Releases, Overridden int
}

// awaitPolicy returns the message of the Ready condition.
func awaitPolicy(s *world.Story, ref object.Ref, want policyState) (message string) {
	s.Helper()
	if s.Bare {
		return ""
	}
	s.Eventually(func() error {
		var p v1alpha1.ClusterKeepPolicy
		s.Check(runtime.DefaultUnstructuredConverter.FromUnstructured(s.Get(ref).Object, &p))
		ready := apimeta.FindStatusCondition(p.Status.Conditions, meta.ReadyCondition)
		if ready == nil || p.Status.ObservedGeneration != p.Generation {
			return errors.New("the policy's status is out of date")
		}
		message = ready.Message
		if diff := cmp.Diff(want, policyState{ready.Reason, p.Status.Objects, p.Status.Releases, p.Status.Overridden}); diff != "" {
			return fmt.Errorf("%s: %s", message, diff)
		}
		return nil
	})
	return message
}

func TestAClusterPolicyKeepsClaimsInLabelledNamespaces(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		other := h.Beside("dev").Helm(3)
		h.Deploy("db", world.Values{}).OK()
		other.Deploy("db", world.Values{}).OK()
		applyPolicySample(h.Story, "policy-production-volumes.yaml")
		policy := world.ClusterRef("ClusterKeepPolicy.keeper.dev", "production-volumes")
		awaitPolicy(h.Story, policy, policyState{Reason: "NoMatch"})

		h.Kubectl("label", "namespace", h.NS, "environment=production").OK()
		h.Do("install", "later", world.Chart("stateful")).OK()
		kept := h.Note(h.Claim("db-data"), h.Ref("Secret", "db-auth"), h.Ref("Secret", "later-key"))
		made := h.Note(h.Claim("data-later-0"))
		awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 3, Releases: 2})

		h.Do("uninstall", "db", "later").OK()
		other.Do("uninstall", "db").OK()
		kept.Survive()
		h.Gone(h.Ref("ConfigMap", "db-config"), other.Ref("Secret", "db-auth"), other.Claim("db-data"))
		refused(h.Story, h.On(h.Claim("data-later-0"), "delete", "--wait=false"))
		if !h.Bare {
			made.Remain()
			h.On(h.Claim("db-data"), "delete").Fails("is kept by ClusterKeepPolicy production-volumes (Production data)")
			h.On(policy, "delete").OK()
		}
	})
}

func TestAPolicySelectsByReleaseKindAndName(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		applyPolicySample(h.Story, "policy-databases.yaml")
		for _, release := range []string{"postgres-shop", "redis"} {
			h.Deploy(release, world.Values{Extra: []string{cacheClaim}}).OK()
		}
		kept := h.Note(h.Claim("postgres-shop-data"), h.Ref("Secret", "postgres-shop-auth"))
		awaitPolicy(h.Story, policyRef(h.Story, "databases"), policyState{Reason: "Holding", Objects: 2, Releases: 1})
		if r := h.Holds("postgres-shop", v1alpha1.StateSealed, h.Claim("postgres-shop-data")); r != nil {
			got := world.StatusOf(r, h.Claim("postgres-shop-data"))
			h.Contains(got.Source+" "+got.Note, "KeepPolicy "+h.NS+"/databases Customer data")
		}
		h.Do("uninstall", "postgres-shop", "redis").OK()
		kept.Survive()
		h.Gone(h.Claim("postgres-shop-cache"), h.Claim("redis-data"), h.Ref("Secret", "redis-auth"))
	})
}

func TestAKeepPolicySelectsNothingOutsideItsNamespace(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		other := h.Beside("other")
		applyPolicySample(h.Story, "policy-whole-release.yaml")
		h.Deploy("legacy", world.Values{Extra: []string{
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: abroad, namespace: " + other.NS + "}",
			"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: " + h.NS + "}",
		}}).OK()
		other.Helm(4).Deploy("legacy", world.Values{}).OK()
		kept := h.Note(h.Claim("legacy-data"), h.Ref("Secret", "legacy-auth"), h.Ref("ConfigMap", "legacy-config"))
		awaitPolicy(h.Story, policyRef(h.Story, "legacy"), policyState{Reason: "Holding", Objects: 3, Releases: 1})
		h.Do("uninstall", "legacy").OK()
		other.Helm(4).Do("uninstall", "legacy").OK()
		kept.Survive()
		h.Gone(other.Ref("ConfigMap", "abroad"), other.Claim("legacy-data"), world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", h.NS))
	})
}

// The sample reaches every release of its cluster, so it gets one of its own.
func TestAClusterPolicyKeepsCRDs(t *testing.T) {
	world.OnlyInFull(t)
	t.Parallel()
	for name, bare := range map[string]bool{"keeper": false, "control": true} {
		t.Run(name, func(t *testing.T) {
			w := worlds.Bare
			if !bare {
				w = world.Fresh(t)
			}
			h := w.Story(t).Helm(4)
			if !bare {
				_, err := w.Install(t.Context())
				h.Check(err)
				h.StartKeeper()
			}
			applyPolicySample(h.Story, "policy-crds.yaml")
			h.Deploy("operator", world.Values{Extra: []string{world.CRD(h.Group(), "Widget")}}).OK()
			kept := h.Note(world.CRDRef(h.Group(), "Widget"))
			awaitPolicy(h.Story, world.ClusterRef("ClusterKeepPolicy.keeper.dev", "crds"), policyState{Reason: "Holding", Objects: 1, Releases: 1})
			h.Do("uninstall", "operator").OK()
			kept.Survive()
			h.Gone(h.Claim("operator-data"))
		})
	}
}

func TestAPolicySaysWhatItDoesNotUnderstand(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	policy := policyRef(h.Story, "typed")
	h.Deploy("db", world.Values{}).OK()
	applyPolicy(h.Story, "typed", `{keep: [{kind: " PersistentVolumeClaims "}, {kind: gizmo}]}`)
	h.Contains(awaitPolicy(h.Story, policy, policyState{Reason: "NotUnderstood", Objects: 1, Releases: 1}), `no kind "gizmo"`)

	h.Serve(h.Group(), "Gizmo")
	one, two := bareObject(h.Ref("Gizmo."+h.Group(), "one")), bareObject(h.Ref("Gizmo."+h.Group(), "two"))
	h.Deploy("db", world.Values{Extra: []string{one}}).OK()
	awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 2, Releases: 1})

	h.Serve("other."+h.Group(), "Gizmo")
	h.Contains(awaitPolicy(h.Story, policy, policyState{Reason: "NotUnderstood", Objects: 2, Releases: 1}), "ambiguous", "Gizmo."+h.Group())
	h.Deploy("db", world.Values{Extra: []string{one, two}}).OK()
	h.Sealed("db", h.Claim("db-data"))
	h.On(world.CRDRef("other."+h.Group(), "Gizmo"), "delete").OK()
	awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 3, Releases: 1})

	h.Serve("other."+h.Group(), "Gizmo")
	applyPolicy(h.Story, "typed", `{keep: [{kind: pvc}, {kind: Gizmo.`+h.Group()+`}]}`)
	h.On(h.Claim("db-data"), "annotate", object.KeepKey+"=false").OK()
	awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 2, Releases: 1, Overridden: 1})

	h.Apply(keepPolicy("longest", `{keep: [{}], retainFor: 999w49999d999999h999999m999999s}`), "--dry-run=server")
	for spec, complaint := range map[string]string{
		`{reason: none}`: "spec.keep: Required", `{keep: []}`: "at least 1", `{keep: [{}], retainFor: 1y}`: "retainFor",
		`{keep: [{}], retainFor: 999999h999999h999999h}`: "each unit once", `{keep: [{}], retainFor: 1h999999d}`: "too long", `{keep: [{}], retainFor: 1000.5w}`: "too long",
	} {
		h.Kubectl("apply", "-f", h.File(keepPolicy("bad", spec))).Fails(complaint)
	}
}

func TestASelectorThatHelm3PrunesExceptsNothing(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h := s.Helm(3)
		h.Deploy("db", world.Values{}).OK()
		kept := h.Note(h.Claim("db-data"))
		if !h.Bare {
			h.Deploy("policy", world.Values{Claim: world.NoClaim().Claim, Extra: []string{
				keepPolicy("claims", `{releases: [db], keep: [{kind: all, name: "*-data"}], except: [{selector: {tier: cache}}]}`),
			}}).OK()
			h.Contains(awaitPolicy(s, policyRef(s, "claims"), policyState{Reason: "NotUnderstood", Objects: 1, Releases: 1}), "matchLabels")
		}
		h.Do("uninstall", "db").OK()
		kept.Survive()
	})
}
