package flux

import (
	"fmt"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// server mounts the chart's claim and reads its Secret.
const server = `apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  replicas: 0
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: db-auth}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: db-data}}]
`

func TestClusterKeepPolicy(t *testing.T) {
	withControl(t, func(s story) {
		unlabelled := withFlux(s.Beside("unlabelled"))
		s.On(world.ClusterRef("Namespace", s.NS), "label", "stage="+s.NS).OK()
		if !s.Bare {
			s.Apply(fmt.Sprintf(`apiVersion: keeper.dev/v1alpha1
kind: ClusterKeepPolicy
metadata: {name: %[1]s}
spec:
  namespaceSelector: {matchLabels: {stage: %[1]s}}
  keep: [{kind: pvc}]
`, s.NS))
		}
		values := world.Values{Extra: []string{server, "apiVersion: v1\nkind: Secret\nmetadata: {name: unused}"}}
		unlabelled.deploy("db", values, nil)
		s.deploy("db", values, nil)
		claim, password, unused := s.Claim("db-data"), s.Ref("Secret", "db-auth"), s.Ref("Secret", "unused")
		s.guarded("db", claim, password)
		s.settledAt("db", 1)
		noted := s.Note(claim, password, unused)

		s.remove()
		unlabelled.remove()
		s.Gone(s.Ref("Deployment.apps", "db"), unlabelled.Claim("db-data"), unlabelled.Ref("Secret", "db-auth"))
		s.Holds("db", v1alpha1.StateOrphaned, claim, password)
		noted.Survive()
	})
}

// parts are the objects of the chart.
func (s story) parts() []object.Ref {
	return []object.Ref{s.Claim("db-data"), s.Ref("Secret", "db-auth"), s.Ref("ConfigMap", "db-config")}
}

func TestKeepWholeHelmRelease(t *testing.T) {
	world.Shows(t, world.KeepCanBeTakenBack)
	withControl(t, func(s story) {
		store := withFlux(s.Beside("store"))
		elsewhere := func(spec *spec) { spec.StorageNamespace = store.NS }
		s.deploy("db", world.Values{}, elsewhere)
		if !s.Bare {
			s.Contains(s.Keeper("keep", "helmrelease/db").OK(), s.Claim("db-data").String())
		}
		grown := world.Values{Extra: []string{server}}
		s.deploy("db", grown, elsewhere)
		all := append(s.parts(), s.Ref("Deployment.apps", "db"))
		store.guarded("db", all...)
		s.settledAt("db", 2)
		noted := s.Note(all...)

		s.flux.Delete("db")
		s.Gone(s.flux.Ref("db"))
		store.NoRecords("db")
		noted.Survive()
		if s.Bare {
			return
		}

		s.deploy("db", grown, elsewhere)
		store.guarded("db", all...)
		noted.Remain()
		s.Keeper("unkeep", "helmrelease/db").OK()
		s.Untouched(all...)
		store.NoRetention("db")
		s.settledAt("db", 1)
		s.remove()
		s.Gone(all...)
	})
}

func TestKeepOneKindOfAHelmRelease(t *testing.T) {
	withControl(t, func(s story) {
		s.deploy("db", world.Values{}, nil)
		if !s.Bare {
			s.Keeper("keep", "hr/db", "--kind", "pvc").OK()
		}
		noted := s.Note(s.Claim("db-data"), s.Ref("Secret", "db-auth"))
		s.remove()
		noted.Survive()
	})
}

func TestWholeReleaseWithDeleteHooks(t *testing.T) {
	const setting = "spec.uninstall.disableHooks"
	s := withKeeper(t)
	values := world.Values{Extra: []string{world.HookMap("wipe", "pre-delete")}}
	s.deploy("db", values, nil)
	noted := s.Note(s.parts()...)
	s.Keeper("keep", "helmrelease/db").Fails(setting)
	s.Contains(s.NotReady("db", "DeleteHooksArmed"), setting)

	s.deploy("db", values, func(spec *spec) { spec.Uninstall.DisableHooks = true })
	s.guarded("db", s.parts()...)
	s.flux.Delete("db")
	s.Gone(s.flux.Ref("db"), s.Ref("ConfigMap", "wipe"))
	s.NoRecords("db")
	noted.Remain()
}
