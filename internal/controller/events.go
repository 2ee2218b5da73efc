package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fluxcd/pkg/runtime/events"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/metrics"
)

// eventBacklog is how many events may wait for notification-controller. Later ones do not go there; the cluster and the log have them.
const eventBacklog = 1000

// publisher counts an event, records it in the cluster, and posts it to Flux's notification-controller.
// It posts in the background, because Flux's recorder waits for the answer and no app may wait for that.
type publisher struct {
	saved             metrics.Saved
	inCluster, alerts events.Recorder
	backlog           chan engine.Event
}

// newPublisher posts nothing if the address is empty.
func newPublisher(mgr manager.Manager, address string) (*publisher, error) {
	p := &publisher{saved: metrics.NewSaved(), backlog: make(chan engine.Event, eventBacklog)}
	var err error
	if p.alerts, err = events.NewRecorder(log.Log, address, identity, events.WithScheme(mgr.GetScheme())); err != nil {
		return nil, fmt.Errorf("--events-addr: %w", err)
	}
	p.inCluster, err = events.NewRecorder(log.Log, "", identity, events.WithManager(mgr))
	return p, errors.Join(err, runtimemetrics.Registry.Register(p.saved))
}

// Event implements engine.Reporter.
func (p *publisher) Event(event engine.Event) {
	p.saved.Count(event)
	record(p.inCluster, event.On, event)
	select {
	case p.backlog <- event:
	default:
	}
}

// Start implements manager.Runnable.
func (p *publisher) Start(ctx context.Context) error {
	// A post cannot be cancelled, so a shutdown does not wait for this goroutine.
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-p.backlog:
				// An Alert selects by kind, namespace and name, whether or not the object exists. It can select only Flux's own kinds.
				if on := cmp.Or(event.AlertAs, event.On); on.Namespace != "" {
					record(p.alerts, on, event)
				}
			}
		}
	}()
	return nil
}

func record(to events.Recorder, on *metav1.PartialObjectMetadata, event engine.Event) {
	severity := corev1.EventTypeNormal
	if event.Warning {
		severity = corev1.EventTypeWarning
	}
	to.Eventf(on, nil, severity, event.Reason, "Keep", "%s", event.Message)
}
