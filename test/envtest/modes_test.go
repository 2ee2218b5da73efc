package envtest

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

func TestInstallSwitchesTheModeWhoeverSetItBefore(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	secret := s.Ref("Secret", "marked")
	s.Apply("{apiVersion: v1, kind: Secret, metadata: {name: marked, annotations: {keeper.dev/keep: 'true'}}}")
	enforce := func() {
		t.Helper()
		install(s, "--mode", "enforce")
		s.On(secret, "delete", "--dry-run=server").Fails("is kept")
	}
	audit := func() {
		t.Helper()
		install(s, "--mode", "audit")
		awaitWarning(s, secret)
	}

	s.Apply(s.Keeper("install", "--export").OK(), "--server-side", "-n", object.Namespace)
	audit()
	enforce()
	audit()
	s.Apply(s.Keeper("install", "--export", "--mode", "audit").OK(), "--server-side", "--force-conflicts", "-n", object.Namespace)
	enforce()
	s.Kubectl("patch", "validatingadmissionpolicybinding/keeper-guard", "--type=merge", "-p", `{"spec":{"validationActions":["Warn"]}}`).OK()
	enforce()
}

func TestTheControllersRights(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	for want, requests := range map[string][][]string{
		// Some clusters let only those detach a claim who may delete it. strict_test.go shows that the confinement refuses the deletion.
		"yes\n": {{"patch", "pvc"}, {"delete", "pvc"}, {"delete", "secrets"}, {"create", "validatingadmissionpolicies/" + guard.RegisterName}},
		"no\n": {
			{"deletecollection", "pvc"}, {"deletecollection", "pv"}, {"delete", "namespaces"}, {"delete", "crds"}, {"deletecollection", "secrets"},
			{"create", "validatingadmissionpolicies"}, {"delete", "validatingadmissionpolicies/" + object.GuardName}, {"create", "validatingadmissionpolicybindings"},
			{"create", "pods"}, {"create", "secrets"}, {"get", "pods", "--subresource=log"}, {"get", "nodes", "--subresource=proxy"},
		},
	} {
		for _, request := range requests {
			if got := s.Kubectl(append([]string{"auth", "can-i", "--as", guard.User}, request...)...).Stdout; got != want {
				t.Errorf("can-i %v = %q, want %q", request, got, want)
			}
		}
	}
}
