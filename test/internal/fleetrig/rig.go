// Package fleetrig runs Fleet's agent between two worlds, or within one, and plays Fleet's controller for it.
//
// The agent is the stand-in of this package, unless UPSTREAM_BIN names a folder
// with the real fleetagent. The CRDs are minimal, unless UPSTREAM_CRDS names a
// folder with the real ones under fleet. A Manager runs Fleet's real controller too.
package fleetrig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

const (
	// AgentNamespace holds, downstream, the agent's Secret, ConfigMap and service account.
	// It is not Fleet's default, so that nothing passes by assuming that.
	AgentNamespace = "cattle-fleet-local-system"
	// AgentUser is the name under which the downstream API server knows the agent.
	AgentUser = "system:serviceaccount:" + AgentNamespace + ":" + fleetapi.AgentName
	// collectEvery is the least time between two passes of the agent's collector. Each retries a denied uninstall.
	collectEvery = time.Second
)

var started = regexp.MustCompile(`Starting workers.*bundledeployment`)

// Rig is one agent. It ends with the downstream world.
type Rig struct {
	// Cluster is the downstream cluster's name. Rigs that share an upstream need one each.
	Cluster              string
	Upstream, Downstream *world.World
	// BundleNamespace and DeploymentNamespace are upstream.
	BundleNamespace, DeploymentNamespace string
	// Agent is the process that runs, or that ran last.
	Agent *testenv.Process
	// UpstreamKubeconfig is the path of a file with the agent's current upstream credential.
	UpstreamKubeconfig string
	// Real is true if the agent is Fleet's own, and not the stand-in.
	Real bool

	binary        string
	registrations int
}

// Start installs Fleet's CRDs upstream, registers the downstream world, and
// returns once its agent works. It prints which agent that is.
func Start(ctx context.Context, upstream, downstream *world.World, cluster string) (*Rig, error) {
	if err := InstallCRDs(ctx, upstream); err != nil {
		return nil, err
	}
	r, err := enrol(ctx, upstream, downstream, "fleet-"+cluster, cluster)
	if err != nil {
		return nil, err
	}
	return r, r.StartAgent(ctx)
}

// enrol gives the agent of a cluster all that it needs to start.
func enrol(ctx context.Context, upstream, downstream *world.World, workspace, cluster string) (*Rig, error) {
	r := &Rig{Cluster: cluster, Upstream: upstream, Downstream: downstream, BundleNamespace: workspace}
	r.DeploymentNamespace = "cluster-" + workspace + "-" + cluster
	if err := r.findAgent(ctx); err != nil {
		return nil, err
	}
	if err := r.installRoles(ctx); err != nil {
		return nil, err
	}
	return r, r.register(ctx)
}

func (r *Rig) findAgent(ctx context.Context) (err error) {
	folder := os.Getenv("UPSTREAM_BIN")
	if folder == "" {
		fmt.Println("Fleet's agent is the stand-in; set UPSTREAM_BIN to use the real one")
		r.binary, err = testenv.Build(ctx, "./test/internal/fleetrig/standin")
		return err
	}
	if r.binary, err = exec.LookPath(filepath.Join(folder, "fleetagent")); err != nil {
		return fmt.Errorf("find the agent in UPSTREAM_BIN: %w", err)
	}
	r.Real = true
	fmt.Println("Fleet's agent is the real one,", r.binary)
	return nil
}

// StartAgent starts a stopped agent.
// Its collector makes a pass as soon as there is a BundleDeployment to reconcile.
func (r *Rig) StartAgent(ctx context.Context) error {
	if err := apply(ctx, r.Downstream, fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {name: %s, namespace: %s}
data: {config: '{"garbageCollectionInterval": "%s"}'}
`, fleetapi.AgentName, AgentNamespace, collectEvery)); err != nil {
		return err
	}
	kubeconfig, err := r.Downstream.ServiceAccountKubeconfig(ctx, AgentNamespace, fleetapi.AgentName)
	if err != nil {
		return err
	}
	cmd := r.Downstream.Command(context.WithoutCancel(ctx), r.binary, "--namespace", AgentNamespace, "--leader-elect=false")
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig, testenv.LazyGC,
		// These turn off the real agent's listeners.
		"FLEET_AGENT_METRICS_BIND_ADDRESS=0", "FLEET_AGENT_PROBE_BIND_ADDRESS=0", "FLEET_AGENT_PPROF_DISABLED=true",
		"BUNDLEDEPLOYMENT_RECONCILER_WORKERS=8", "DRIFT_RECONCILER_WORKERS=8")
	if r.Agent, err = r.Downstream.Spawn("fleetagent", cmd); err != nil {
		return err
	}

	ctx, cancel := r.Agent.While(ctx)
	defer cancel()
	if err := world.Poll(ctx, func() error {
		if !started.MatchString(r.Agent.Log()) {
			return errors.New("its workers have not started")
		}
		return nil
	}); err != nil {
		return fmt.Errorf("start Fleet's agent: %w\n%s", err, r.Agent.Log())
	}
	return nil
}

// StopAgent stops the agent. Only a test that does not run in parallel with others may call it.
func (r *Rig) StopAgent() error { return r.Agent.Stop() }
