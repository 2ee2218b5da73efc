package envtest

import (
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestUninstallWhileKeeperIsStopped(t *testing.T) {
	world.Shows(t, world.RemovalFinishes)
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
		h.Uninstalled("db")
		h.Deploy("db", world.Values{}).OK()
		h.Sealed("db", claim)
		noted.Survive()
	})
}

// late has the release sealed only once its uninstall has begun, so that the guard refuses that.
var late = []string{"--labels", object.SealingKey + "=late"}

func TestARefusedUninstallKeepsItsHistory(t *testing.T) {
	withControl(t, func(h world.Helm) {
		h.Driver = h.Pick([]string{"configmap"}, []string{"secret"})[0]
		claim, config := h.Claim("db-data"), h.Ref("ConfigMap", "db-config")
		h.Deploy("db", world.Values{Message: "precious", Extra: []string{world.HookMap("hello", "post-install")}}, late...).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		refused(h.Story, h.Do("uninstall", "db", "--keep-history"))
		if !h.Uninstalled("db") {
			h.Fatal("the history is gone")
		}
		h.Contains(h.Do("list", "--uninstalled").OK(), "uninstalled")
		h.Contains(h.Do("get", "values", "db").OK(), "precious")
		h.Gone(config)
		noted.Survive()
		if h.Bare {
			return
		}
		h.Contains(h.Event(h.Ref("Retention.keeper.dev", "db"), "UninstallFinished"), "helm uninstall db -n "+h.NS)
		h.Holds("db", v1alpha1.StateOrphaned, claim)

		h.Do("rollback", "db", "1").OK()
		h.Get(config)
		awaitSeal(h, "db", false) // the rollback has copied the seal
		h.Do("uninstall", "db").Fails()
		h.Finished("db")
		h.Do("install", "db", world.Chart("app")).OK()
		noted.Remain()
	})
}

func TestRecordsStayWhileAPreDeleteHookRuns(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		expiring := func(job string) string { return job + "  ttlSecondsAfterFinished: 0\n" }
		migrate := strings.Replace(world.HookJob("migrate", "none"), "  annotations: {helm.sh/hook: none}\n", "", 1)
		h.Deploy("db", world.Values{Extra: []string{
			expiring(migrate), expiring(world.HookJob("announce", "pre-delete")), world.HookJob("backup", "pre-delete"),
		}}, late...).OK()
		h.CompleteJob("migrate")
		h.Gone(h.Ref("Job.batch", "migrate"))
		h.Mark(h.Claim("db-data"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config"))

		uninstall := h.Begin("uninstall", "db")
		h.CompleteJob("announce")
		h.Get(h.Ref("Job.batch", "backup"))
		h.Gone(h.Ref("Job.batch", "announce"))
		h.NotReady("db", "UninstallUnderWay")
		awaitSeal(h, "db", true)
		h.Contains(h.Do("status", "db").OK(), "uninstalling")

		h.CompleteJob("backup")
		uninstall().Fails()
		h.Finished("db")
	})
}

func TestUninstallRightBehindTheMark(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		for range world.Rounds(1, 3) {
			h.Deploy("db", world.Values{}).OK()
			noted := h.Note(claim)
			h.Mark(claim)
			h.Do("uninstall", "db") // it fails if it is quicker than the seal
			h.Finished("db")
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
		values := world.Annotated(object.KeepKey, "true")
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
		claim, values := h.Claim("db-data"), world.Annotated(object.KeepKey, "true")
		values.Broken, values.Extra = true, []string{world.HookMap("hello", "pre-install")}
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
		h.Uninstalled("db")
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
		h.Deploy("db", world.Values{Extra: []string{world.HookJob("drain", "pre-delete")}}, late...).OK()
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
		claim, values := h.Claim("db-data"), world.Annotated(object.HookKey, "pre-install")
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

func TestAKeptSecretThatTheNextChartMakesAHook(t *testing.T) {
	withControl(t, func(h world.Helm) {
		key := h.Ref("Secret", "key")
		chart := func(annotations string) world.Values {
			return only("apiVersion: v1\nkind: Secret\nmetadata: {name: key, annotations: {" + annotations + "}}\n")
		}
		h.Deploy("db", chart("")).OK()
		h.Mark(key)
		h.Sealed("db", key)
		noted, hooked := h.Note(key), chart(object.HookKey+": 'pre-install,pre-upgrade'")

		// Under Helm 4 the failure is rolled back, so the newest revision has no such hook.
		refused(h.Story, h.Deploy("db", hooked, h.Pick(nil, []string{"--rollback-on-failure"})...))
		noted.Survive()
		if h.Bare {
			return
		}
		h.Contains(h.Notice("db", "BecameHook"), key.String(), "pre-install or pre-upgrade", "--no-hooks", "Leave the keep in place")
		h.Kubectl("delete", world.Arg(key), "-n", h.NS).Fails("existingSecret", "--no-hooks")
		h.Keeper("unkeep", world.Arg(key)).Fails("no keep was taken back", "existingSecret", "--force")
		h.Keeper("unkeep", world.Arg(key), "--force", "--dry-run").OK()
		h.Deploy("db", hooked, "--no-hooks").OK()
		h.Holds("db", v1alpha1.StateOrphaned, key)
		noted.Remain()
	})
}
