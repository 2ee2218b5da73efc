package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const mark = "keeper.dev/keep=true"

// list does what keeper list does, and gives a line for each kept object.
func list(s *sandbox.Sandbox, namespace string, meddlers ...memory.Meddler) (lines, unread []string) {
	inv, err := inventory.Take(s.Context(), s.Connect(append(meddlers, s.ReadOnly)...), namespace, (*terminal.Progress)(nil))
	s.Check(err)
	kept, storage := inv.Kept(), inv.Storage(s.Context())
	storage.Measure(kept)
	inv.MarkUsed(s.Context(), kept, storage)
	for _, k := range kept {
		line := fmt.Sprintf("%s of %q: %s by %s", strings.TrimSpace(k.Name+" "+k.Size), k.Release, k.State, k.AskedBy)
		if k.Orphaned() {
			line += ", an orphan"
		} else if k.InUse != "" {
			line += ", but " + k.InUse
		}
		lines = append(lines, line)
	}
	return lines, inv.Unread
}

// leave installs and uninstalls a release whose chart keeps its claim.
func leave(s *sandbox.Sandbox) { s.Check(s.Install("db", sandbox.Claim(sandbox.HelmKeep)).Uninstall()) }

func TestWhatIsKept(t *testing.T) {
	const leftClaim = `data 1Gi of "shop/db": Orphaned by the chart`
	for name, c := range map[string]struct {
		keeper bool
		story  func(*sandbox.Sandbox)
		want   []string
	}{
		"Nothing": {story: func(s *sandbox.Sandbox) { s.Install("db", sandbox.Claim()) }},
		"AChartsKeep": {
			story: func(s *sandbox.Sandbox) { s.Install("db", sandbox.Config(sandbox.HelmKeep)) },
			want:  []string{`config of "shop/db": Spared by the chart`},
		},
		"AMarkWithoutKeeper": {
			story: func(s *sandbox.Sandbox) { s.Install("db", sandbox.Claim()); s.Annotate("pvc/data", mark) },
			want:  []string{`data 1Gi of "shop/db": Unprotected by kubectl-annotate`},
		},
		"AMarkWithKeeper": {
			keeper: true,
			story: func(s *sandbox.Sandbox) {
				s.Install("db", sandbox.Claim(), sandbox.Password())
				s.Annotate("pvc/data", mark)
				s.Settle("db")
			},
			want: []string{
				`data 1Gi of "shop/db": Sealed by kubectl-annotate`,
				`password of "shop/db": Sealed by PersistentVolumeClaim shop/data`,
				`shop of "": Guarded by PersistentVolumeClaim shop/data`,
			},
		},
		"APolicyThatTheControllerHasNotSeen": {
			keeper: true,
			story: func(s *sandbox.Sandbox) {
				s.Install("db", sandbox.Config())
				s.Create(sandbox.Policy("keep: [{kind: configmap}]"))
			},
			want: []string{`config of "shop/db": Pending by KeepPolicy shop/databases`, `shop of "": Pending by ConfigMap shop/config`},
		},
		"AnObjectOfNoRelease": {
			story: func(s *sandbox.Sandbox) { s.Create(sandbox.Config()); s.Annotate("configmap/config", mark) },
			want:  []string{`config of "": Unprotected by kubectl-annotate`},
		},
		"AnOrphan": {story: leave, want: []string{leftClaim + ", an orphan"}},
		"ALeftClaimThatAWorkloadUses": {
			story: func(s *sandbox.Sandbox) { leave(s); s.Create(sandbox.Server) },
			want:  []string{leftClaim + ", but Deployment shop/server uses it"},
		},
		"ALeftClaimThatAnotherToolApplies": {
			story: func(s *sandbox.Sandbox) { leave(s); s.Apply("terraform", sandbox.Claim()) },
			want:  []string{leftClaim + ", but terraform applies it"},
		},
		"AnotherNamespace": {story: func(s *sandbox.Sandbox) { leave(s.In("other")) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t)
			if c.keeper {
				s = sandbox.WithKeeper(t, object.Settings{})
			}
			c.story(s)
			lines, unread := list(s, "shop")
			s.Equal("the list", c.want, lines)
			s.Equal("what is unread", []string{}, unread)
		})
	}
}

func TestTheWholeClusterComesInOrder(t *testing.T) {
	s := sandbox.New(t)
	for _, namespace := range []string{"west", "east"} {
		s.In(namespace).Install("db", sandbox.Config(sandbox.HelmKeep))
	}
	lines, _ := list(s, "")
	s.Equal("the list", []string{`config of "east/db": Spared by the chart`, `config of "west/db": Spared by the chart`}, lines)
}

func TestNothingIsAnOrphanWhileItsUsersCannotBeRead(t *testing.T) {
	s := sandbox.New(t)
	leave(s)
	lines, unread := list(s, "shop", sandbox.Forbid("list pods"))
	s.Equal("the list", []string{`data 1Gi of "shop/db": Orphaned by the chart, but what may use it could not be read`}, lines)
	s.Equal("what is unread", []string{"Pod: access is forbidden"}, unread)
}

func TestATenantIsToldThatOtherNamespacesAreUnread(t *testing.T) {
	s := sandbox.New(t)
	s.Install("db", sandbox.Config(sandbox.HelmKeep))
	lines, unread := list(s, "shop", sandbox.Forbid("list secrets owner=helm"))
	s.Equal("the list", []string{`config of "shop/db": Spared by the chart`}, lines)
	if len(unread) != 1 || !strings.Contains(unread[0], "in other namespaces: access is forbidden") {
		t.Errorf("what is unread: %q", unread)
	}
}

func TestWithoutTheRecordsThereIsNoInventory(t *testing.T) {
	s := sandbox.New(t)
	_, err := inventory.Take(t.Context(), s.Connect(sandbox.Forbid("list secrets")), "shop", (*terminal.Progress)(nil))
	if !strings.Contains(fmt.Sprint(err), "you need the right to list") {
		t.Errorf("got %v", err)
	}
}
