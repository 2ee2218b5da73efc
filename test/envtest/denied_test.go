package envtest

import (
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/test/internal/world"
)

func TestUninstallWhileKeeperIsStopped(t *testing.T) {
	alone(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.StopKeeper()
		h.Deploy("db", world.Values{}).OK()
		h.Deploy("db", world.Values{Message: "second"}).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		refused(h.Story, h.Do("uninstall", "db"))
		noted.Survive()
		h.Gone(h.Ref("ConfigMap", "db-config"))

		h.StartKeeper()
		h.NoRecords("db")
		h.Deploy("db", world.Values{}).OK()
		h.Sealed("db", claim)
		noted.Survive()
	})
}

func TestUninstallRightBehindTheMark(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		for range 3 {
			h.Deploy("db", world.Values{}).OK()
			noted := h.Note(claim)
			h.Mark(claim)
			h.Do("uninstall", "db") // it fails if it is quicker than the seal
			h.NoRecords("db")
			h.Gone(h.Ref("ConfigMap", "db-config"))
			noted.Survive()
			if !h.Bare {
				h.Keeper("unkeep", world.Arg(claim)).OK()
			}
		}
	})
}

func TestFailedAtomicInstall(t *testing.T) {
	alone(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.StopKeeper()
		values := world.Annotated(core.KeepKey, "true")
		values.Broken = true
		h.Deploy("db", values, h.Pick([]string{"--atomic"}, []string{"--rollback-on-failure"})...).Fails()
		if h.Bare {
			h.Gone(claim)
			return
		}
		noted := h.Note(claim)
		values.Broken = false
		h.Deploy("db", values).Fails("has no deployed releases")

		h.StartKeeper()
		h.NoRecords("db")
		h.Deploy("db", values).OK()
		noted.Remain()
	})
}

func TestFailedAtomicInstallWhileKeeperRuns(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim, values := h.Claim("db-data"), world.Annotated(core.KeepKey, "true")
		values.Broken = true
		h.Deploy("db", values, h.Pick([]string{"--atomic"}, []string{"--rollback-on-failure"})...).Fails("db-broken")
		h.NoRecords("db")
		h.Gone(h.Ref("ConfigMap", "db-config"))
		if h.Bare {
			h.Gone(claim)
			return
		}
		noted := h.Note(claim)
		values.Broken = false
		h.Deploy("db", values).OK()
		h.Sealed("db", claim)
		noted.Remain()
	})
}

func TestPreDeleteHookThatCannotSucceedTwice(t *testing.T) {
	alone(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.StopKeeper()
		values := world.Values{Extra: []string{world.HookJob("drain", "pre-delete")}}
		h.Deploy("db", values).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		refused(h.Story, h.DoCompletingJobs("uninstall", "db"))
		h.StartKeeper()
		h.NoRecords("db")
		h.Deploy("db", values).OK()
		noted.Survive()
	})
}

func TestPostDeleteHooksAreLeftToHelm(t *testing.T) {
	alone(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.StopKeeper()
		h.Deploy("db", world.Values{Extra: []string{world.HookJob("drain", "pre-delete"), world.HookMap("farewell", "post-delete")}}).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		refused(h.Story, h.DoCompletingJobs("uninstall", "db"))
		if !h.Bare {
			job := h.Note(h.Ref("Job.batch", "drain"))
			h.StartKeeper()
			h.Contains(h.NotReady("db", "UninstallUnfinished"), "post-delete hooks", "helm uninstall db -n "+h.NS)
			h.Do("uninstall", "db", "--timeout", "20s").OK()
			job.Remain() // a second run would have replaced it
		}
		h.Get(h.Ref("ConfigMap", "farewell"))
		h.NoRecords("db")
		noted.Survive()
	})
}

func TestAFailedPreDeleteHookIsNotTakenForADenial(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim, config := h.Claim("db-data"), h.Ref("ConfigMap", "db-config")
		h.Deploy("db", world.Values{Extra: []string{world.HookJob("drain", "pre-delete")}}, "--labels", core.SealingKey+"=late").OK()
		h.Mark(claim)
		h.Holds("db", v1alpha1.StateGuarded, claim)
		noted := h.Note(claim, config)
		h.Do("uninstall", "db", "--timeout", "1s").Fails()
		h.NotReady("db", "UninstallUnderWay")
		noted.Remain()
		if h.Revision("db") != 1 {
			h.Fatal("the records are gone although the release's objects are not")
		}
	})
}

func TestRetryAfterTheFirstAttemptTookACRD(t *testing.T) {
	alone(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.StopKeeper()
		values := world.Values{Extra: []string{world.CRD(h.Group(), "Database"), world.HookMap("farewell", "post-delete")}}
		h.Deploy("db", values).OK()
		h.On(world.CRDRef(h.Group(), "Database"), "wait", "--for=condition=Established").OK()
		values.Extra = append(values.Extra, "apiVersion: "+h.Group()+"/v1\nkind: Database\nmetadata: {name: main}")
		h.Deploy("db", values).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		refused(h.Story, h.Do("uninstall", "db"))
		h.Gone(world.CRDRef(h.Group(), "Database"))
		if !h.Bare {
			h.StartKeeper()
			h.NotReady("db", "UninstallUnfinished")
			h.Do("uninstall", "db").OK()
		}
		h.NoRecords("db")
		noted.Survive()
	})
}

func TestAClaimThatIsAHookSurvivesTheNextInstall(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim, values := h.Claim("db-data"), world.Annotated(core.HookKey, "pre-install")
		h.Deploy("db", values).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		h.Holds("db", v1alpha1.StateGuarded, claim)
		h.Do("uninstall", "db").OK()
		noted.Remain()

		again := h.Deploy("db", values)
		noted.Survive()
		if h.Bare {
			return
		}
		again.Fails("is a Helm hook", "--no-hooks")
		h.Contains(h.Notice("db", "HookClaim"), claim.String(), "--no-hooks")
		h.Deploy("db", values, "--no-hooks").OK()
		h.Get(h.Ref("ConfigMap", "db-config"))
		noted.Remain()
	})
}
