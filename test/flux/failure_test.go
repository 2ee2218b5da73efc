package flux

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

const (
	retriesExceeded        = "RetriesExceeded"
	clientSide, serverSide = "client-side", "server-side"
)

// eachApply tells a story for client-side and for server-side apply, whose HelmRelease has the change.
// Only `make test-full` runs both; `make test` runs the one that is named.
func eachApply(t *testing.T, usual string, change func(*spec), tell func(s story, change func(*spec))) {
	t.Helper()
	t.Parallel()
	for name, onServer := range map[string]bool{clientSide: false, serverSide: true} {
		t.Run(name, func(t *testing.T) {
			if name != usual {
				world.OnlyInFull(t)
			}
			withControl(t, func(s story) {
				tell(s, func(spec *spec) {
					spec.Install.ServerSideApply = &onServer // upgrades and rollbacks follow the install
					change(spec)
				})
			})
		})
	}
}

// outlastsFailure waits until Flux has given up on HelmRelease db, which makes the claim and
// then deletes it. Once mended, the release has that very claim.
func (s story) outlastsFailure(claim object.Ref, gaveUp func(*helmv2.HelmRelease), mend func()) {
	s.Helper()
	if s.Bare {
		gaveUp(s.flux.Stalled("db", retriesExceeded))
		s.Gone(claim)
		return
	}
	noted := s.Note(claim)
	gaveUp(s.flux.Stalled("db", retriesExceeded))
	noted.Remain()
	mend()
	s.guarded("db", claim)
	s.flux.Settled("db")
	noted.Remain()
}

func TestFailedInstallWithRetries(t *testing.T) {
	eachApply(t, serverSide, func(spec *spec) {
		spec.Install.Remediation = &helmv2.InstallRemediation{Retries: 2, RemediateLastFailure: new(true)}
	}, func(s story, change func(*spec)) {
		broken := pruneDisabled()
		broken.Broken = true
		s.flux.Apply("db", broken, change)
		s.outlastsFailure(s.Claim("db-data"), func(hr *helmv2.HelmRelease) {
			if hr.Status.InstallFailures != 3 {
				s.Fatalf("Flux tried %d installs, want 3", hr.Status.InstallFailures)
			}
			s.NoRecords("db")
			s.Gone(s.Ref("ConfigMap", "db-config"))
			if !s.Bare {
				s.Contains(s.Event(s.flux.Ref("db"), "UninstallFinished"), "refused only for kept objects")
			}
		}, func() { s.deploy("db", pruneDisabled(), change) })
	})
}

// failsAfterAdding tells of an upgrade that adds a claim and a ConfigMap, fails, and is undone.
func failsAfterAdding(s story, change func(*spec)) {
	s.deploy("db", world.Values{}, change)
	archive := claimTemplate("archive", "")
	s.flux.Apply("db", world.Values{Broken: true, Extra: []string{archive, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: index}"}}, change)
	s.outlastsFailure(s.Claim("archive"), func(*helmv2.HelmRelease) {
		s.Gone(s.Ref("ConfigMap", "index"))
	}, func() { s.deploy("db", world.Values{Extra: []string{archive}}, change) })
}

func TestFailedUpgradeRolledBack(t *testing.T) {
	eachApply(t, serverSide, func(spec *spec) { spec.Upgrade.Remediation = &helmv2.UpgradeRemediation{Retries: 1} }, failsAfterAdding)
}

func TestFailedUpgradeCleanedUp(t *testing.T) {
	eachApply(t, clientSide, func(spec *spec) { spec.Upgrade.CleanupOnFail = true }, failsAfterAdding)
}

func TestFailedUpgradeUninstalled(t *testing.T) {
	eachApply(t, serverSide, func(spec *spec) {
		spec.Upgrade.Remediation = &helmv2.UpgradeRemediation{Retries: 1, Strategy: new(helmv2.UninstallRemediationStrategy)}
	}, func(s story, change func(*spec)) {
		claim := s.Claim("db-data")
		s.deploy("db", world.Values{}, change)
		s.Mark(claim)
		noted, rest := s.Note(claim), s.Note(s.Ref("ConfigMap", "db-config"))

		s.flux.Apply("db", world.Values{Broken: true}, change)
		if hr := s.flux.Stalled("db", retriesExceeded); hr.Status.LastAttemptedReleaseAction != helmv2.ReleaseActionInstall {
			s.Fatalf("Flux has not gone on to install afresh: %+v", hr.Status)
		}
		rest.Lost()
		noted.Survive()

		s.deploy("db", world.Values{}, change)
		s.guarded("db", claim)
		s.settledAt("db", 2)
		noted.Survive()
	})
}

func TestARemediationKeepsTheHistoryThatIsAskedFor(t *testing.T) {
	eachApply(t, serverSide, func(spec *spec) {
		spec.Upgrade.Remediation = &helmv2.UpgradeRemediation{Retries: 1, Strategy: new(helmv2.UninstallRemediationStrategy)}
		spec.Uninstall.KeepHistory, spec.Install.Replace = true, true
	}, func(s story, change func(*spec)) {
		claim := s.Claim("db-data")
		s.deploy("db", world.Values{Message: "first"}, change)
		s.Mark(claim)
		noted, rest := s.Note(claim), s.Note(s.Ref("ConfigMap", "db-config"))

		// Flux gives up after one install, as it does without Keeper. An upgrade from a deployed revision 1 would never end.
		s.flux.Apply("db", world.Values{Broken: true}, change)
		if hr := s.flux.Stalled("db", retriesExceeded); hr.Status.InstallFailures != 1 || s.Revision("db") != 3 {
			s.Fatalf("Flux has stopped at revision %d: %+v", s.Revision("db"), hr.Status)
		}
		rest.Lost()
		noted.Survive()
		s.Contains(s.Helm(4).Do("get", "values", "db", "--revision=1").OK(), "message: first")

		s.deploy("db", world.Values{}, change)
		s.guarded("db", claim)
		s.settledAt("db", 4)
		noted.Survive()
	})
}

func TestARemediationWaitsForWhatIsTerminating(t *testing.T) {
	s := withKeeper(t)
	change := func(spec *spec) {
		spec.Upgrade.Remediation = &helmv2.UpgradeRemediation{Retries: 1, Strategy: new(helmv2.UninstallRemediationStrategy)}
		spec.Uninstall.DisableWait = false
	}
	claim, config := s.Claim("db-data"), s.Ref("ConfigMap", "db-config")
	s.deploy("db", world.Values{}, change)
	s.Mark(claim)
	s.On(config, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":["example.com/slow"]}}`).OK()
	noted, slow := s.Note(claim), s.Get(config).GetUID()

	s.flux.Apply("db", world.Values{Broken: true}, change)
	s.Contains(s.NotReady("db", "AwaitingDeletion"), config.String())
	s.flux.Apply("db", world.Values{}, change)
	s.flux.Reconcile("db")
	s.On(config, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`).OK()

	s.flux.Ready("db")
	if s.Get(config).GetUID() == slow {
		s.Fatalf("the new release has adopted %s while it was terminating", config)
	}
	noted.Remain()
}

func TestForcedUpgrade(t *testing.T) {
	eachApply(t, clientSide, func(spec *spec) { spec.Upgrade.Force = true }, func(s story, change func(*spec)) {
		claim := s.Claim("db-data")
		s.deploy("db", world.Values{}, change)
		s.Mark(claim)
		s.guarded("db", claim)
		noted := s.Note(claim)

		s.deploy("db", world.Values{Message: "second"}, change)
		// Only a client-side upgrade replaces the object, which wipes its mark.
		if replaced := !*s.flux.Get("db").Spec.Install.ServerSideApply; replaced && s.Bare {
			s.annotated(claim, object.PolicyKey, "")
		} else if replaced {
			s.Event(s.flux.Ref("db"), "Repaired")
		}
		s.guarded("db", claim)
		s.settledAt("db", 2)
		s.remove()
		noted.Survive()
	})
}
