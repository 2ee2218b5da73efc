// Package controller is `keeper run`: it watches a cluster and runs the engine on each change.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/runtime/leaderelection"
	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/policy"
)

// identity is the controller's name in events, logs and its lease.
const identity = "keeper"

// Options are the flags of `keeper run`.
type Options struct {
	Tools *app.Tools
	// An address of "0" turns its listener off.
	MetricsAddr, HealthAddr string
	// EventsAddr is the address of Flux's notification-controller, if events are to go there too.
	EventsAddr     string
	Concurrent     int
	Shard          Shard
	LeaderElection leaderelection.Options
	// UnreadyAfter is how long a trouble that may pass has to last before Keeper's health or a Ready policy says so.
	UnreadyAfter time.Duration
	// Override changes the settings that were installed with the guard.
	Override func(*object.Settings)
}

// Run serves until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	guard, err := connect(ctx, config, options)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // a shutdown is no failure
	}
	if err != nil {
		return err
	}
	lease, err := newLease(ctx, config, options)
	if err != nil {
		return fmt.Errorf("set up the leader election: %w", err)
	}
	mgr, err := newManager(config, options, lease)
	if err != nil {
		return fmt.Errorf("set up the controller: %w", err)
	}
	reporter, err := newPublisher(mgr, options.EventsAddr)
	if err != nil {
		return err
	}
	r := newReconciler(guard, reporter, options.Shard, lease, options.UnreadyAfter)

	passes := newOvertime(r, func() workqueue.TypedRateLimitingInterface[object.AppKey] { return r.queue }, options.Concurrent)
	loop, err := controller.NewTyped(identity, mgr, controller.TypedOptions[object.AppKey]{
		Reconciler: passes, UsePriorityQueue: new(true), MaxConcurrentReconciles: options.Concurrent,
		RateLimiter: &backoff{},
		LogConstructor: func(key *object.AppKey) logr.Logger {
			if key == nil {
				return log.Log
			}
			return log.Log.WithValues("release", key.String())
		},
	})
	if err != nil {
		return err
	}
	if err := errors.Join(
		loop.Watch(source.TypedFunc[object.AppKey](r.start)), runtimemetrics.Registry.Register(passes.gauge()),
		mgr.Add(guard), mgr.Add(reporter), runtimemetrics.Registry.Register(r.metrics), runtimemetrics.Registry.Register(r.gauges),
		mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("guard", r.guardHolds), mgr.AddReadyzCheck("watches", r.sees),
		mgr.AddReadyzCheck("trash", r.holdsVolumes),
	); err != nil {
		return err
	}
	// Each shard would find the same, but for its own sight.
	if options.Shard.has(object.Namespace) {
		if err := errors.Join(mgr.Add(&healthReport{reconciler: r, patience: policy.Patience{Length: options.UnreadyAfter}}), mgr.Add(standbyFarewell{r})); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

// newManager holds no election if the lease is nil.
func newManager(config *rest.Config, options Options, lease *lease) (manager.Manager, error) {
	election := options.LeaderElection
	return manager.New(config, manager.Options{
		Metrics:                metricsserver.Options{BindAddress: options.MetricsAddr},
		HealthProbeBindAddress: options.HealthAddr,

		LeaderElection: lease != nil, LeaderElectionID: options.Shard.lease(), LeaderElectionResourceLockInterface: lease,
		LeaderElectionReleaseOnCancel: election.ReleaseOnCancel,
		LeaseDuration:                 &election.LeaseDuration, RenewDeadline: &election.RenewDeadline, RetryPeriod: &election.RetryPeriod,
	})
}
