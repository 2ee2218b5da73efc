package world

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/testenv"
)

// Controller is a running `keeper run`.
type Controller struct {
	*testenv.Process
	health, metrics string
}

// SpawnController starts a controller under Keeper's own service account, and does not wait for it.
func (w *World) SpawnController(ctx context.Context, flags ...string) (*Controller, error) {
	return w.SpawnAs(ctx, object.Namespace, "keeper", w.keeper, append([]string{"run"}, flags...)...)
}

// SpawnAs is SpawnController for any service account, binary and arguments. Whatever they say, it listens on loopback.
func (w *World) SpawnAs(ctx context.Context, namespace, account, binary string, args ...string) (*Controller, error) {
	kubeconfig, err := w.ServiceAccountKubeconfig(ctx, namespace, account)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--kubeconfig=") }) {
		args = append(slices.Clip(args), "--kubeconfig", kubeconfig)
	}
	return w.SpawnCommand(ctx, binary, args...)
}

// SpawnCommand is SpawnAs for a command line that has its own credentials, and that ends in the controller's flags.
func (w *World) SpawnCommand(ctx context.Context, binary string, args ...string) (c *Controller, err error) {
	c = &Controller{}
	for _, address := range []*string{&c.health, &c.metrics} {
		if *address, err = testenv.FreeAddress(); err != nil {
			return nil, err
		}
	}
	args = slices.Concat(args, []string{"--health-addr", c.health, "--metrics-addr", c.metrics})
	c.Process, err = w.Spawn("keeper", w.Command(context.WithoutCancel(ctx), binary, args...))
	return c, err
}

// Run starts a controller and waits until it is ready.
func (w *World) Run(ctx context.Context, flags ...string) (*Controller, error) {
	c, err := w.SpawnController(ctx, flags...)
	if err != nil {
		return nil, err
	}
	if err := Poll(ctx, func() error { return c.Ready(ctx) }); err != nil {
		c.Kill() // or it would work for the stories that follow
		return nil, fmt.Errorf("keeper run: %w\n%s", err, c.Log())
	}
	return c, nil
}

// Ready asks /readyz.
func (c *Controller) Ready(ctx context.Context) error {
	_, err := fetch(ctx, c.health, "/readyz")
	return err
}

// Healthy asks /healthz.
func (c *Controller) Healthy(ctx context.Context) error {
	_, err := fetch(ctx, c.health, "/healthz")
	return err
}

// MetricsAddr is where /metrics is served.
func (c *Controller) MetricsAddr() string { return c.metrics }

// Metrics returns the text of /metrics.
func (c *Controller) Metrics(ctx context.Context) (string, error) {
	return fetch(ctx, c.metrics, "/metrics")
}

// Sum adds up the series whose name and labels start with the prefix.
func Sum(metrics, prefix string) (sum float64) {
	for line := range strings.Lines(metrics) {
		if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			sum += value
		}
	}
	return sum
}

// Rest waits until the controller has started its workers, has nothing to do, and starts no pass for a while.
func (c *Controller) Rest(ctx context.Context) error {
	const quiet = time.Second // longer than the controller's look back after a write
	passes, since := -1.0, time.Now()
	return Poll(ctx, func() error {
		metrics, err := c.Metrics(ctx)
		if err != nil {
			return err
		}
		now := Sum(metrics, "controller_runtime_reconcile_total")
		busy := Sum(metrics, "workqueue_depth")+Sum(metrics, "controller_runtime_active_workers")+Sum(metrics, "keeper_slow_passes") > 0
		if busy || now != passes || !strings.Contains(c.Log(), "Starting workers") {
			passes, since = now, time.Now()
		}
		if time.Since(since) < quiet {
			return errors.New("the controller does not come to rest")
		}
		return nil
	})
}

func fetch(ctx context.Context, address, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return string(body), errors.Join(err, response.Body.Close())
}

// StopKeeper stops the world's controller until StartKeeper or the end of the
// story. Only a test that does not run in parallel with others may call it.
func (s *Story) StopKeeper() {
	s.Helper()
	if s.Bare {
		return
	}
	s.Check(s.Controller.Stop())
	s.Controller = nil
	s.Cleanup(func() {
		if s.Controller != nil {
			s.Check(s.Controller.Stop())
		}
		s.StartKeeper()
	})
}

// StartKeeper starts the world's controller.
func (s *Story) StartKeeper(flags ...string) {
	s.Helper()
	if s.Bare {
		return
	}
	var err error
	s.Controller, err = s.World.Run(context.WithoutCancel(s.Context()), flags...)
	s.Check(err)
}

// Writes lists the controller's writes in the story's namespace that took effect, events aside.
func (s *Story) Writes() []testenv.Write {
	s.Helper()
	all, err := s.World.Writes(guard.User)
	s.Check(err)
	var writes []testenv.Write
	for _, write := range all {
		if write.Namespace == s.NS && write.Resource != "events" && write.Code < http.StatusBadRequest {
			writes = append(writes, write)
		}
	}
	return writes
}
