package envtest

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// keepWithKey installs a release with a kept claim, and with the Secret db-key of withKey.
func keepWithKey(h world.Helm, value string) {
	h.Helper()
	h.Deploy("db", withKey(value)).OK()
	h.Mark(h.Claim("db-data"))
	h.Sealed("db", h.Ref("Secret", "db-key"))
}

// awaitUnfrozen waits until the story's Namespace lists db-key as not yet frozen, or until it has no trace of that.
func awaitUnfrozen(s *world.Story, listed bool) {
	s.Helper()
	want := ""
	if listed {
		want = "true" + s.NS + "/db-key"
	}
	s.Eventually(func() error {
		namespace := s.Get(world.ClusterRef("Namespace", s.NS))
		if got := namespace.GetLabels()[object.UnfrozenLabel] + namespace.GetAnnotations()[object.UnfrozenPrefix+"db"]; got != want {
			return fmt.Errorf("the Namespace says %q, want %q", got, want)
		}
		return nil
	})
}

func TestAReinstallWhileKeeperIsDownDoesNotOverwriteThePassword(t *testing.T) {
	alone(t, func(h world.Helm) {
		keepWithKey(h, "")
		first := storedKey(h.Story)
		h.StopKeeper()
		h.Do("uninstall", "db").OK()
		again := h.Deploy("db", withKey(""))
		if same := storedKey(h.Story) == first; same == h.Bare {
			h.Fatalf("the Secret has its old value: %t", same)
		}
		if h.Bare {
			return
		}
		again.Fails("Keeper has yet to protect the values")
		h.NoRecords("db")

		h.Shell(offered(h.Story, again.Stderr, `kubectl annotate .*unfrozen\.db-`)).OK()
		h.Eventually(func() error { // the API server reads the Namespace from a cache
			if ran := h.Deploy("db", withKey("")); !strings.Contains(ran.Stderr, "would lose the value of its key") {
				return fmt.Errorf("the freeze does not refuse the install: %s", ran.Stderr)
			}
			return nil
		})
		h.Deploy("db", withKey(first)).OK()
		h.StartKeeper()
		h.Sealed("db", h.Ref("Secret", "db-key"))
		awaitUnfrozen(h.Story, false)
	})
}

// It stops the shared controller, so it runs beside no other.
func TestOnlyAReinstallThatMayDrawAPasswordWaitsForKeeper(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(3)
	fixed, upgraded := h.Beside("fixed").Helm(3), h.Beside("upgraded").Helm(3)
	h.Driver = "configmap"
	keepWithKey(h, "")
	keepWithKey(fixed, "fixed")
	keepWithKey(upgraded, "")
	awaitUnfrozen(h.Story, true)
	awaitUnfrozen(fixed.Story, false)
	h.StopKeeper()

	fixed.Do("uninstall", "db").OK()
	fixed.Deploy("db", withKey("fixed")).OK()
	upgraded.Deploy("db", withKey("")).OK()
	upgraded.Do("rollback", "db", "1").OK()
	h.Deploy("neighbour", world.Values{}).OK()

	backup := h.Get(h.Ref("ConfigMap", "sh.helm.release.v1.db.v1"))
	backup.SetResourceVersion("")
	h.Do("uninstall", "db").OK()
	h.Deploy("db", withKey("")).Fails("Keeper has yet to protect the values")
	h.Check(h.Client.Create(h.Context(), backup))
	h.Do("uninstall", "db").OK()

	// The list alone leads Keeper to the Secret.
	h.Kubectl("delete", "retention", "db").OK()
	h.StartKeeper()
	awaitUnfrozen(h.Story, false)
	h.Holds("db", v1alpha1.StateOrphaned, h.Ref("Secret", "db-key"))
	h.Deploy("db", withKey("")).Fails("would lose the value of its key")
}

func TestAUserWhoMayNotPatchNamespacesKeepsAClaimWithARandomPassword(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	h.Deploy("db", withKey("")).OK()
	h.Kubectl("create", "serviceaccount", "tenant").OK()
	h.Kubectl("create", "role", "tenant", "--verb=*", "--resource=secrets,configmaps,persistentvolumeclaims,retentions.keeper.dev").OK()
	h.Kubectl("create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount", h.NS+":tenant").OK()
	kubeconfig, err := h.ServiceAccountKubeconfig(h.Context(), h.NS, "tenant")
	h.Check(err)

	h.Keeper("keep", "pvc/db-data", "--kubeconfig", kubeconfig).OK()
	awaitUnfrozen(h.Story, true)
	h.Kubectl("label", "namespace", h.NS, object.UnfrozenLabel+"-").OK()
	awaitUnfrozen(h.Story, true)
	h.Keeper("unkeep", "pvc/db-data", "--kubeconfig", kubeconfig).OK()
	h.NoRetention("db")
	h.Untouched(world.ClusterRef("Namespace", h.NS))
}

func TestRestoreTakesOutLeftoversAndTheListOfUnfrozenSecrets(t *testing.T) {
	world.OnlyInFull(t)
	t.Parallel()
	s := world.Fresh(t).Story(t)
	h := s.Helm(3)
	install(s)
	values := onSecret("db-v2")
	values.Extra = append(values.Extra, withKey("").Extra...)
	h.Deploy("db", onSecret("db-v1")).OK()
	h.Keeper("keep", "pvc/db-data").OK()
	h.Deploy("db", values).OK()
	original := manifest(h, 2)
	h.Keeper("keep", "pvc/db-data").OK()
	awaitLeftover(h, 2, true)
	awaitUnfrozen(s, true)

	h.Keeper("uninstall", "--restore").OK()
	expectManifest(h, 2, original)
	awaitLeftover(h, 2, false)
	h.Untouched(world.ClusterRef("Namespace", s.NS))
}
