package fleetrig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// Workspace is the namespace of a Manager's GitRepos, Bundles and Clusters.
const Workspace = "fleet-default"

// Manager is a management cluster on which Fleet's real controllers run. Its story is in the Workspace.
// The rig still plays the registration of clusters, and the pod of the Job that runs `fleet apply`.
type Manager struct {
	*world.Story

	// gitURL is where the GitRepos say that they are. Nothing is fetched from it, since each names a commit.
	gitURL  string
	commits int
}

// installation is what Fleet's controller needs of its own chart, to make a Job.
const installation = `apiVersion: v1
kind: ConfigMap
metadata: {name: known-hosts}
data: {known_hosts: "# none"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: fleet-controller}
spec:
  replicas: 0
  selector: {matchLabels: {app: fleet}}
  template: {metadata: {labels: {app: fleet}}, spec: {containers: [{name: fleet, image: fleet.invalid/fleet}]}}
`

// StartManager starts a management cluster for one test. It skips the test unless Fleet's programs and CRDs are at hand.
func StartManager(t *testing.T) *Manager {
	t.Helper()
	if testing.Short() {
		t.Skip("this needs two control planes, and -short was given")
	}
	crds := filepath.Join(os.Getenv("UPSTREAM_CRDS"), "fleet")
	if _, err := os.Stat(filepath.Join(crds, "gitrepos.yaml")); err != nil || program("fleetcontroller") == "" || program("fleetagent") == "" || program("fleet") == "" {
		fmt.Printf("skipped %s: it needs fleetcontroller, fleetagent and fleet in UPSTREAM_BIN, and all of Fleet's CRDs in UPSTREAM_CRDS\n", t.Name())
		t.SkipNow()
	}
	git := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(git.Close)
	m := &Manager{Story: world.Fresh(t).StoryIn(t, Workspace), gitURL: git.URL}
	_, err := envtest.InstallCRDs(m.Config, envtest.CRDInstallOptions{Paths: []string{crds}, MaxTime: time.Minute})
	m.Check(err)
	m.StoryIn(t, "cattle-fleet-system").Apply(installation)
	webhook, err := testenv.FreeAddress()
	m.Check(err)
	m.run("fleetcontroller")
	m.run("gitjob", "gitjob", "--listen", webhook)
	return m
}

// program returns the path of one of Fleet's real programs, or nothing.
func program(name string) string {
	if os.Getenv("UPSTREAM_BIN") == "" {
		return ""
	}
	path, _ := exec.LookPath(filepath.Join(os.Getenv("UPSTREAM_BIN"), name))
	return path
}

// run starts fleetcontroller in one of its roles, and returns once that works.
func (m *Manager) run(name string, args ...string) {
	m.Helper()
	cmd := m.Command(context.WithoutCancel(m.Context()), program("fleetcontroller"), append(args, "--leader-elect=false", "--disable-metrics")...)
	cmd.Env = append(cmd.Env, "FLEET_HEALTHPROBE_BIND_ADDRESS=0", testenv.LazyGC,
		// It demands these although it holds no election.
		"CATTLE_ELECTION_LEASE_DURATION=30s", "CATTLE_ELECTION_RENEW_DEADLINE=25s", "CATTLE_ELECTION_RETRY_PERIOD=10s")
	process, err := m.Spawn(name, cmd)
	m.Check(err)
	m.Cleanup(func() {
		for line := range strings.Lines(process.Log()) {
			if m.Failed() && strings.Contains(strings.ToLower(line), "error") {
				m.Log(name+":", strings.TrimSpace(line))
			}
		}
	})
	ctx, cancel := process.While(m.Context())
	defer cancel()
	if err := world.Poll(ctx, func() error {
		if !strings.Contains(process.Log(), "Starting workers") {
			return errors.New("its workers have not started")
		}
		return nil
	}); err != nil {
		m.Fatalf("start %s: %v\n%s", name, err, process.Log())
	}
}

// checkIn lets the agents whose identities are in a namespace write the status of their Cluster.
const checkIn = `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s}
rules: [{apiGroups: [fleet.cattle.io], resources: [clusters/status], resourceNames: [%[1]s], verbs: [patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:%[2]s"}]
---
apiVersion: fleet.cattle.io/v1alpha1
kind: Cluster
metadata: {name: %[1]s}
spec: {}
`

// Register makes a world one of the Manager's clusters, and returns once its agent works. That may be the Manager's own world.
func (m *Manager) Register(downstream *world.World, cluster string) *Rig {
	m.Helper()
	r, err := enrol(m.Context(), m.World, downstream, Workspace, cluster)
	m.Check(err)
	// By these, a change of a BundleDeployment reaches the status of its Cluster.
	m.Kubectl("annotate", "namespace", r.DeploymentNamespace, "fleet.cattle.io/cluster-namespace="+Workspace, "fleet.cattle.io/cluster="+cluster).OK()
	m.Apply(fmt.Sprintf(checkIn, cluster, r.DeploymentNamespace))
	m.On(m.ClusterRef(cluster), "patch", "--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status": {"namespace": %q}}`, r.DeploymentNamespace)).OK()
	m.Check(r.StartAgent(m.Context()))
	return r
}
