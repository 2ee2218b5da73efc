// Package testenv runs a throwaway Kubernetes control plane on loopback, for
// the tests and the demo: etcd, kube-apiserver and kube-controller-manager.
//
// Garbage collection, namespace deletion, RBAC and admission policies are real.
// There is no scheduler or kubelet, so Pods stay Pending, and no Job controller,
// so a test completes a Job by writing its status.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	// Generous, because a start may share two cores with a compiler.
	startTimeout = 2 * time.Minute
	stopTimeout  = 30 * time.Second
	pollInterval = 100 * time.Millisecond
)

// Cluster is a running control plane.
type Cluster struct {
	// Config connects as the user "admin", who may do anything, at a high rate.
	Config *rest.Config
	// Kubeconfig is the path of a file that connects as Config does.
	Kubeconfig string
	// Dir is a scratch directory that Stop removes. Logs are in its logs folder.
	Dir string

	admissionPlugins []string

	env    *envtest.Environment
	client kubernetes.Interface
	reaper *reaper

	mu        sync.Mutex
	processes []*Process
	stopped   bool
}

// Start starts a cluster and returns once it collects garbage. The context
// bounds only the start: the cluster runs until Stop, or until this process ends.
// The admission plugins are turned on beside the default ones.
func Start(ctx context.Context, admissionPlugins ...string) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "keeper-testenv-")
	if err != nil {
		return nil, fmt.Errorf("create a scratch directory: %w", err)
	}
	c := &Cluster{Dir: dir, admissionPlugins: admissionPlugins}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	for _, name := range []string{"certs", "etcd", "home", "launchers", "logs"} {
		if err := os.Mkdir(c.path(name), 0o700); err != nil {
			return fmt.Errorf("create a scratch directory: %w", err)
		}
	}
	if c.reaper, err = startReaper(c.Dir); err != nil {
		return fmt.Errorf("start the reaper: %w", err)
	}
	if err := c.startAPIServer(ctx); err != nil {
		return fmt.Errorf("start etcd and kube-apiserver: %w", err)
	}
	if err := c.startControllers(ctx); err != nil {
		return fmt.Errorf("start kube-controller-manager: %w", err)
	}
	return nil
}

// Stop stops every spawned process, newest first, then the control plane, and
// removes Dir. It fails if any of the cluster's commands has reported a data race.
// Calling it again does nothing.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil
	}
	c.stopped = true

	var errs []error
	for _, p := range slices.Backward(c.processes) {
		// How a process ended is the business of whoever spawned it.
		_ = p.Stop()
	}
	c.removeDisks()
	if c.env != nil {
		errs = append(errs, c.env.Stop())
	}
	errs = append(errs, c.races())
	if c.reaper != nil {
		c.reaper.finish()
	}
	return errors.Join(append(errs, os.RemoveAll(c.Dir))...)
}

func (c *Cluster) path(elem ...string) string {
	return filepath.Join(c.Dir, filepath.Join(elem...))
}

// retry calls attempt until it succeeds. On giving up, it tells the last failure.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = attempt(ctx)
		return last == nil, nil
	})
	if err != nil {
		return errors.Join(err, last)
	}
	return nil
}
