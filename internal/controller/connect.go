package controller

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/metrics"
)

// connect reaches the cluster and checks the guard for the first time.
//
// A leader exits when an outage costs it the lease, so its next start falls into that outage. With an election it
// therefore waits for the API server: a pod that kept exiting would be restarted up to five minutes late.
func connect(ctx context.Context, config *rest.Config, options Options) (guard *guardWatch, err error) {
	try := func() error {
		client, err := cluster.Connect(config, options.Tools)
		if err != nil {
			return err
		}
		guard = newGuardWatch(client, options.Override)
		return guard.check(ctx)
	}
	if !options.LeaderElection.Enable {
		err = try()
		return guard, err
	}
	server, err := cluster.NewServer(config)
	if err != nil {
		return nil, err
	}
	// The probe comes first because it gives up sooner than a liveness probe does.
	if err = server.Probe(ctx); !cluster.IsOutage(err) {
		err = try()
	}
	if cluster.IsOutage(err) {
		log.FromContext(ctx).Error(err, "waiting for the API server", "server", config.Host)
		err = whileBlind(ctx, config, options, func(ctx context.Context) error { return server.Outwait(ctx, try) })
	}
	return guard, err
}

// whileBlind serves the probes and the metrics of a controller that is alive and sees nothing, until wait returns.
func whileBlind(ctx context.Context, config *rest.Config, options Options, wait func(context.Context) error) error {
	mgr, err := newManager(config, options, nil)
	if err != nil {
		return err
	}
	collector := metrics.New(nil, func() metrics.Health { return metrics.Health{Blind: true} })
	defer runtimemetrics.Registry.Unregister(collector)
	if err := errors.Join(runtimemetrics.Registry.Register(collector), mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("watches", func(*http.Request) error { return errors.New("the API server is away") }),
	); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() {
		err := mgr.Start(ctx)
		stop()
		served <- err
	}()
	err = wait(ctx)
	stop()
	return errors.Join(<-served, err)
}
