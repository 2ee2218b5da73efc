package commands

import (
	"encoding/json"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/discard"
	"keeper.dev/keeper/test/internal/world"
)

// leaveDatabase has the release db leave its claim and its password.
func leaveDatabase(h world.Helm, keep ...string) (data, auth object.Ref) {
	data, auth = h.Claim("db-data"), h.Ref("Secret", "db-auth")
	h.Deploy("db", world.Values{}).OK()
	h.Keeper(append([]string{"keep"}, keep...)...).OK()
	h.Sealed("db", data, auth)
	h.Do("uninstall", "db").OK()
	h.Holds("db", v1alpha1.StateOrphaned, data, auth)
	return data, auth
}

func TestDiscardNeedsAYes(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	data, auth := leaveDatabase(h, "release/db", "--kind", "pvc")
	left := h.Note(data, auth)

	asked := h.Keeper("discard", "release/db")
	asked.Fails("no terminal", "--yes")
	h.Contains(asked.Stdout, data.String(), auth.String()+": left by release "+h.NS+"/db")
	h.Contains(h.Keeper("discard", "Release", "DB", "--dry-run", "--yes").OK(), "2 objects would be discarded")
	for want, words := range map[string]string{
		"name what to discard": "", "not KIND/NAME": "db", "either that or names": "--orphaned pvc/db-data", "only with --orphaned": "release/db -A",
		"give only one of them": "--orphaned -A", "there is no namespace": "--orphaned -n nowhere", "have left something": "release/bd",
	} {
		h.Keeper(append([]string{"discard", "--yes"}, strings.Fields(words)...)...).Fails(want)
	}
	h.Kubectl("delete", "pvc/db-data", "--dry-run=server").Fails("is kept")
	left.Remain()

	var result struct{ Objects []discard.Outcome }
	h.Check(json.Unmarshal([]byte(h.Keeper("discard", "release/db", "--yes", "-o", "json").OK()), &result))
	if len(result.Objects) != 2 || !result.Objects[0].Deleted || !result.Objects[1].Deleted || h.Find(data) != nil || h.Find(auth) != nil {
		t.Errorf("the command has ended, and says: %+v", result.Objects)
	}
	h.NoRetention("db")
	h.Untouched(world.ClusterRef("Namespace", h.NS))
	h.Keeper("discard", "release/db", "--yes").Fails("nothing is left of")
	h.Keeper("discard", "release/db", "--ignore-not-found").OK()
}

func TestDiscardGoesByItsUsersRights(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	h.Apply(policy("{keep: [{kind: pvc}]}"))
	data, auth := leaveDatabase(h, "secret/db-auth")
	h.Kubectl("create", "role", "editor", "--verb", "get,list,patch", "--resource", "*.*").OK()
	h.Kubectl("create", "role", "claims", "--verb", "delete", "--resource", "pvc").OK()
	for _, role := range []string{"editor", "claims"} {
		h.Kubectl("create", "rolebinding", role, "--role", role, "--user", "editor").OK()
	}
	h.Keeper("discard", "release/db", "--yes", "--as", "editor").Fails("nothing has changed", auth.String()+" cannot be deleted", `User "editor" cannot delete`)
	h.Kubectl("delete", "pvc/db-data", "--dry-run=server").Fails("is kept")

	h.Kubectl("create", "rolebinding", "tenant", "--clusterrole", "admin", "--user", "tenant").OK()
	h.Contains(h.Keeper("discard", "--orphaned", "--yes", "--as", "tenant").OK(), "Not read", data.String()+" is deleted")
	h.Gone(data, auth)
}

func TestDiscardLeavesEachVolumeToItsReclaimPolicy(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h := s.Helm(4)
		h.Deploy("db", extra(s.DiskClaim("data", keep), s.DiskClaim("archive", keep))).OK()
		data, archive := s.Fill(s.Claim("data")), s.Fill(s.Claim("archive"))
		s.On(archive.Volume, "patch", "-p", `{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`).OK()
		s.AwaitTags(data.Volume, archive.Volume)
		h.Do("uninstall", "db").OK()
		s.Keeper("discard", world.Arg(data.Volume), "--yes").Fails("a volume goes only with its claim")

		s.Contains(s.Keeper("discard", "release/db", "--yes").OK(),
			data.Claim.String()+" is deleted", archive.Volume.String()+" stays, because its reclaim policy is Retain")
		data.Survives()
		archive.Intact()
		if archive.PV().DeletionTimestamp != nil {
			t.Error("the retained volume is being deleted")
		}
		if !s.Bare {
			s.Keeper("discard", world.Arg(data.Volume), "--yes").Fails("keeper trash purge")
		}
	})
}

func TestDiscardTakesAMarkedVolumeOnlyIfItIsNamed(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	h.Deploy("db", extra(h.DiskClaim("data", keep))).OK()
	data := h.Fill(h.Claim("data"))
	h.Keeper("keep", world.Arg(data.Volume)).OK()
	h.Do("uninstall", "db").OK()
	h.Keeper("discard", "release/db", "--yes").Fails("nothing has changed", data.Volume.Name)
	data.ReadThrough(data.Claim)

	h.Contains(h.Keeper("discard", "release/db", world.Arg(data.Volume), "--yes").OK(), "goes to the trash until ")
	if data.Trashed() == 0 {
		t.Error("the volume is still kept: its time in the trash has no limit")
	}
}
