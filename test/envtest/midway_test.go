package envtest

import (
	"testing"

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
		h.NoRecords("db")
		h.Gone(config)
		noted.Survive()

		h.Deploy("db", values).OK()
		h.Sealed("db", claim)
		noted.Survive()
	})
}

func TestMarkInTheMiddleOfAnUpgrade(t *testing.T) {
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
