package envtest

import (
	"errors"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// In these stories a hook holds Helm up after it has read the record, which it later writes back from memory.

func TestMarkInTheMiddleOfAnUninstall(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim, config := h.Claim("db-data"), h.Ref("ConfigMap", "db-config")
		values := world.Values{Extra: []string{world.HookJob("drain", "pre-delete")}}
		h.Deploy("db", values).OK()
		noted := h.Note(claim)

		uninstall := h.Begin("uninstall", "db")
		h.Get(h.Ref("Job.batch", "drain"))
		h.Mark(claim)
		h.CompleteJob("drain")
		refused(h.Story, uninstall())
		h.Uninstalled("db")
		h.Gone(config)
		noted.Survive()

		h.Deploy("db", values).OK()
		h.Sealed("db", claim)
		noted.Survive()
	})
}

func TestMarkInTheMiddleOfAnUpgrade(t *testing.T) {
	world.Shows(t, world.ReadyIsTrue)
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{Extra: []string{world.HookJob("migrate", "post-upgrade")}}).OK()
		noted := h.Note(claim)

		upgrade := h.Begin("upgrade", "db", world.Chart("app"), "--reuse-values")
		h.Get(h.Ref("Job.batch", "migrate"))
		h.Mark(claim)
		if !h.Bare {
			h.Contains(h.NotReady("db", "ReleaseBusy"), "pending-upgrade")
			h.On(claim, "delete").Fails("is kept")
		}
		h.CompleteJob("migrate")
		upgrade().OK()
		h.Sealed("db", claim)
		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

func TestTakingBackInTheMiddleOfAnUpgradeLeavesNoSeal(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim := h.Claim("db-data")
	h.Deploy("db", world.Values{Extra: []string{world.HookJob("migrate", "post-upgrade")}}).OK()
	unsealed := h.Do("get", "manifest", "db").OK()
	h.On(claim, "annotate", object.KeepKey+"=true").OK()
	h.Sealed("db", claim)

	upgrade := h.Begin("upgrade", "db", world.Chart("app"), "--reuse-values")
	h.Get(h.Ref("Job.batch", "migrate"))
	h.On(claim, "annotate", object.KeepKey+"-").OK()
	h.Untouched(claim)
	h.CompleteJob("migrate")
	upgrade().OK()
	h.NoRetention("db")
	if manifest := h.Do("get", "manifest", "db", "--revision", "1").OK(); manifest != unsealed {
		t.Errorf("revision 1 is not as Helm wrote it:\n%s", manifest)
	}
}

// Helm may have read the record before it was unsealed, and begin its upgrade only when no trace of the keep is left.
func TestASealThatHelmWritesBackIsTakenOutAgain(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim, first := h.Claim("db-data"), h.Ref("Secret", "sh.helm.release.v1.db.v1")
	h.Deploy("db", world.Values{}).OK()
	h.On(claim, "annotate", object.KeepKey+"=true").OK()
	h.Sealed("db", claim)
	sealed := h.On(first, "get", "-o", "jsonpath={.data}").OK()
	h.Keeper("unkeep", world.Arg(claim)).OK()
	h.NoRetention("db")
	h.Deploy("db", world.Values{}).OK()

	h.On(first, "patch", "--type=merge", "-p", `{"data": `+sealed+`}`).OK()
	h.Eventually(func() error {
		if strings.Contains(h.Do("get", "manifest", "db", "--revision", "1").OK(), "keeper.dev/seal") {
			return errors.New("revision 1 is sealed")
		}
		return nil
	})
}
