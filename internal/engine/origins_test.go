package engine_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const pod = `{apiVersion: v1, kind: Pod, metadata: {name: run}, spec: {
  containers: [{name: db, image: db, envFrom: [{secretRef: {name: password}}]}],
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}`

// byHand has a marked claim of no app, its password and these documents, once Keeper has kept the password too.
func byHand(t *testing.T, documents ...string) *sandbox.Sandbox {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.Create(sandbox.Chart(append([]string{sandbox.Claim(), sandbox.Password()}, documents...)...))
	s.Annotate("pvc/data", mark)
	expectKept(s, "secret/password", true)
	return s
}

func expectKept(s *sandbox.Sandbox, name string, want bool) {
	s.Helper()
	s.Settle(object.Unmanaged, "pvc/data", "secret/password")
	s.Equal("whether "+name+" is guarded", want, s.Guarded(name))
}

func TestOnlyAWorkloadThatUsedAPasswordFreesIt(t *testing.T) {
	withoutPassword := strings.Replace(sandbox.Server, "name: password", "name: other", 1)
	s := byHand(t, sandbox.Server, strings.Replace(withoutPassword, "name: server", "name: backup", 1))

	s.Check(s.Delete("deployment/server"))
	expectKept(s, "secret/password", true)

	s.Create(withoutPassword)
	expectKept(s, "secret/password", false)
}

func TestASecretThatGetsItsPodForAnOwnerLateIsFreed(t *testing.T) {
	s := byHand(t, pod)
	s.Own("pod/run", "secret/password")
	expectKept(s, "secret/password", false)
}

func TestACopyOfAReleasesSecretIsNotFrozen(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.Create(sandbox.Chart(sandbox.Claim(), sandbox.Server,
		sandbox.Password("annotations: {meta.helm.sh/release-name: certs, meta.helm.sh/release-namespace: elsewhere}")))
	s.Annotate("pvc/data", mark)
	expectKept(s, "secret/password", true)
	s.Equal("the freeze", "", s.Metadata("secret/password").Annotations[object.FrozenKey])
}

func TestAClaimWhoseKeepHasEndedIsKeptAgainOnceAPodMountsIt(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.Create(sandbox.Chart(sandbox.Claim(), sandbox.Policy("keep: [{kind: pvc}]")))
	s.Annotate("pvc/data", object.EndedKey+"="+string(s.Metadata("pvc/data").UID)+",left behind,KeepPolicy shop/databases")
	expectKept(s, "pvc/data", false)

	s.Create(pod)
	expectKept(s, "pvc/data", true)
}

func TestAnObjectThatJoinsARunningCountdownGetsTheFullTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sandbox.WithKeeper(t, object.Settings{})
		s.Create(sandbox.Policy("keep: [{kind: pvc}], retainFor: 30d"))
		h := s.Install("db", sandbox.Claim(), sandbox.Config(sandbox.HelmKeep))
		s.Settle("db")
		s.Check(h.Uninstall())
		s.Settle("db")

		time.Sleep(48 * time.Hour)
		s.Create(strings.Replace(sandbox.Policy("keep: [{kind: cm}], retainFor: 1d"), "databases", "late", 1))
		for _, kept := range []bool{true, false} {
			s.Settle("db", "configmap/config")
			s.Equal("whether it is guarded", kept, s.Guarded("configmap/config"))
			time.Sleep(25 * time.Hour)
		}
	})
}
