package envtest

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/test/internal/world"
)

func TestKeepAndUnkeepWithNothingInstalled(t *testing.T) {
	t.Parallel()
	world.EachHelm(t, func(t *testing.T, major int) {
		t.Parallel()
		h := worlds.Bare.Story(t).Helm(major)
		claim, secret := h.Claim("db-data"), h.Ref("Secret", "db-auth")
		h.Deploy("db", world.Values{}).OK()
		original := manifest(h, 1)
		h.Keeper("keep", "pvc/db-data", "secret/db-auth").OK()
		h.Keeper("unkeep", "pvc/db-data", "secret/db-auth").OK()
		expectManifest(h, 1, original)
		h.Untouched(claim, secret)

		// The ConfigMap is the control.
		config := h.Ref("ConfigMap", "db-config")
		h.Mark(config)
		kept := h.Keeper("keep", "pvc/db-data")
		h.Contains(kept.Stderr, "anything else can still delete it")
		h.Keeper("unkeep", "cm/db-config").OK()
		h.Mark(config)
		noted := h.Note(claim, secret)
		h.Do("uninstall", "db").OK()
		noted.Remain()
		h.Gone(config)

		h.Keeper("unkeep", "pvc/db-data").OK()
		h.Untouched(claim)
	})
}

func TestKeepSaysWhenOnlyTheGuardCouldHold(t *testing.T) {
	t.Parallel()
	h := worlds.Bare.Story(t).Helm(4)
	h.Deploy("db", world.Values{}, "--labels", object.SealingKey+"=late").OK()
	h.Keeper("keep", "pvc/db-data").Fails("marked but not safe", "keeper install")
}

func TestKeepTakesKindsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	for _, args := range [][]string{
		{"pvc/db-data"}, {"PVC/db-data"}, {"PersistentVolumeClaim/db-data"}, {"persistentvolumeclaims/db-data"},
		{" pvc / db-data\r"}, {"pvc", "db-data"}, {"persistentvolumeclaims.v1./db-data"}, {"pvc/db-data", "pvc/db-data"},
	} {
		if got, want := h.Keeper(append([]string{"keep", "--dry-run"}, args...)...).OK(), claim.String()+" is kept. (dry run)\n"; got != want {
			t.Errorf("keep %q printed %q, want %q", args, got, want)
		}
	}
	h.Keeper("keep", "pvc/db-data", "pvc/db-dta").Fails("does not exist; did you mean db-data?")
	h.Keeper("keep", "volume/db-data").Fails(`no kind "volume"`)
	h.Untouched(claim)

	var result struct{ Objects []request.Outcome }
	h.Check(json.Unmarshal([]byte(h.Keeper("keep", "pvc/db-data", "-o", "json").OK()), &result))
	want := []request.Outcome{{ObjectReference: claim, Release: h.NS + "/db", Kept: true, Changed: true, State: v1alpha1.StateSealed}}
	if diff := cmp.Diff(want, result.Objects); diff != "" {
		t.Errorf("JSON (-want +got):\n%s", diff)
	}
}

func TestKeepAnObjectOfNoRelease(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		secret := s.Ref("Secret", "by-hand")
		s.Kubectl("create", "secret", "generic", "by-hand").OK()
		noted := s.Note(secret)
		s.Keeper("keep", "secret/by-hand")
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, secret)
		refused(s, s.On(secret, "delete"))
		noted.Survive()
	})
}

func TestANamespaceAdminCanKeepAndUnkeep(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(3)
	claim := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	h.Kubectl("create", "rolebinding", "owner", "--clusterrole", "admin", "--user", "owner").OK()
	h.Keeper("keep", "pvc/db-data", "--as", "owner").OK()
	h.On(claim, "delete", "--dry-run=server").Fails("is kept")
	h.Keeper("unkeep", "pvc/db-data", "--as", "owner").OK()
	h.On(claim, "delete", "--dry-run=server").OK()
	h.Keeper("keep", "pvc/db-data", "--as", "stranger").Fails("forbidden")
}

func TestANamespaceAdminIsToldTheTruthWhereKeeperIsNotInstalled(t *testing.T) {
	t.Parallel()
	h := worlds.Bare.Story(t).Helm(3)
	h.Deploy("db", world.Values{}).OK()
	h.Apply(plainClaim("loose"))
	for _, role := range []string{"admin", "cluster-admin"} {
		user := "owner-" + role
		h.Kubectl("create", "rolebinding", user, "--clusterrole", role, "--user", user).OK()
		kept := h.Keeper("keep", "pvc/db-data", "--as", user)
		h.Contains(kept.OK()+kept.Stderr, "anything else can still delete it")
		h.Keeper("keep", "pvc/loose", "--as", user).Fails("marked but not safe")
		h.Keeper("unkeep", "pvc/db-data", "pvc/loose", "--as", user).OK()
		h.Untouched(h.Claim("db-data"), h.Claim("loose"))
	}
}
