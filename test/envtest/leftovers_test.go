package envtest

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// onSecret returns values with which the app reads one Secret of that name. It has a type and is immutable, as such Secrets often are.
func onSecret(name string) world.Values {
	return world.Values{Extra: []string{
		"{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, immutable: true, type: kubernetes.io/basic-auth, stringData: {password: " + name + "}}",
		deploymentWith("db", "containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: "+name+"}}]}], "+
			"volumes: [{name: a, persistentVolumeClaim: {claimName: db-data}}]"),
	}}
}

// startOnFirstSecret installs release db with a kept claim and the Secret db-v1.
func startOnFirstSecret(h world.Helm) object.Ref {
	h.Helper()
	h.Deploy("db", onSecret("db-v1")).OK()
	h.Mark(h.Claim("db-data"))
	h.Sealed("db", h.Ref("Secret", "db-v1"))
	return h.Ref("Secret", "db-v1")
}

// moveToSecret upgrades the release, and waits until Keeper has freed the Secret that it had.
func moveToSecret(h world.Helm, name string) object.Ref {
	h.Helper()
	h.Deploy("db", onSecret(name)).OK()
	h.Sealed("db", h.Ref("Secret", name))
	return h.Ref("Secret", name)
}

// awaitLeftover waits until a revision lists a leftover, in its manifest and in its hooks, or until it lists none.
func awaitLeftover(h world.Helm, revision int, listed bool) {
	h.Helper()
	h.Eventually(func() error {
		for _, part := range []string{"manifest", "hooks"} {
			if text := h.Do("get", part, "db", "--revision", fmt.Sprint(revision)).OK(); strings.Contains(text, "keeper.dev/leftover") != listed {
				return fmt.Errorf("the %s of revision %d:\n%s", part, revision, text)
			}
		}
		return nil
	})
}

func hasItsPassword(s *world.Story, secret object.Ref) {
	s.Helper()
	if password, _, _ := unstructured.NestedString(s.Get(secret).Object, "data", "password"); password == "" {
		s.Fatalf("%s has lost its password", secret)
	}
}

// The control shows that Helm alone ends each step in the same state.
func TestAReplacedSecretGoesAsItWouldHaveWithoutKeeper(t *testing.T) {
	withControl(t, func(h world.Helm) {
		first := startOnFirstSecret(h)
		second := moveToSecret(h, "db-v2")
		h.Do("rollback", "db", "1").OK()
		h.Sealed("db", first)
		hasItsPassword(h.Story, first)
		awaitLeftover(h, 2, false)

		third := moveToSecret(h, "db-v3")
		h.Gone(second)
		noted := h.Note(third, h.Claim("db-data"))
		if out := h.Keeper("preview", "release/db").OK(); strings.Contains(out, "Secret "+first.Name+": an upgrade has replaced it") != (h.Find(first) != nil) {
			h.Errorf("the preview is wrong about %s:\n%s", first, out)
		}
		if out := h.Do("uninstall", "db").OK(); strings.Contains(out, first.Name) {
			h.Errorf("Helm says that it has kept the leftover: %s", out)
		}
		h.Gone(first)
		noted.Survive()
	})
}

func TestALeftoverThatSomebodyWantsIsNotDeleted(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]func(world.Helm, object.Ref){
		"marked": func(h world.Helm, secret object.Ref) { h.Keeper("keep", world.Arg(secret)).OK() },
		"another release's": func(h world.Helm, secret object.Ref) {
			h.Deploy("other", only(onSecret(secret.Name).Extra[0]), "--take-ownership").OK()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := worlds.Kept.Story(t).Helm(3)
			first := startOnFirstSecret(h)
			moveToSecret(h, "db-v2")
			awaitLeftover(h, 2, true)
			noted := h.Note(first)
			want(h, first)
			awaitLeftover(h, 2, false)
			h.Do("uninstall", "db").OK()
			noted.Remain()
		})
	}
}

// It stops the shared controller, so it runs beside no other.
func TestLeftoversWhileKeeperIsDown(t *testing.T) {
	world.EachHelm(t, func(t *testing.T, major int) {
		h := worlds.Kept.Story(t).Helm(major)
		removed, failed := h.Beside("removed").Helm(major), h.Beside("failed").Helm(major)
		for _, h := range []world.Helm{h, removed, failed} {
			startOnFirstSecret(h)
			moveToSecret(h, "db-v2")
		}
		first, removedFirst := h.Ref("Secret", "db-v1"), removed.Ref("Secret", "db-v1")
		noted := h.Note(first, removedFirst)
		h.StopKeeper()

		// As with --atomic, the rollback goes to a revision with a leftover, which the failed upgrade has not come to delete.
		broken := onSecret("db-v2")
		broken.Broken = true
		failed.Deploy("db", broken).Fails("db-broken")
		failed.Do("rollback", "db", "2").OK()
		failed.Gone(failed.Ref("Secret", "db-v1"))

		h.Mark(first, removedFirst)
		removed.Do("uninstall", "db").Fails("is kept")
		removed.NoRecords("db")

		h.Deploy("db", onSecret("db-v2")).OK()
		h.Do("rollback", "db", "2", "--no-hooks").Fails()
		h.Do("rollback", "db", "2").Fails("is kept")
		noted.Remain()
		hasItsPassword(h.Story, first)

		// Helm has left that rollback pending.
		h.StartKeeper()
		awaitLeftover(h, 2, false)
		h.Do("rollback", "db", "2").OK()
		h.Sealed("db", h.Ref("Secret", "db-v2"))
		noted.Remain()
		awaitLeftover(failed, 4, false)
	})
}
