package flux

import (
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

func TestASecretThatAnUpgradeReplacesIsFreed(t *testing.T) {
	s := withKeeper(t)
	version := func(secret string) world.Values {
		values := pruneDisabled()
		values.Extra = []string{"apiVersion: v1\nkind: Secret\nmetadata: {name: " + secret + "}\n", `apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: ` + secret + `}}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: db-data}}]
`}
		return values
	}
	first, second := s.Ref("Secret", "db-v1"), s.Ref("Secret", "db-v2")
	s.deploy("db", version(first.Name), nil)
	s.guarded("db", first)

	s.deploy("db", version(second.Name), nil)
	s.guarded("db", second)
	s.Untouched(first)
	s.On(first, "delete").OK()
}
