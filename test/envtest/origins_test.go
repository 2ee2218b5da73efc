package envtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// plainApp is a claim, a password and a Deployment that uses both, as `tilt up` would apply them.
func plainApp(name string) string {
	return plainClaim(name) + fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {password: secret}}
---
{apiVersion: v1, kind: Secret, metadata: {name: %[1]s-unused}}
---
`, name) + deployment(name, name)
}

// deployment mounts the claim of its own name, and reads a Secret.
func deployment(name, secret string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: app, image: app.invalid/app, envFrom: [{secretRef: {name: %[2]s}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: %[1]s}}]
`, name, secret)
}

const podWithEphemeralClaim = `apiVersion: v1
kind: Pod
metadata: {name: build}
spec:
  containers: [{name: app, image: app.invalid/app}]
  volumes:
    - name: cache
      ephemeral:
        volumeClaimTemplate:
          metadata: {annotations: {keeper.dev/keep: "true"}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

func namespaceRef(s *world.Story) object.Ref { return world.ClusterRef("Namespace", s.NS) }

// The sample reaches each Namespace with its label, and the story stops the controller, so it runs beside no other.
func TestAPolicyKeepsClaimsOfEveryOrigin(t *testing.T) {
	world.AlwaysRepeat(t)
	for _, keeper := range []string{"down", "up"} {
		t.Run("keeper "+keeper, func(t *testing.T) {
			worlds.Both(t, func(s *world.Story) { keepsClaimsOfEveryOrigin(s.Helm(4), keeper == "down") })
		})
	}
}

func keepsClaimsOfEveryOrigin(h world.Helm, down bool) {
	policy, operator := world.ClusterRef("ClusterKeepPolicy.keeper.dev", "production-volumes"), "Database."+h.Group()
	h.Serve(h.Group(), "Database")
	h.Kubectl("label", "namespace", h.NS, "environment=production").OK()
	applyPolicySample(h.Story, "policy-production-volumes.yaml")
	awaitPolicy(h.Story, policy, policyState{Reason: "NoMatch"})
	if down {
		h.StopKeeper()
	}

	manifests := h.File(plainApp("plain") + "---\n" + database("set", "plain", "Delete"))
	h.Kubectl("apply", "-f", manifests).OK()
	h.Deploy("db", world.Values{}).OK()
	for _, name := range []string{"owned", "defined"} {
		h.Apply(bareObject(h.Ref(operator, name)) + "---\n" + plainClaim(name))
		h.Own(h.Ref(operator, name), h.Claim(name))
	}
	h.Eventually(func() error { return h.Client.Create(h.Context(), decoded(h.Story, podWithEphemeralClaim)) })
	h.OwnedBy(h.Claim("data-set-0"), h.Ref("StatefulSet.apps", "set"))
	kept := h.Note(h.Claim("plain"), h.Claim("data-set-0"), h.Claim("db-data"), h.Claim("owned"), h.Claim("defined"))
	temporary := h.Note(h.Claim("build-cache"))
	if !down {
		awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 5, Releases: 1})
		h.AwaitTags(h.Ref("Secret", "plain"))
	}

	deleted := h.Kubectl("delete", "-f", manifests, "--wait=false")
	if refused(h.Story, deleted); !h.Bare {
		deleted.Fails("persistentvolumeclaim/plain is kept by ClusterKeepPolicy production-volumes (Production data)", "keeper unkeep persistentvolumeclaim/plain -n "+h.NS)
	}
	if uninstalled := h.Do("uninstall", "db"); down {
		refused(h.Story, uninstalled)
	} else {
		uninstalled.OK()
	}
	h.On(h.Ref(operator, "owned"), "delete").OK()
	if h.Bare {
		h.Gone(h.Claim("owned")) // the garbage collector learns of a new kind only after a while, and never of one that has gone
	}
	if crd := world.CRDRef(h.Group(), "Database"); h.Bare {
		// So another object holds the kind in place until the collector has acted.
		last := h.Ref(operator, "last")
		h.Apply(bareObject(last))
		h.On(last, "patch", "--type=merge", "-p", `{"metadata": {"finalizers": ["example.com/wait"]}}`).OK()
		h.On(crd, "delete", "--wait=false").OK()
		h.Gone(h.Claim("defined"))
		h.On(last, "patch", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`).OK()
	} else {
		h.On(crd, "delete").OK()
	}
	h.On(h.Ref("Pod", "build"), "delete").OK()
	temporary.Lost()
	h.Gone(h.Ref("Deployment.apps", "plain"), h.Ref("Pod", "set-0"), h.Ref("Secret", "plain-unused"), h.Ref("ConfigMap", "db-config"))
	kept.Survive()
	if h.Bare {
		h.Gone(h.Ref("Secret", "plain"))
		return
	}

	if down {
		h.Contains(h.Keeper("preview", "pvc/plain").OK(), "kept by ClusterKeepPolicy production-volumes")
		h.Contains(h.Keeper("list").OK(), "data-set-0", "ClusterKeepPolicy production-volumes")
		h.StartKeeper()
	} else {
		h.Note(h.Ref("Secret", "plain")).Remain()
	}
	h.Finished("db")
	kept.SurviveDetached()
	awaitPolicy(h.Story, policy, policyState{Reason: "Holding", Objects: 5, Releases: 1})
	h.Contains(h.Kubectl("get", "clusterkeeppolicies").OK(), "STORAGE", " 5Gi ")
	h.On(namespaceRef(h.Story), "delete").Fails("kept objects depend on it")

	// What the policy has kept past its release or its owner stays its own, and is still measured.
	h.Kubectl("label", "namespace", h.NS, "environment-").OK()
	h.Notice(object.Unmanaged, "KeepStale")
	h.Eventually(func() error {
		var p v1alpha1.ClusterKeepPolicy
		h.Check(h.Client.Get(h.Context(), client.ObjectKey{Name: policy.Name}, &p))
		if n := p.Status.Objects; n == 0 || n == 5 || p.Status.Storage.String() != fmt.Sprint(n, "Gi") {
			return fmt.Errorf("the policy keeps %d claims of 1Gi, and says %s", n, &p.Status.Storage)
		}
		return nil
	})

	// With the policy gone, the keeps stay until they are taken back.
	h.On(policy, "delete").OK()
	h.Contains(h.Notice(object.Unmanaged, "KeepStale"), "PersistentVolumeClaim "+h.NS+"/plain")
	h.Keeper("unkeep", "--all").OK()
	h.Kubectl("delete", "pvc", "plain", "owned").OK()
	h.Untouched(h.Claim("db-data"), h.Claim("defined"), namespaceRef(h.Story))
}

func TestARuleOutlastsItsPolicyUntilWhatItGuardsIsTagged(t *testing.T) {
	s := worlds.Kept.Story(t)
	applyPolicy(s, "claims", `{keep: [{kind: pvc}]}`)
	awaitPolicy(s, policyRef(s, "claims"), policyState{Reason: "NoMatch"})
	s.Contains(s.Event(policyRef(s, "claims"), "NoMatch"), "The policy keeps nothing")
	s.Contains(s.Keeper("audit").OK(), "KeepPolicy "+s.NS+"/claims keeps nothing")

	s.StopKeeper()
	s.Apply(plainClaim("unseen"))
	s.On(policyRef(s, "claims"), "delete").OK()
	s.On(s.Claim("unseen"), "delete").Fails("is kept by KeepPolicy " + s.NS + "/claims")
	s.StartKeeper()
	s.Contains(s.Notice(object.Unmanaged, "KeepStale"), "KeepPolicy "+s.NS+"/claims has stopped asking")

	awaitNoRule(s, "KeepPolicy "+s.NS+"/claims")
	s.On(s.Claim("unseen"), "delete").Fails("is kept by KeepPolicy " + s.NS + "/claims")
	s.Apply(plainClaim("later"))
	s.Eventually(func() error { return s.Client.Delete(s.Context(), s.Get(s.Claim("later"))) })
}

func TestAMarkedClaimOfNoAppKeepsTheSecretsOfItsPods(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		manifests, first, second := s.File(plainApp("app")), s.Ref("Secret", "app"), s.Ref("Secret", "app-unused")
		s.Kubectl("apply", "-f", manifests).OK()
		s.On(s.Claim("app"), "annotate", object.KeepKey+"=true").OK()
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, s.Claim("app"), first)

		// A rollout to another Secret frees the first.
		s.Apply(deployment("app", second.Name))
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, second)
		s.Untouched(first)

		kept := s.Note(s.Claim("app"), second)
		refused(s, s.Kubectl("delete", "-f", manifests, "--wait=false"))
		s.Gone(s.Ref("Deployment.apps", "app"), first)
		if kept.Survive(); s.Bare {
			return
		}
		s.On(s.Ref("Retention.keeper.dev", object.Unmanaged), "delete").OK()
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, s.Claim("app"), second)
		s.Keeper("unkeep", "pvc/app").OK()
		s.Untouched(s.Claim("app"), second)
	})
}

func TestAReleasesClaimKeepsASecretThatWasMadeByHand(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		password := h.Ref("Secret", "by-hand")
		h.Apply(bareObject(password))
		h.Deploy("db", world.Values{Extra: []string{database("set", password.Name, "Retain")}}).OK()
		h.Get(h.Claim("data-set-0"))
		h.Mark(h.Claim("data-set-0"))
		h.Holds(object.Unmanaged, v1alpha1.StateGuarded, password)
		h.Do("uninstall", "db").OK()
		h.Gone(h.Ref("Pod", "set-0"))

		kept := h.Note(password)
		refused(h.Story, h.On(password, "delete"))
		if kept.Survive(); !h.Bare {
			h.Keeper("unkeep", "release/db").OK()
			h.Untouched(password)
		}
	})
}

func TestRetainForCountsFromWhenTheOwnerWent(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	owner, owned, plain := s.Ref("ServiceAccount", "owner"), s.Claim("owned"), s.Claim("plain")
	s.Apply(bareObject(owner) + "---\n" + plainClaim(owned.Name) + "---\n" + plainClaim(plain.Name))
	s.Own(owner, owned)
	applyPolicy(s, "claims", `{keep: [{kind: pvc}], retainFor: 1h}`)
	awaitPolicy(s, policyRef(s, "claims"), policyState{Reason: "Holding", Objects: 2})
	counting := func(want ...object.Ref) {
		t.Helper()
		s.Retention(object.Unmanaged, func(r *v1alpha1.Retention) error {
			for _, o := range r.Status.Objects {
				if (o.Until != nil) != slices.Contains(want, o.ObjectReference) {
					return fmt.Errorf("the countdown of %s is wrong", o.ObjectReference)
				}
			}
			return nil
		})
	}
	counting()
	s.On(owner, "delete").OK()
	s.Note(owned).SurviveDetached()
	counting(owned)

	applyPolicy(s, "claims", `{keep: [{kind: pvc}], retainFor: 1s}`)
	awaitPolicy(s, policyRef(s, "claims"), policyState{Reason: "Holding", Objects: 1})
	s.On(owned, "delete", "--dry-run=server").OK()
	s.On(plain, "delete", "--dry-run=server").Fails("is kept")

	// With an owner again, it is the policy's again.
	s.Apply(bareObject(owner))
	s.Own(owner, owned)
	awaitPolicy(s, policyRef(s, "claims"), policyState{Reason: "Holding", Objects: 2})
	s.On(owned, "delete", "--dry-run=server").Fails("is kept")
}

func TestAPolicyLeavesAloneWhatIsMadeToBeThrownAway(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	velero := h.Beside("velero")
	for _, s := range []*world.Story{h.Story, velero} {
		applyPolicy(s, "all", `{keep: [{kind: pvc}, {kind: secret}, {kind: cm}, {kind: sa}, {kind: pod}, {kind: rs}, {kind: endpoints}, {kind: retention}]}`)
	}
	h.Deploy("db", world.Values{}).OK()
	h.Apply(plainApp("app"))
	h.On(h.Claim("app"), "annotate", object.KeepKey+"=true").OK()
	awaitPolicy(h.Story, policyRef(h.Story, "all"), policyState{Reason: "Holding", Objects: 6, Releases: 1})

	// Velero's data mover copies the labels and annotations of the claim that it restores.
	mover := decoded(velero, plainClaim("restore-1"))
	mover.SetLabels(h.Get(h.Claim("app")).GetLabels())
	mover.SetAnnotations(h.Get(h.Claim("app")).GetAnnotations())
	mover.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "velero.io/v2alpha1", Kind: "DataDownload", Name: "restore-1", UID: "1", Controller: new(true)}})
	velero.Check(velero.Client.Create(t.Context(), mover, client.FieldOwner("node-agent-server")))
	velero.Apply(plainClaim("prime-" + string(h.Get(h.Claim("app")).GetUID())))

	// Helm trims its history, and Kubernetes replaces pods.
	for range 3 {
		h.Deploy("db", world.Values{}, "--history-max", "2").OK()
	}
	if records := h.Records("db"); len(records) != 2 {
		t.Errorf("Helm has %d records, not 2", len(records))
	}
	h.Kubectl("delete", "replicasets,pods", "--all", "--wait=false").OK()
	h.Sealed("db", h.Claim("db-data"))

	awaitPolicy(velero, policyRef(velero, "all"), policyState{Reason: "NoMatch"})
	velero.NoRetention(object.Unmanaged)
	velero.Kubectl("delete", "pvc", "--all").OK()
	velero.On(namespaceRef(velero), "delete", "--dry-run=server").OK()
}

func TestEveryToolsMarkerOnAClaimIsAMark(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		var marked []object.Ref
		apply := func(name, metadata string) object.Ref {
			s.Apply(strings.Replace(plainClaim(name), "\nmetadata:\n", "\nmetadata:\n  "+metadata+"\n", 1))
			return s.Claim(name)
		}
		for i, m := range adapters.All().Markers() {
			section := map[bool]string{true: "labels", false: "annotations"}[m.Label]
			marked = append(marked, apply(fmt.Sprint("marked-", i), fmt.Sprintf("%s: {%s: %q}", section, m.Key, m.Values[0])))
		}
		rendered := apply("rendered", "labels: {helm.sh/chart: db-1.0.0}\n  annotations: {helm.sh/resource-policy: keep}")
		kept := s.Note(marked...)
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, marked...)

		s.On(rendered, "delete").OK()
		refused(s, s.On(namespaceRef(s), "delete", "--wait=false"))
		kept.Survive()
	})
}

func TestAPolicyThatKeepsAllOfAReleaseDisarmsItsDeleteHooks(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		applyPolicy(h.Story, "whole", `{releases: [whole], keep: [{}]}`)
		applyPolicy(h.Story, "most", `{releases: [most], keep: [{}], except: [{kind: cm}]}`)
		for _, release := range []string{"whole", "most"} {
			h.Deploy(release, world.Values{Extra: []string{world.HookMap(release+"-cleanup", "pre-delete")}}).OK()
			h.Sealed(release, h.Claim(release+"-data"))
		}
		h.Do("uninstall", "whole", "most").OK()
		h.Get(h.Ref("ConfigMap", "most-cleanup"))
		if ran := h.Find(h.Ref("ConfigMap", "whole-cleanup")) != nil; ran != h.Bare {
			h.Errorf("the delete hook has run: %t", ran)
		}
	})
}
