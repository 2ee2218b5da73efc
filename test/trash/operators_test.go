package trash

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// The story plays CloudNativePG and ECK, which own their claims and delete those of an instance that they scale away.
func TestTheSampleForDatabaseOperatorsLetsThemScaleDown(t *testing.T) {
	s := withKeeper(t)
	s.Serve("postgresql.cnpg.io", "Cluster")
	s.Serve("elasticsearch.k8s.elastic.co", "Elasticsearch")
	s.Kubectl("label", "namespace", s.NS, "environment="+s.NS).OK()
	sample, err := os.ReadFile(filepath.Join(testenv.RepoRoot(), "config/samples/policy-database-operators.yaml"))
	s.Check(err)
	policies := s.File(strings.ReplaceAll(string(sample), "environment: production", "environment: "+s.NS))
	s.Kubectl("apply", "-f", policies).OK()
	s.Kubectl("wait", "-f", policies, "--for=condition=Ready", "--timeout=2m").OK()

	for _, operator := range []struct{ group, kind, label string }{
		{"postgresql.cnpg.io", "Cluster", "cnpg.io/cluster"},
		{"elasticsearch.k8s.elastic.co", "Elasticsearch", "elasticsearch.k8s.elastic.co/cluster-name"},
	} {
		database, claim := s.Ref(operator.kind+"."+operator.group, "db"), s.Claim(strings.ToLower(operator.kind))
		s.Apply("{apiVersion: " + operator.group + "/v1, kind: " + operator.kind + ", metadata: {name: db}}")
		surplus := s.NewDisk(claim.Name, "labels: {"+operator.label+": db}")
		s.Own(database, claim)
		s.AwaitTags(database)
		s.On(database, "delete").Fails("is kept")
		s.On(claim, "delete").OK()
		awaitEventOn(s, surplus.Volume, "Trashed")
		surplus.Intact()
	}
	awaitField(s, world.ClusterRef("TrashPolicy.keeper.dev", "database-operators"), "{.status.trashed}", "2")
	s.NewDisk("other", "")
	s.On(s.Claim("other"), "delete").Fails("is kept")
	s.Kubectl("delete", "-f", policies).OK()
}
