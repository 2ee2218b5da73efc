package testenv

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

const loopback = "127.0.0.1"

func (c *Cluster) startAPIServer(ctx context.Context) error {
	etcdPath, err := c.launcher(ctx, toolbox.Etcd)
	if err != nil {
		return err
	}
	serverPath, err := c.launcher(ctx, toolbox.APIServer)
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.path(auditPolicyFile), []byte(auditPolicy), 0o600); err != nil {
		return fmt.Errorf("write the audit policy: %w", err)
	}

	var etcdAddress, peerAddress, serverAddress string
	for _, address := range []*string{&etcdAddress, &peerAddress, &serverAddress} {
		if *address, err = FreeAddress(); err != nil {
			return err
		}
	}
	etcd := &envtest.Etcd{Path: etcdPath, DataDir: c.path("etcd"), URL: &url.URL{Scheme: "http", Host: etcdAddress}}
	etcd.Configure().Set("unsafe-no-fsync", "true").Set("listen-peer-urls", "http://"+peerAddress)

	// With a directory of our own, the certificates survive a restart.
	server := &envtest.APIServer{Path: serverPath, CertDir: c.path("certs")}
	if server.Address, server.Port, err = net.SplitHostPort(serverAddress); err != nil {
		return err
	}
	// envtest turns on RBAC and service account tokens.
	server.Configure().
		// The Endpoints of the kubernetes Service may not hold a loopback address.
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none").
		// The default has room for only 254 Services.
		Set("service-cluster-ip-range", "10.0.0.0/16").
		// Without these two, an open watch holds up a shutdown for a minute.
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("shutdown-send-retry-after", "true").
		// No test has a client to hold back, and sorting requests into queues is a good part of each one's cost.
		Set("enable-priority-and-fairness", "false").
		Set("audit-policy-file", c.path(auditPolicyFile)).
		Set("audit-log-path", c.path(auditLogFile)).
		Set("audit-log-mode", "blocking").
		// In megabytes. Writes reads one file, so it must never rotate.
		Set("audit-log-maxsize", "100000")
	if len(c.admissionPlugins) > 0 {
		server.Configure().Append("enable-admission-plugins", c.admissionPlugins...)
	}

	c.env = &envtest.Environment{
		ControlPlane: envtest.ControlPlane{Etcd: etcd, APIServer: server},
		// Left unset, USE_EXISTING_CLUSTER could point the tests at a real cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  stopTimeout,
	}
	if c.Config, err = c.env.Start(); err != nil {
		return fmt.Errorf("%w\n%s\n%s", err, tail(c.launcherLog(toolbox.Etcd)), tail(c.launcherLog(toolbox.APIServer)))
	}
	if c.client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return fmt.Errorf("create a client: %w", err)
	}
	if c.Kubeconfig, err = c.writeKubeconfig("admin", c.env.KubeConfig); err != nil {
		return err
	}
	return c.awaitReady(ctx)
}

// RestartAPIServer stops kube-apiserver, which breaks every watch, and returns
// once it is ready again with the same address, credentials and objects.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	if err := c.StopAPIServer(); err != nil {
		return err
	}
	return c.StartAPIServer(ctx)
}

// StopAPIServer begins an outage, which StartAPIServer ends.
func (c *Cluster) StopAPIServer() error {
	if err := c.env.ControlPlane.APIServer.Stop(); err != nil {
		return fmt.Errorf("stop kube-apiserver: %w", err)
	}
	return nil
}

// StartAPIServer starts a stopped kube-apiserver, and returns once it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if err := c.env.ControlPlane.APIServer.Start(); err != nil {
		return fmt.Errorf("start kube-apiserver: %w\n%s", err, tail(c.launcherLog(toolbox.APIServer)))
	}
	return c.awaitReady(ctx)
}

// awaitReady exists because envtest waits only for /healthz, which passes
// before the caches behind RBAC and admission have filled.
func (c *Cluster) awaitReady(ctx context.Context) error {
	err := retry(ctx, func(ctx context.Context) error {
		return c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
	if err != nil {
		return fmt.Errorf("wait for kube-apiserver to be ready: %w", err)
	}
	return nil
}
