// Standin plays Flux's helm-controller in tests. It drives the Helm SDK as
// helm-controller 1.6 does, and tells the same story in a HelmRelease's status
// and events. The scenarios in test/flux hold both to the same facts.
//
// It stalls a HelmRelease that asks for something it does not imitate. It writes
// no status.inventory, and leaves a chart's crds folder to Helm, which installs
// it without labels and never upgrades it.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/runtime/logger"
	"github.com/fluxcd/pkg/runtime/predicates"
	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// fieldManager is how Keeper tells what a chart rendered from what a person wrote.
const fieldManager = "helm-controller"

func main() {
	concurrent := pflag.Int("concurrent", 4, "how many HelmReleases to work on at once")
	minDelay := pflag.Duration("min-retry-delay", 750*time.Millisecond, "the wait before the first retry")
	maxDelay := pflag.Duration("max-retry-delay", 15*time.Minute, "the longest wait before a retry")
	pflag.Parse()

	logger.SetLogger(logger.NewLogger(logger.Options{LogEncoding: "json", LogLevel: "info"}))
	kube.ManagedFieldsManager = fieldManager
	debug.SetGCPercent(400) // the suites are short of processor time, not of memory
	err := run(ctrl.SetupSignalHandler(), controller.Options{
		MaxConcurrentReconciles: *concurrent,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](*minDelay, *maxDelay),
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, options controller.Options) error {
	if err := helmv2.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("find the cluster: %w", err)
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Metrics: server.Options{BindAddress: "0"},
		// A hook that no kubelet runs must not hold up the end of a test.
		GracefulShutdownTimeout: new(time.Duration(0)),
	})
	if err != nil {
		return fmt.Errorf("create the manager: %w", err)
	}
	// Reading past the cache means that a retry always sees the last attempt's status.
	live, err := client.New(config, client.Options{})
	if err != nil {
		return fmt.Errorf("create a client: %w", err)
	}
	r := &reconciler{
		client: live,
		config: config,
		events: manager.GetEventRecorderFor(fieldManager), //nolint:staticcheck // Flux writes core/v1 events.
	}
	// Records are not watched, and neither is any other annotation: a change to them goes unnoticed.
	wakes := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicates.ReconcileRequestedPredicate{})
	err = ctrl.NewControllerManagedBy(manager).
		For(&helmv2.HelmRelease{}, builder.WithPredicates(wakes)).
		Watches(newHelmChart(), handler.EnqueueRequestsFromMapFunc(r.usersOf), builder.WithPredicates(newRevision)).
		WithOptions(options).
		Complete(r)
	if err != nil {
		return fmt.Errorf("create the controller: %w", err)
	}
	return manager.Start(ctx)
}
