package trash

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/trashcan"
)

func TestListShowsWhatAUsersRightsAllow(t *testing.T) {
	s := withKeeper(t)
	lost, live := loseClaim(s, s.NewDisk("lost", "")), s.NewDisk("live", "")
	other := s.Beside("other")
	others := other.NewDisk("live", "")
	s.Contains(other.Keeper("trash", "list").Stderr, "nothing of namespace "+other.NS, "-A")

	var result struct{ Volumes []trashcan.Entry }
	s.Check(json.Unmarshal([]byte(s.Keeper("trash", "list", "-o", "json").OK()), &result))
	if got := result.Volumes; len(got) != 1 || got[0].Claim != "lost" || got[0].Volume != lost.Volume.Name || got[0].State != trash.Trashed ||
		got[0].Size != "1Gi" || got[0].PurgeAt.Sub(got[0].DeletedAt).Round(time.Minute) != time.Hour {
		s.Fatalf("the list is %+v", got)
	}
	s.Contains(s.Keeper("trash", "list", "-A").OK(), "NAMESPACE", s.NS, lost.Volume.Name)

	user := "--as=" + s.NS
	s.Kubectl("create", "rolebinding", "owner", "--clusterrole", "admin", "--user", s.NS).OK()
	s.Keeper("trash", "list", user).Fails("Ask an administrator")
	s.Keeper("trash", "purge", "pvc/lost", "--yes", user).Fails("Ask an administrator")

	s.Kubectl("create", "clusterrole", s.NS, "--verb=list", "--resource=persistentvolumes").OK()
	s.Kubectl("create", "clusterrolebinding", s.NS, "--clusterrole", s.NS, "--user", s.NS).OK()
	s.Eventually(func() error {
		ran := s.Keeper("trash", "list", user)
		if ran.Code != 0 {
			return errors.New(ran.Stderr)
		}
		if s.Contains(ran.Stdout, lost.Volume.Name, "Trashed"); strings.Contains(ran.Stdout, live.Volume.Name) || strings.Contains(ran.Stdout, others.Volume.Name) {
			s.Fatalf("a live volume is listed:\n%s", ran.Stdout)
		}
		return nil
	})
	s.Keeper("trash", "list", "-A", user).Fails("Ask an administrator", "-n NAMESPACE")
	other.Keeper("trash", "list", user).Fails("the claims of namespace " + other.NS)
}
